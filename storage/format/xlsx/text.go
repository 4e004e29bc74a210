package xlsx

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/resource/spill"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/csv/record"
)

// delimiter is a tab, since between commas a cell such as 12,50 would be in doubt.
const delimiter = '\t'

// sheetText is a sheet as lines of equally many fields, without its empty columns on either side.
type sheetText struct {
	*spill.Buffer
	sheet string
	// continued are the lines on which a cell goes on, in order.
	continued []int64
}

// Row returns the number of the sheet's row that a line belongs to.
func (t *sheetText) Row(line int64) int64 {
	before, _ := slices.BinarySearch(t.continued, line+1)
	return line - int64(before)
}

// ragged is the rows of a sheet while its width is not known. Each is four numbers and then its fields: the sheet's
// row, its first column that is filled, the one after its last, and the length of the text.
type ragged struct {
	spill.Buffer
	rows, first, end int
	continued        []int64
	size             int64
}

// maxCoverRows is the most cells, one below the other, that may be only words about the other sheets.
const maxCoverRows = 5

type rowHead [4]int32

func (w *workbook) readSheet(ctx context.Context, chosen choice) (*sheetText, error) {
	sheet, err := w.findSheet(chosen.sheet)
	if err != nil {
		return nil, err
	}
	rows := &ragged{first: math.MaxInt}
	defer rows.Close()
	if err := w.eachRow(ctx, sheet, chosen.hasComma, rows.add); err != nil {
		return nil, err
	}
	if rows.rows == 0 {
		return nil, sqlerr.New(sqlerr.BadCopyFileFormat, "its sheet %q is empty", sheet).WithHint("%s", w.sheetsHint())
	}
	if chosen.sheet == "" && rows.end-rows.first == 1 && rows.rows <= maxCoverRows && len(w.shownSheets()) > 1 {
		return nil, sqlerr.New(sqlerr.BadCopyFileFormat, "it is not clear whether its first sheet is data or a cover").
			WithHint("%s", w.sheetsHint())
	}
	text := &sheetText{Buffer: new(spill.Buffer), sheet: sheet, continued: rows.continued}
	// Tables and the cache share it, and a table is never closed.
	runtime.AddCleanup(text, (*spill.Buffer).Close, text.Buffer)
	return text, rows.pad(ctx, text)
}

// eachRow calls visit with the number and the cells of each row that the sheet stores.
func (w *workbook) eachRow(ctx context.Context, sheet string, hasComma bool, visit func(int, []string) error) error {
	part, err := w.openSheet(sheet)
	if err != nil {
		return err
	}
	defer part.Close()
	values, err := w.Rows(sheet)
	if err != nil {
		return err
	}
	defer values.Close()
	properties, err := w.GetWorkbookProps()
	if err != nil {
		return err
	}
	s := &speller{w, hasComma, properties.Date1904 != nil && *properties.Date1904, map[int]showing{}}
	traits := &traitReader{decoder: w.decoder(format.Cancelable(ctx, part))}
	for number := 0; ; {
		if err := traits.next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var cells []string
		for ; number < traits.number && err == nil && values.Next(); number++ {
			cells, err = values.Columns()
		}
		if err != nil || number < traits.number || len(cells) > len(traits.cells) {
			return cmp.Or(err, fmt.Errorf("its row %d is damaged", traits.number))
		}
		for i, raw := range cells {
			cells[i] = s.spell(raw, traits.cells[i])
		}
		if err := visit(number, cells); err != nil {
			return err
		}
	}
}

func (r *ragged) add(number int, cells []string) error {
	first := slices.IndexFunc(cells, func(cell string) bool { return cell != "" })
	if first < 0 {
		return nil
	}
	for cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	for i, cell := range cells {
		if strings.ContainsAny(cell, "\t\r\n\"") {
			cells[i] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
	}
	fields := []byte(strings.Join(cells[first:], string(delimiter)))
	for range record.CountLines(fields) {
		r.continued = append(r.continued, int64(number+len(r.continued)+1))
	}
	r.rows, r.first, r.end = r.rows+1, min(r.first, first), max(r.end, len(cells))
	// Shared strings, and cells far apart, let a small file stand for any amount of text.
	if r.size += int64(len(fields)); r.size+int64(number)*int64(r.end-r.first) > maxUnpackedBytes {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "its cells make more text than the limit of %d GB",
			maxUnpackedBytes>>30)
	}
	head := rowHead{int32(number), int32(first), int32(len(cells)), int32(len(fields))}
	if err := binary.Write(r, binary.NativeEndian, head[:]); err != nil {
		return err
	}
	_, err := r.Write(fields)
	return err
}

// pad writes the rows with equally many fields, and those that the sheet leaves out as lines of bare delimiters.
func (r *ragged) pad(ctx context.Context, to io.Writer) error {
	in, out := bufio.NewReader(format.Cancelable(ctx, io.NewSectionReader(r, 0, r.Size()))), bufio.NewWriter(to)
	delimiters := strings.Repeat(string(delimiter), r.end-r.first-1)
	var head rowHead
	for row, written := 0, 0; row < r.rows; row++ {
		if err := binary.Read(in, binary.NativeEndian, head[:]); err != nil {
			return err
		}
		for written++; written < int(head[0]); written++ {
			fmt.Fprintln(out, delimiters)
		}
		fmt.Fprint(out, delimiters[:int(head[1])-r.first])
		if _, err := io.CopyN(out, in, int64(head[3])); err != nil {
			return err
		}
		fmt.Fprintln(out, delimiters[:r.end-int(head[2])])
	}
	return out.Flush()
}
