package csv

import (
	"context"
	"errors"
	"io"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/csv/field"
	"github.com/stagecut/stagecut/storage/format/csv/record"
)

// Table returns the rows of a file as a table, which is read in parallel.
func (c *Copy) Table(ctx context.Context, file format.File) (*Table, error) {
	f := c.newFile(file)
	f.rejects, f.dialect.KeepsText = c.Rejects, c.Rejects != nil
	if err := c.inspect(ctx, f); err != nil {
		return nil, f.blame(0, err)
	}
	t := &Table{name: file.Name, files: []*textFile{f}}
	for _, column := range c.columns {
		t.columns = append(t.columns, storage.Column{Name: column.Name, Type: column.Type})
	}
	return t, nil
}

// FirstLine returns the fields of a file's first line, be it a header or a row. A NULL is empty.
func (c *Copy) FirstLine(ctx context.Context, file format.File) ([]string, error) {
	f := c.newFile(file)
	fields, err := c.firstLine(ctx, f)
	if err != nil {
		return nil, f.blame(0, err)
	}
	return fields, nil
}

func (c *Copy) firstLine(ctx context.Context, f *textFile) (fields []string, err error) {
	handle, err := f.open(ctx)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	in, release, err := f.text(handle, 0)
	if err != nil {
		return nil, err
	}
	defer release()
	if in, _, err = withoutMark(in); err != nil {
		return nil, err
	}
	line, err := record.NewReader(in, c.dialect).Record()
	if errors.As(err, new(*record.Fault)) && c.Rejects != nil { // It is a bad row, then, and no header.
		return nil, nil
	}
	for _, cell := range line.Cells {
		text := string(cell.In(line.Data))
		if text == c.dialect.Null && !cell.Quoted() {
			text = ""
		}
		fields = append(fields, text)
	}
	return fields, unlessEOF(err)
}

func (c *Copy) newFile(file format.File) *textFile {
	var compression format.Compression
	if file.Path == "" { // It came from a client, and has the name of its table.
		compression = format.Uncompressed
	}
	f := &textFile{
		source: newSource(file, compression, c.encoding), dialect: c.dialect, width: len(c.columns), isCopy: true,
	}
	conventions := &field.Conventions{Nulls: []string{c.dialect.Null}}
	for i, column := range c.columns {
		f.names, f.fields = append(f.names, column.Name), append(f.fields, i)
		f.readings = append(f.readings, field.Reading{
			Conventions: conventions, Type: column.Type, Rules: field.Input, Numbers: field.Notation{Decimal: '.'},
			QuotedNulls: c.forceNull != nil && c.forceNull[i], NoBareNulls: c.forceNotNull != nil && c.forceNotNull[i],
		})
	}
	return f
}

// inspect finds where a file's rows begin, and the line end that every range of it must then use.
func (c *Copy) inspect(ctx context.Context, f *textFile) error {
	handle, err := f.open(ctx)
	if err != nil {
		return err
	}
	defer handle.Close()
	in, release, err := f.text(handle, 0)
	if err != nil {
		return err
	}
	defer release()
	r, mark, err := c.begin(in)
	if err != nil {
		return err
	}
	f.start = place{mark + r.Offset(), r.Lines()}
	// A fault here is left for the scan, which may find an earlier one in a value.
	var skip func(record.Skipped) error
	if r.KeepsText = c.Rejects != nil; r.KeepsText {
		skip = dropping(ctx)
	}
	if block, err := r.NextSound(f.width, leastSampleRows, skip); err == nil {
		f.rows = float64(len(block.Lines)) * float64(f.weight()) / float64(mark+r.Offset()-f.start.offset)
	}
	if f.dialect.Ending = r.Ending; f.isSeekable() {
		// No range can know that the data ended before it.
		f.whole, err = record.HasEndMarker(handle, f.bytes)
	}
	return err
}

// begin returns a reader that has passed the header, and the length of the byte order mark before its text.
func (c *Copy) begin(in io.Reader) (r *record.Reader, mark int64, err error) {
	if in, mark, err = withoutMark(in); err != nil {
		return nil, 0, err
	}
	if r = record.NewReader(in, c.dialect); !c.header {
		return r, mark, nil
	}
	header, err := r.Record()
	if c.matchHeader && (err == nil || errors.Is(err, io.EOF)) {
		if err := c.match(&header); err != nil {
			return nil, 0, &record.Fault{Line: 1, Err: err}
		}
	}
	return r, mark, unlessEOF(err)
}

func (c *Copy) match(header *record.Block) error {
	if header.Width != len(c.columns) {
		return sqlerr.New(sqlerr.BadCopyFileFormat, "wrong number of fields in header line: got %d, expected %d",
			header.Width, len(c.columns))
	}
	for i, cell := range header.Cells {
		const mismatch = "column name mismatch in header line field %d: got "
		switch name, expected := string(cell.In(header.Data)), c.columns[i].Name; {
		case name == c.dialect.Null && !cell.Quoted():
			return sqlerr.New(sqlerr.BadCopyFileFormat, mismatch+`null value ("%s"), expected %q`, i+1, name, expected)
		case name != expected:
			return sqlerr.New(sqlerr.BadCopyFileFormat, mismatch+"%q, expected %q", i+1, name, expected)
		}
	}
	return nil
}
