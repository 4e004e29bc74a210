package parquet

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/types"
)

func writeNested(t *testing.T, rows []string) []byte {
	t.Helper()
	text, number := arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int64
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: number},
		{Name: "list", Type: arrow.ListOf(text), Nullable: true},
		{Name: "map", Type: arrow.MapOf(number, arrow.ListOf(arrow.FixedWidthTypes.Boolean)), Nullable: true},
		{Name: "struct", Nullable: true, Type: arrow.StructOf(
			arrow.Field{Name: "s", Type: text, Nullable: true},
			arrow.Field{Name: "grid", Type: arrow.ListOf(arrow.ListOf(number)), Nullable: true},
		)},
	}, nil)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader("["+strings.Join(rows, ",")+"]"))
	check(t, err)
	var out bytes.Buffer
	properties := parquet.NewWriterProperties(parquet.WithDataPageSize(200), parquet.WithBatchSize(64))
	writer, err := pqarrow.NewFileWriter(schema, &out, properties, pqarrow.DefaultWriterProps())
	check(t, err)
	check(t, writer.Write(record))
	check(t, writer.Close())
	return out.Bytes()
}

func TestNestedValues(t *testing.T) {
	cases := [][2]string{
		{
			`"list": ["a b", null, "c"], "map": [{"key": 1, "value": [true, null]}, {"key": 2}], "struct": {"s": "\"", "grid": [[1, 2], null, []]}`,
			`{"a b",NULL,c}|{"1":[true,null],"2":null}|{"s":"\"","grid":[[1,2],null,[]]}`,
		},
		{`"list": [], "map": [], "struct": {}`, `{}|{}|{"s":null,"grid":null}`},
		{`"list": null`, `NULL|NULL|NULL`},
	}
	var rows, want []string
	for id := range 5000 {
		c := cases[id%len(cases)]
		rows, want = append(rows, fmt.Sprintf(`{"id": %d, %s}`, id, c[0])), append(want, fmt.Sprint(id, "|", c[1]))
	}
	q := queryOf(t, Options{}, inMemory(writeNested(t, rows)).file())
	q.expect(t, want...)
	q.Filters = []expr.Expr{&expr.IsNull{Arg: q.all[1]}, compareTo(q.all[0], expr.Gt, types.Value{Int: 4993})}
	q.expect(t, want[4994], want[4997])

	r, small := rand.New(rand.NewPCG(1, 5)), writeNested(t, rows[:30])
	for range 2000 {
		if got, err := readDamaged(t, damage(r, small)); err == nil && got != 30 {
			t.Fatalf("got %d rows and no error", got)
		}
	}
}
