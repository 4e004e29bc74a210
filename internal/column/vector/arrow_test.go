package vector_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/vectortest"
)

func throughIPC(t *testing.T, column arrow.Array) arrow.Array {
	t.Helper()
	var stream bytes.Buffer
	schema := arrow.NewSchema([]arrow.Field{{Type: column.DataType(), Nullable: true}}, nil)
	writer := ipc.NewWriter(&stream, ipc.WithSchema(schema))
	if err := errors.Join(writer.Write(array.NewRecord(schema, []arrow.Array{column}, -1)), writer.Close()); err != nil {
		t.Fatal(err)
	}
	reader, err := ipc.NewReader(&stream)
	if err != nil {
		t.Fatal(err)
	}
	record, err := reader.Read()
	if err != nil {
		t.Fatal(err)
	}
	return record.Column(0)
}

func TestVectorsSurviveArrowIPC(t *testing.T) {
	for seed := range uint64(1000) {
		r := rand.New(rand.NewPCG(seed, 0))
		v := vectortest.NewColumn(r).Vector(r, r.IntN(300))
		column := v.Arrow()
		for _, back := range []*vector.Vector{vector.FromArrow(v.Type, column), vector.FromArrow(v.Type, throughIPC(t, column))} {
			if back.Len != v.Len || back.Layout() != v.Layout() || (back.Dict == nil) != (v.Dict == nil) {
				t.Fatalf("seed %d: the shape of a %s vector changed", seed, v.Type)
			}
			for row := range v.Len {
				if column.IsNull(row) != v.IsNull(row) || !vector.SameKey(back, row, v, row) {
					t.Fatalf("seed %d, row %d: got %v, want %v", seed, row, back.Value(row), v.Value(row))
				}
				if strings, ok := column.(*array.BinaryView); ok && !v.IsNull(row) && !bytes.Equal(strings.Value(row), v.Bytes(row)) {
					t.Fatalf("seed %d, row %d: Arrow reads %q for %q", seed, row, strings.Value(row), v.Bytes(row))
				}
			}
		}
	}
}
