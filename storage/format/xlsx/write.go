package xlsx

import (
	"cmp"
	"context"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/rivo/uniseg"
	"github.com/xuri/excelize/v2"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/textform"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
)

const (
	firstSheet = "Sheet1"
	// exactLimit is the least number whose whole part has more digits than a spreadsheet keeps.
	exactLimit = 1e15
	// formulaStarts are the characters with which text may begin that a spreadsheet would run if it were typed.
	formulaStarts = "=+-@"
	// textFormat is the number format under which a cell stays text even when it is edited.
	textFormat = "@"
)

// timeFormats are the number formats of the types that have one, which also tell how wide a value is.
var timeFormats = map[types.Kind]string{
	types.Date: "yyyy-mm-dd", types.Time: "hh:mm:ss", types.Timestamp: "yyyy-mm-dd hh:mm:ss",
	types.TimestampTZ: "yyyy-mm-dd hh:mm:ss",
}

type encoding struct {
	columns   []storage.Column
	zone      *time.Location
	sheet     string
	hasHeader bool
}

func newEncoding(columns []storage.Column, given format.WriteOptions) (_ format.Encoding, err error) {
	e := &encoding{columns: columns, zone: cmp.Or(given.Locale.Zone, time.UTC), sheet: firstSheet, hasHeader: true}
	for _, option := range given.Options {
		switch option.Name {
		case "sheet":
			e.sheet = strings.Join(option.Values, ",")
		case "header":
			if len(option.Values) > 0 {
				e.hasHeader, err = option.Bool()
			}
		default:
			err = sqlerr.Unsupported("COPY option %q with Excel", option.Name).
				WithHint("The options are SHEET and HEADER.")
		}
		if err != nil {
			return nil, err
		}
	}
	if given.Compression != "" {
		return nil, sqlerr.Unsupported("COMPRESSION with Excel")
	}
	book := excelize.NewFile()
	defer book.Close()
	if err := book.SetSheetName(firstSheet, e.sheet); err != nil {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid SHEET %q: %w", e.sheet, err)
	}
	return e, nil
}

func (e *encoding) Extension() string { return ".xlsx" }

func (e *encoding) Check(bool) ([]*sqlerr.Error, error) { return nil, nil }

// limited fails as soon as there are more rows than a sheet has.
func (e *encoding) limited(rows vector.Rows) vector.Rows {
	return func(emit vector.Emit) error {
		count := vector.Count(e.hasHeader)
		return rows(func(batch *vector.Batch) error {
			if count += batch.Count(); count > excelize.TotalRows {
				return sqlerr.New(sqlerr.ProgramLimitExceeded, "a sheet can have at most %d rows", excelize.TotalRows).
					WithHint("Use PARTITION_BY, or another format.")
			}
			return emit(batch)
		})
	}
}

func (e *encoding) Send(out io.Writer, rows vector.Rows) error {
	book := excelize.NewFile()
	defer book.Close()
	w, err := e.begin(book)
	if err != nil {
		return err
	}
	if err := e.limited(rows)(w.add); err != nil {
		return err
	}
	if err := w.stream.Flush(); err != nil {
		return err
	}
	return book.Write(out)
}

func (e *encoding) Create(out format.Output) (format.Writer, error) {
	return &fileWriter{e, format.Stash{Columns: storage.TypesOf(e.columns), Out: out}}, nil
}

type fileWriter struct {
	*encoding
	stash format.Stash
}

func (w *fileWriter) Encode(turn format.Turn, rows vector.Rows) (keep func(), err error) {
	return w.stash.Encode(turn, w.limited(rows))
}

func (w *fileWriter) Finish(ctx context.Context) error {
	// Counting first spares writing a million rows in vain.
	if err := w.limited(w.stash.Rows(ctx))(vector.Discard); err != nil {
		return err
	}
	return w.Send(w.stash.Out, w.stash.Rows(ctx))
}

// sheetWriter fills one sheet.
type sheetWriter struct {
	*encoding
	stream *excelize.StreamWriter
	// styles has that of each column's numbers.
	styles    []int
	textStyle int
	encoders  []textform.Encoder
	rows      int
	// cells is what the library takes for a row.
	cells []any
}

func (e *encoding) begin(book *excelize.File) (w *sheetWriter, err error) {
	w = &sheetWriter{encoding: e, cells: make([]any, len(e.columns))}
	if err := book.SetSheetName(firstSheet, e.sheet); err != nil {
		return nil, err
	}
	if w.stream, err = book.NewStreamWriter(e.sheet); err != nil {
		return nil, err
	}
	style := func(code string, font *excelize.Font) (id int) {
		if code != "" && err == nil {
			id, err = book.NewStyle(&excelize.Style{CustomNumFmt: &code, Font: font})
		}
		return id
	}
	w.textStyle = style(textFormat, nil)
	bold := style(textFormat, &excelize.Font{Bold: true})
	for i, column := range e.columns {
		const least, most, margin = 12, 60, 2
		code := numberFormat(column.Type)
		w.styles, w.encoders = append(w.styles, style(code, nil)),
			append(w.encoders, textform.NewEncoder(column.Type, e.zone))
		width := min(max(uniseg.StringWidth(column.Name), len(code), least)+margin, most)
		err = cmp.Or(err, checkText(column.Name), w.stream.SetColWidth(i+1, i+1, float64(width)))
		w.cells[i] = excelize.Cell{StyleID: bold, Value: column.Name}
	}
	if err != nil || !e.hasHeader {
		return w, err
	}
	frozen := &excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}
	return w, cmp.Or(w.stream.SetPanes(frozen), w.endRow())
}

// numberFormat returns "" for the general one, which shows large whole numbers with an exponent.
func numberFormat(t types.Type) string {
	const mostDecimals = 30
	switch {
	case t.IsInteger():
		return "0"
	case t.Kind == types.Numeric && t.Precision > 0 && t.Scale > 0:
		return "0." + strings.Repeat("0", min(int(t.Scale), mostDecimals))
	}
	return timeFormats[t.Kind]
}

func (w *sheetWriter) endRow() error {
	w.rows++
	return w.stream.SetRow("A"+strconv.Itoa(w.rows), w.cells)
}

func (w *sheetWriter) add(batch *vector.Batch) error {
	for _, row := range batch.Rows() {
		for i, column := range batch.Columns {
			if err := w.setCell(i, column, int(row)); err != nil {
				return sqlerr.InColumn(w.columns[i].Name, err)
			}
		}
		if err := w.endRow(); err != nil {
			return err
		}
	}
	return nil
}

// setCell makes text of whatever a typed cell cannot hold. No cell is ever a formula.
func (w *sheetWriter) setCell(i int, v *vector.Vector, row int) error {
	switch {
	case v.IsNull(row):
		w.cells[i] = nil
		return nil
	case v.Type.Kind == types.Bool:
		w.cells[i] = v.Bools()[row]
		return nil
	}
	text := string(w.encoders[i](nil, v, row))
	if number, isHeld := w.number(v, row, text); isHeld {
		w.cells[i] = excelize.Cell{StyleID: w.styles[i], Value: number}
		return nil
	}
	if w.cells[i] = text; text != "" && strings.ContainsAny(text[:1], formulaStarts) {
		w.cells[i] = excelize.Cell{StyleID: w.textStyle, Value: text}
	}
	return checkText(text)
}

func (w *sheetWriter) number(v *vector.Vector, row int, text string) (number float64, isHeld bool) {
	switch t := v.Type; {
	case t.IsNumber():
		number, err := strconv.ParseFloat(text, 64)
		return number, err == nil && (math.Abs(number) < exactLimit || t.IsFloat() && math.Abs(number) < math.Inf(1))
	case t.Kind == types.Time:
		return float64(v.Ints()[row]) / types.MicrosPerDay, true
	case timeFormats[t.Kind] == "":
		return 0, false
	}
	// The text has the time of day in the session's zone, and fits no layout if it is infinite or BC.
	for _, layout := range timeLayouts {
		if moment, err := time.Parse(layout, text); err == nil {
			_, offset := moment.Zone()
			number = float64(moment.UnixMicro()+int64(offset)*1e6)/types.MicrosPerDay + unixDay
			return number, number >= firstTrueDay
		}
	}
	return 0, false
}

var timeLayouts = []string{time.DateOnly, time.DateTime, time.DateTime + "-07", time.DateTime + "-07:00"}

// checkText refuses what the library would cut short or replace.
func checkText(text string) error {
	if len(text) > excelize.TotalCellChars && len(utf16.Encode([]rune(text))) > excelize.TotalCellChars {
		return sqlerr.New(sqlerr.StringDataRightTruncation, "a cell can have at most %d characters",
			excelize.TotalCellChars)
	}
	for _, c := range text {
		if c < ' ' && c != '\t' && c != '\n' && c != '\r' || c == 0xfffe || c == 0xffff {
			return sqlerr.New(sqlerr.UntranslatableCharacter, "a cell cannot hold the character %U", c)
		}
	}
	return nil
}
