package csv

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/csv/field"
	"github.com/stagecut/stagecut/storage/format/csv/record"
	"github.com/stagecut/stagecut/storage/objstore"
)

// A file of up to smallFileBytes is read once, and then inspected in memory, unless its text is
// longer than smallTextBytes.
const (
	smallFileBytes = 128 << 10
	smallTextBytes = 4 << 20
)

// detector works out how one file is laid out.
type detector struct {
	*settings
	ctx    context.Context
	file   *textFile
	handle objstore.Reader
	// whole is the text of a small file.
	whole []byte
	// first is the table's first file, unless this is it.
	first *textFile
	// skipBad, if not nil, takes the bad records, which are then no error.
	skipBad func(record.Skipped) error
}

// withFile calls use with a detector of an open file, and blames the file for what fails.
func (s *settings) withFile(ctx context.Context, f *textFile, use func(*detector) error) error {
	handle, err := f.open(ctx)
	if err == nil {
		defer handle.Close()
		err = use(&detector{settings: s, ctx: ctx, file: f, handle: handle})
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return f.blame(f.start.lines, err)
	}
	return nil
}

// stream calls use with the file's text from an offset.
func (d *detector) stream(offset int64, use func(io.Reader) error) error {
	if d.whole != nil {
		end := int64(len(d.whole))
		if d.file.hasFooter {
			end = d.file.end
		}
		return use(bytes.NewReader(d.whole[min(offset, end):end]))
	}
	in, release, err := d.file.text(d.handle, offset)
	if err != nil {
		return err
	}
	defer release()
	return use(format.Cancelable(d.ctx, in))
}

// read calls use with a reader of the file's text from its start.
func (d *detector) read(dialect record.Dialect, use func(*record.Reader) error) error {
	return d.stream(d.file.start.offset, func(in io.Reader) error { return use(record.NewReader(in, dialect)) })
}

// inspect detects the file's layout and infers its types. An empty file gets no fields.
func (d *detector) inspect() error {
	f := d.file
	if err := f.heedByteOrderMark(d.handle); err != nil {
		return err
	}
	if f.bytes <= smallFileBytes {
		if err := d.stream(0, d.keepIfSmall); err != nil {
			return err
		}
	}
	dialect := d.dialect
	dialect.Decoded = f.encoding != nil
	if err := d.skipPreamble(&dialect); err != nil {
		return err
	}
	before := *f
	err := d.inspectQuoting(dialect)
	if errors.As(err, new(*record.Fault)) && f.rejects != nil {
		// Bad rows are passed over only now, since they may have been the sign of another quoting.
		*f, d.skipBad = before, dropping(d.ctx)
		_, err = d.inspectAs(dialect)
	}
	return err
}

// inspectQuoting inspects the file with the first way of quoting that fits it.
func (d *detector) inspectQuoting(dialect record.Dialect) error {
	f := d.file
	before := *f
	p, err := d.inspectAs(dialect)
	if !isAboutQuotes(err) || !d.detect || d.given["quote"] || d.given["escape"] {
		return err
	}
	failed := *f
	// Lines that are sound with quotes and without are separate rows only if a column's type shows it.
	isSettled := func() bool {
		return !errors.Is(err, record.ErrJoinedRecords) ||
			slices.ContainsFunc(f.inferences, func(n field.Inference) bool { return n.IsTyped() })
	}
	for _, other := range p.otherQuotings(dialect) {
		*f = before
		if _, err := d.inspectAs(other); err == nil && isSettled() {
			return nil
		}
	}
	*f = failed
	return err
}

func (d *detector) keepIfSmall(in io.Reader) error {
	text := bytes.NewBuffer(make([]byte, 0, d.file.bytes+bytes.MinRead))
	n, err := text.ReadFrom(io.LimitReader(in, smallTextBytes))
	if n < smallTextBytes {
		d.whole = text.Bytes()
	}
	return err
}

// inspectAs inspects the file with one way of quoting.
func (d *detector) inspectAs(dialect record.Dialect) (*preview, error) {
	f := d.file
	p, err := d.chooseDelimiter(dialect)
	if err != nil {
		return nil, err
	}
	if len(p.rows) == 0 || isAboutQuotes(p.fault) && !d.given["quote"] && !d.given["escape"] && d.skipBad == nil {
		return p, p.fault
	}
	last, err := d.findFooter(p)
	if err != nil || len(p.rows) == 0 {
		return p, err
	}
	rows, err := d.layOut(p)
	if err != nil {
		return p, err
	}
	if d.detect && !d.given["skip_footer"] && (d.dialect.Comment != "" || !d.given["comment"]) {
		if err := d.refuseFirstTotal(rows); err != nil {
			return p, err
		}
		if err := d.refuseLastTotal(last); err != nil {
			return p, err
		}
	}
	return p, d.read(f.dialect, func(r *record.Reader) error { return d.sample(r, nil, nil) })
}

func isAboutQuotes(err error) bool {
	fault, ok := errors.AsType[*record.Fault](err)
	return ok && fault.InQuotes
}

// otherQuotings are the dialects to try when quotes do not pair up as RFC 4180 has it. Spark writes \"
// for a quote, and those who separate by tabs often do not quote at all.
func (p *preview) otherQuotings(dialect record.Dialect) []record.Dialect {
	if p == nil {
		return nil
	}
	escaped, unquoted := dialect, dialect
	escaped.Escape, unquoted.Quote, unquoted.Escape = '\\', 0, 0
	bare := slices.DeleteFunc(slices.Clone(p.rows), func(row previewRow) bool { return row.quoted > 0 })
	if mayNotQuote(p.dialect.Delimiter) && 2*len(bare) >= len(p.rows) && (len(p.rows) == 0 || p.rows[0].quoted == 0) {
		unquoted.Delimiter = p.dialect.Delimiter
		return []record.Dialect{escaped, unquoted}
	}
	return []record.Dialect{escaped}
}

// mayNotQuote reports whether a delimiter is so rare in text that many writers never quote.
func mayNotQuote(delimiter byte) bool { return delimiter == '\t' || delimiter == '|' }
