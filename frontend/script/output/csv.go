package output

import (
	"bufio"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// printCSV prints a header and a line for each row. NULL is an empty field, and the empty string is "".
func printCSV(out *bufio.Writer, result *engine.Result, locale types.Locale) error {
	encoders := textEncoders(result.Columns, locale)
	// The header waits for the first row, so that a query that fails at once prints nothing.
	var pending []byte
	for i, column := range result.Columns {
		if i > 0 {
			pending = append(pending, ',')
		}
		pending = quoteField(append(pending, column.Name...), len(pending))
	}
	pending = append(pending, '\n')
	err := eachRow(result, func(columns []*vector.Vector, row int) error {
		for i, column := range columns {
			if i > 0 {
				pending = append(pending, ',')
			}
			if !column.IsNull(row) {
				pending = quoteField(encoders[i](pending, column, row), len(pending))
			}
		}
		pending = append(pending, '\n')
		_, err := out.Write(pending)
		pending = pending[:0]
		return err
	})
	if err == nil {
		_, err = out.Write(pending)
	}
	return err
}

var needsQuotes = [256]bool{',': true, '"': true, '\n': true, '\r': true}

// quoteField puts line[start:] in quotes if it would otherwise be misread.
func quoteField(line []byte, start int) []byte {
	field := line[start:]
	quote := len(field) == 0 || string(field) == `\.` // which ends the data of a COPY
	for _, c := range field {
		quote = quote || needsQuotes[c]
	}
	if !quote {
		return line
	}
	line = append(line, '"')
	for _, c := range field {
		if c == '"' {
			line = append(line, '"')
		}
		line = append(line, c)
	}
	line = append(line, '"')
	return append(line[:start], line[start+len(field):]...)
}
