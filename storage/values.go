package storage

import (
	"iter"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// EmitValues emits rows that are given as values, as those about files are.
func EmitValues(columns []Column, rows iter.Seq[[]types.Value], emit vector.Emit) error {
	batch := vector.NewBatch(TypesOf(columns))
	for row := range rows {
		if batch.Len == vector.BatchRows {
			if err := emit(batch); err != nil {
				return err
			}
			batch.Reset()
		}
		for i, value := range row {
			batch.Columns[i].AppendValue(value)
		}
		batch.Len++
	}
	if batch.Len == 0 {
		return nil
	}
	return emit(batch)
}

// TextOrNull returns NULL for the empty string.
func TextOrNull(text string) types.Value { return types.Value{Bytes: text, Null: text == ""} }
