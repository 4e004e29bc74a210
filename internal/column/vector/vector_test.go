package vector_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/vectortest"
)

func keysOf(v *vector.Vector, rows []int32) []string {
	keys := make([]string, len(rows))
	for i, row := range rows {
		keys[i] = vectortest.Key([]*vector.Vector{v}, int(row))
	}
	return keys
}

func allKeys(v *vector.Vector) []string { return keysOf(v, vector.Sequence(v.Len)) }

func TestCopiesKeepValues(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 1))
		column := vectortest.NewColumn(r)
		appended, shared, scratch := vector.New(column.Type), vector.New(column.Type), vector.New(column.Type)
		var want []string
		for range 4 {
			source := column.Vector(r, 1+r.IntN(150))
			rows := vectortest.Rows(r, r.IntN(150), source.Len)
			picked := keysOf(source, rows)
			want = append(want, picked...)

			scratch.Gather(source, rows)
			if !slices.Equal(allKeys(scratch), picked) {
				t.Fatalf("seed %d: Gather changed values", seed)
			}
			if !slices.Equal(allKeys(scratch.Flat(vector.New(column.Type))), picked) {
				t.Fatalf("seed %d: Flat changed values", seed)
			}
			block := vector.New(column.Type)
			block.Append(scratch, nil)
			shared.AppendShared(block, nil)
			appended.Append(source, rows)
			source.Fill(types.Value{Bytes: strings.Repeat("!", 300)}, source.Len)
		}
		if !slices.Equal(allKeys(appended), want) || !slices.Equal(allKeys(shared), want) {
			t.Fatalf("seed %d: appended rows changed with their source", seed)
		}
	}
}

func TestViewsOfEveryLength(t *testing.T) {
	const alphabet = "abcdefghijklmnopqrstuvwxyz"
	v := vector.New(types.Of(types.Text))
	v.Reset(len(alphabet))
	for n := range len(alphabet) {
		v.SetText(n, alphabet[:n])
	}
	for n := range len(alphabet) {
		if got := v.Text(n); got != alphabet[:n] {
			t.Errorf("got %q, want %q", got, alphabet[:n])
		}
	}
}

// Bucketed tables on disk depend on these numbers.
func TestPartitionHashNeverChanges(t *testing.T) {
	cases := []struct {
		of    types.Type
		value types.Value
		want  int32
	}{
		{types.Of(types.Int4), types.Null, 44035120},
		{types.Of(types.Int4), types.Value{Int: 42}, 796249225},
		{types.Of(types.Int8), types.Value{Int: -1 << 40}, 531676404},
		{types.Of(types.Bool), types.Value{Bool: true}, 608340859},
		{types.Of(types.Float8), types.Value{Float: 2.5}, 409423592},
		{types.Decimal(0, 2), types.Value{Numeric: types.Int128{Hi: 5, Lo: 7}}, 598296998},
		{types.Of(types.Interval),
			types.Value{Interval: types.IntervalValue{Months: 1, Days: -2, Micros: 3}}, 356948403},
		{types.Of(types.Text), types.Value{Bytes: "Zürich"}, 613441475},
		{types.Of(types.Text), types.Value{Bytes: strings.Repeat("long ", 100)}, 1066222826},
	}
	var all []*vector.Vector
	partition := func(keys ...*vector.Vector) int32 {
		out := make([]int32, 1)
		vector.Partition(out, make([]uint64, 1), keys, 1<<30)
		return out[0]
	}
	for _, c := range cases {
		key := vector.New(c.of)
		key.AppendValue(c.value)
		all = append(all, key)
		if got := partition(key); got != c.want {
			t.Errorf("%s %.20v: got %d, want %d", c.of, c.value.Bytes, got, c.want)
		}
	}
	if got := partition(all...); got != 163709080 {
		t.Errorf("all keys together: got %d", got)
	}
}

func TestEqualKeysShareAPartition(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 2))
		columns, places := []vectortest.Column{vectortest.NewColumn(r)}, map[string]int32{}
		for range 20 {
			batch := vectortest.Batch(r, columns, 1+r.IntN(8))
			out := make([]int32, batch.Len)
			vector.Partition(out, make([]uint64, batch.Len), batch.Columns, 64)
			for row, partition := range out {
				key := vectortest.Key(batch.Columns, row)
				if known, ok := places[key]; ok && known != partition {
					t.Fatalf("seed %d: %s went to %d and %d", seed, key, known, partition)
				}
				places[key] = partition
			}
		}
	}
}
