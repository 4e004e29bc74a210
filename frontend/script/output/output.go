// Package output prints a statement's rows as a table, CSV or JSON. It is an
// engine part, not supported API.
package output

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/textform"
)

// Format is a way to print rows.
type Format string

// The formats.
const (
	Table Format = "table"
	CSV   Format = "csv"
	JSON  Format = "json"
)

// Named returns the format of a name, or "". It knows psql's name for a table too.
func Named(name string) Format {
	return map[string]Format{"table": Table, "aligned": Table, "csv": CSV, "json": JSON}[name]
}

// Expansion says when a table is printed with a line for each value.
type Expansion string

// The expansions. Auto is for rows that are wider than the screen.
const (
	Never  Expansion = ""
	Always Expansion = "on"
	Auto   Expansion = "auto"
)

// Style says how rows are printed. All but Format apply to tables only.
type Style struct {
	Format   Format
	Expanded Expansion
	// Null stands for NULL.
	Null string
	// OmitsCount leaves out the line that counts the rows.
	OmitsCount bool
	// Screen, if not nil, is what the table is cut to fit.
	Screen *Screen
}

// Print prints all rows of a result, in the locale's zone and styles. The caller flushes out.
func (s Style) Print(out *bufio.Writer, result *engine.Result, locale types.Locale) error {
	switch cells := (cells{textEncoders(result.Columns, locale), s.Null}); {
	case s.Format == CSV:
		return printCSV(out, result, locale)
	case s.Format == JSON:
		return printJSON(out, result, locale)
	case result.Tag() == "EXPLAIN":
		return eachRow(result, func(columns []*vector.Vector, row int) error {
			_, err := fmt.Fprintln(out, columns[0].Text(row))
			return err
		})
	case s.Screen != nil && len(result.Columns) > 0:
		return s.printFitted(out, result, cells)
	case s.Expanded == Always:
		return printRecords(out, result, cells)
	default:
		return s.printTable(out, result, cells)
	}
}

// cells gives values as a table shows them.
type cells struct {
	encoders []textform.Encoder
	null     string
}

func (c cells) append(dst []byte, columns []*vector.Vector, i, row int) []byte {
	if columns[i].IsNull(row) {
		return append(dst, c.null...)
	}
	return c.encoders[i](dst, columns[i], row)
}

// visible returns a row's values, fit to be printed.
func (c cells) visible(columns []*vector.Vector, row int) []string {
	texts := make([]string, len(columns))
	for i := range columns {
		texts[i] = string(appendVisible(nil, c.append(nil, columns, i, row)))
	}
	return texts
}

// Texts returns all of a result's rows, with nil for NULL. It stops after one more than most.
func Texts(result *engine.Result, locale types.Locale, most int) (rows [][]*string, err error) {
	encoders, enough := textEncoders(result.Columns, locale), errors.New("enough rows")
	err = eachRow(result, func(columns []*vector.Vector, row int) error {
		texts := make([]*string, len(columns))
		for i, column := range columns {
			if !column.IsNull(row) {
				texts[i] = new(string(encoders[i](nil, column, row)))
			}
		}
		if rows = append(rows, texts); len(rows) > most {
			return enough
		}
		return nil
	})
	if errors.Is(err, enough) {
		err = nil
	}
	return rows, err
}

// eachRow calls visit with every row of a result.
func eachRow(result *engine.Result, visit func(columns []*vector.Vector, row int) error) error {
	for {
		batch, err := result.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for row := range batch.Len {
			if err := visit(batch.Columns, row); err != nil {
				return err
			}
		}
	}
}

func textEncoders(columns []engine.Column, locale types.Locale) []textform.Encoder {
	encoders := make([]textform.Encoder, len(columns))
	for i, column := range columns {
		encoders[i] = textform.NewStyledEncoder(column.Type, locale)
	}
	return encoders
}
