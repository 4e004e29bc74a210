// Package output prints a statement's rows as a table, CSV or JSON. It is an
// engine part, not supported API.
package output

import (
	"bufio"
	"errors"
	"io"
	"time"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/textform"
)

// Format prints all rows of a result, with times in the given zone. The caller flushes out.
type Format func(out *bufio.Writer, result *engine.Result, zone *time.Location) error

// Named returns the format called table, csv or json, and otherwise nil.
func Named(name string) Format {
	return map[string]Format{"table": Table, "csv": CSV, "json": JSON}[name]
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

func textEncoders(columns []engine.Column, zone *time.Location) []textform.Encoder {
	encoders := make([]textform.Encoder, len(columns))
	for i, column := range columns {
		encoders[i] = textform.NewEncoder(column.Type, zone)
	}
	return encoders
}
