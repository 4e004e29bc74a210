package csv

import (
	"strings"

	"golang.org/x/text/encoding"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/textform"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/csv/record"
)

// formulaStarts are the characters with which a cell may begin that a spreadsheet runs.
const formulaStarts = "=+-@\t\r"

// Encoder writes rows. It belongs to one task.
type Encoder struct {
	format  *Copy
	columns []columnEncoder
	// special marks the bytes that need quotes, or in the text format a backslash.
	special [256]bool
	// recode is nil for UTF-8.
	recode  *encoding.Encoder
	scratch []byte
}

type columnEncoder struct {
	encode                    textform.Encoder
	forceQuote, escapeFormula bool
}

// NewEncoder returns an encoder for batches with the statement's columns.
func (c *Copy) NewEncoder() *Encoder {
	e, d := &Encoder{format: c}, &c.dialect
	for i, column := range c.columns {
		e.columns = append(e.columns, columnEncoder{
			encode:        textform.NewStyledEncoder(column.Type, c.locale),
			forceQuote:    c.forceQuote != nil && c.forceQuote[i],
			escapeFormula: c.escapeFormulas && (column.Type.IsString() || column.Type.Kind == types.Unknown),
		})
	}
	special := []byte{d.Delimiter, d.Quote, '\n', '\r'}
	if d.Syntax == record.CopyText {
		special = append([]byte{d.Delimiter, '\\'}, record.Controls...)
	}
	if c.isForDetection && len(c.columns) == 1 {
		// No line shows the real delimiter, so one in a value would pass for it.
		special = append(special, delimiters...)
	}
	for _, b := range special {
		e.special[b] = true
	}
	if c.encoding != nil {
		e.recode = c.encoding.NewEncoder()
	}
	return e
}

// AppendHeader appends the header line, if the options ask for one.
func (e *Encoder) AppendHeader(dst []byte) ([]byte, error) {
	if !e.format.header {
		return dst, nil
	}
	line := len(dst)
	for i, column := range e.format.columns {
		if i > 0 {
			dst = append(dst, e.format.dialect.Delimiter)
		}
		dst = e.protect(append(dst, column.Name...), len(dst), &columnEncoder{escapeFormula: e.format.escapeFormulas})
	}
	return e.endLine(dst, line)
}

// AppendBatch appends the selected rows.
func (e *Encoder) AppendBatch(dst []byte, batch *vector.Batch) (_ []byte, err error) {
	for _, row := range batch.Rows() {
		if dst, err = e.AppendRow(dst, batch, int(row)); err != nil {
			break
		}
	}
	return dst, err
}

// AppendRow appends one row and its line end.
func (e *Encoder) AppendRow(dst []byte, batch *vector.Batch, row int) ([]byte, error) {
	line := len(dst)
	for i := range e.columns {
		if i > 0 {
			dst = append(dst, e.format.dialect.Delimiter)
		}
		if v, column := batch.Columns[i], &e.columns[i]; v.IsNull(row) {
			dst = append(dst, e.format.dialect.Null...)
		} else {
			dst = e.protect(column.encode(dst, v, row), len(dst), column)
		}
	}
	return e.endLine(dst, line)
}

func (e *Encoder) endLine(dst []byte, line int) ([]byte, error) {
	if dst = append(dst, '\n'); e.recode == nil {
		return dst, nil
	}
	recoded, err := e.recode.Bytes(dst[line:])
	if err != nil {
		return dst[:line], sqlerr.New(sqlerr.UntranslatableCharacter,
			"a character in the row %.100q has no equivalent in the encoding", dst[line:len(dst)-1])
	}
	return append(dst[:line], recoded...), nil
}

// protect quotes or escapes the value that dst holds from start on, if it needs that.
func (e *Encoder) protect(dst []byte, start int, column *columnEncoder) []byte {
	d, value := &e.format.dialect, dst[start:]
	isFormula := column.escapeFormula && len(value) > 0 && strings.IndexByte(formulaStarts, value[0]) >= 0
	needed := isFormula || column.forceQuote ||
		d.Syntax == record.CopyCSV && (string(value) == d.Null || len(e.columns) == 1 && string(value) == `\.`)
	for i := 0; i < len(value) && !needed; i++ {
		needed = e.special[value[i]]
	}
	if !needed {
		return dst
	}
	if e.scratch = e.scratch[:0]; isFormula {
		e.scratch = append(e.scratch, '\'')
	}
	e.scratch, dst = append(e.scratch, value...), dst[:start]
	if d.Syntax == record.CopyText {
		return e.appendEscaped(dst, e.scratch)
	}
	dst = append(dst, d.Quote)
	for _, b := range e.scratch {
		if b == d.Quote || b == d.Escape {
			dst = append(dst, d.Escape)
		}
		dst = append(dst, b)
	}
	return append(dst, d.Quote)
}

func (e *Encoder) appendEscaped(dst, value []byte) []byte {
	for _, b := range value {
		if e.special[b] {
			dst = append(dst, '\\')
			if control := strings.IndexByte(record.Controls, b); control >= 0 {
				b = record.ControlLetters[control]
			}
		}
		dst = append(dst, b)
	}
	return dst
}
