package parquet

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	arrow "github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
)

// nestedRows are the text of three rows of a list, a map of lists, and a struct with a list of lists.
var nestedRows = [3]string{
	`{"a b",NULL,c}|{"1":[true,null],"2":null}|{"s":"\"","grid":[[1,2],null,[]]}`,
	`{}|{}|{"s":null,"grid":null}`,
	`NULL|NULL|NULL`,
}

func nestedSchema() *schema.GroupNode {
	optional, required := arrow.Repetitions.Optional, arrow.Repetitions.Required
	group := func(name string, repetition arrow.Repetition, kind schema.LogicalType,
		fields ...schema.Node) *schema.GroupNode {
		return schema.MustGroup(schema.NewGroupNodeLogical(name, repetition, fields, kind, -1))
	}
	list := func(name string, element schema.Node) schema.Node {
		return group(name, optional, schema.NewListLogicalType(),
			group("list", arrow.Repetitions.Repeated, nil, element))
	}
	text := func(name string) schema.Node {
		return schema.MustPrimitive(schema.NewPrimitiveNodeLogical(name, optional, schema.StringLogicalType{},
			arrow.Types.ByteArray, -1, -1))
	}
	return group("schema", required, nil,
		schema.NewInt64Node("id", required, -1),
		list("list", text("element")),
		group("map", optional, schema.MapLogicalType{}, group("key_value", arrow.Repetitions.Repeated, nil,
			schema.NewInt64Node("key", required, -1), list("value", schema.NewBooleanNode("element", optional, -1)))),
		group("struct", optional, nil, text("s"),
			list("grid", list("element", schema.NewInt64Node("element", optional, -1)))))
}

// writeLeaf writes the next column of a group, three rows at a time. The library does not know a column's type until
// it runs.
func writeLeaf[T any](
	t testing.TB, group file.SerialRowGroupWriter, rounds int, values func(round int) []T, definitions,
	repetitions []int16,
) {
	t.Helper()
	column, err := group.NextColumn()
	check(t, err)
	for round := range rounds {
		_, err := column.(interface {
			WriteBatch(values []T, definitions, repetitions []int16) (int64, error)
		}).WriteBatch(values(round), definitions, repetitions)
		check(t, err)
	}
}

func always[T any](values ...T) func(int) []T { return func(int) []T { return values } }

// writeNested writes nestedRows that many times over, each row with an id.
func writeNested(t testing.TB, rounds int) []byte {
	t.Helper()
	var out bytes.Buffer
	writer := file.NewParquetWriter(&out, nestedSchema(),
		file.WithWriterProps(arrow.NewWriterProperties(arrow.WithDataPageSize(200))))
	group := writer.AppendRowGroup()
	writeLeaf(t, group, rounds,
		func(round int) []int64 { id := 3 * int64(round); return []int64{id, id + 1, id + 2} }, nil, nil)
	writeLeaf(t, group, rounds, always(arrow.ByteArray("a b"), arrow.ByteArray("c")), []int16{3, 2, 3, 1, 0},
		[]int16{0, 1, 1, 0, 0})
	writeLeaf(t, group, rounds, always[int64](1, 2), []int16{2, 2, 1, 0}, []int16{0, 1, 0, 0})
	writeLeaf(t, group, rounds, always(true), []int16{5, 4, 2, 1, 0}, []int16{0, 2, 1, 0, 0})
	writeLeaf(t, group, rounds, always(arrow.ByteArray(`"`)), []int16{2, 1, 0}, nil)
	writeLeaf(t, group, rounds, always[int64](1, 2), []int16{6, 6, 3, 4, 1, 0}, []int16{0, 2, 1, 1, 0, 0})
	check(t, writer.Close())
	return out.Bytes()
}

func TestNestedValues(t *testing.T) {
	var want []string
	for id := range 4998 {
		want = append(want, fmt.Sprint(id, "|", nestedRows[id%3]))
	}
	q := queryOf(t, Options{}, inMemory(writeNested(t, len(want)/3)).file())
	q.expect(t, want...)
	q.Filters = []expr.Expr{&expr.IsNull{Arg: q.all[1]}, compareTo(q.all[0], expr.Gt, types.Value{Int: 4993})}
	q.expect(t, want[4994], want[4997])

	r, small := rand.New(rand.NewPCG(1, 5)), writeNested(t, 10)
	for range 2000 {
		if got, err := readDamaged(t, damage(r, small)); err == nil && got != 30 {
			t.Fatalf("got %d rows and no error", got)
		}
	}
}
