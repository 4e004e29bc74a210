package pgwire

import (
	"testing"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/binaryform"
	"github.com/stagecut/stagecut/internal/column/vector/textform"
)

func TestRowsAreSentWithoutAllocating(t *testing.T) {
	batch := &vector.Batch{Len: 100}
	encoders := binaryform.NewRowEncoder(nil)
	for _, typ := range []types.Type{
		types.Of(types.Int8), types.Of(types.Float8), types.Decimal(12, 2), types.Of(types.Date), types.Of(types.Text),
	} {
		column := vector.New(typ)
		value := types.Value{Int: 12345, Float: 1.5, Numeric: types.Widen(12345)}
		if typ.IsString() {
			value.Bytes = "longer than a view holds"
		}
		column.Fill(value, batch.Len)
		batch.Columns = append(batch.Columns, column)
		encoders.AddText(textform.NewEncoder(typ, time.UTC))
	}
	var s sender
	allocations := testing.AllocsPerRun(5, func() {
		s.buffer = s.buffer[:0]
		if err := s.sendRows(batch, encoders); err != nil {
			t.Fatal(err)
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations for a batch", allocations)
	}
}
