package hashtable_test

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/vectortest"
)

func randomColumns(r *rand.Rand) []vectortest.Column {
	columns := make([]vectortest.Column, vectortest.Pick(r, 1, 1, 2, 3))
	for i := range columns {
		columns[i] = vectortest.NewColumn(r)
	}
	return columns
}

func TestTableAgreesWithAMap(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 1))
		columns := randomColumns(r)
		table, known := hashtable.NewTable(vectortest.Batch(r, columns, 0).Types()), map[string]int32{}
		for round := range 12 {
			// Keys that begin close together and then spread make the table change its shape.
			if round == 6 {
				columns[0].Distinct *= vectortest.Pick[int64](r, 1, 2, 1000)
			}
			batch := vectortest.Batch(r, columns, r.IntN(300))
			found, ids := make([]int32, batch.Len), make([]int32, batch.Len)
			table.Find(batch.Columns, found)
			table.Insert(batch.Columns, ids)
			for row, id := range found {
				if want, ok := known[vectortest.Key(batch.Columns, row)]; ok != (id != hashtable.Missing) ||
					ok && id != want {
					t.Fatalf("seed %d: Find gave %d, want %d (present: %t)", seed, id, want, ok)
				}
			}
			for row, id := range ids {
				key := vectortest.Key(batch.Columns, row)
				if known[key] = id; vectortest.Key(table.Keys().Columns, int(id)) != key {
					t.Fatalf("seed %d: id %d has another key than %s", seed, id, key)
				}
			}
			if table.Len() != len(known) {
				t.Fatalf("seed %d: %d ids for %d keys", seed, table.Len(), len(known))
			}
		}
	}
}

func concurrently(n int, work func(int) error) error {
	var group sync.WaitGroup
	errs := make([]error, n)
	for i := range n {
		group.Go(func() { errs[i] = work(i) })
	}
	group.Wait()
	return hashtable.Serially(n, func(i int) error { return errs[i] })
}

func TestIndexAgreesWithAMap(t *testing.T) {
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 2))
		columns, rows := randomColumns(r), vectortest.Pick(r, 0, 1, 40, 1000)
		if seed%15 == 0 {
			rows = 70_000 // several radix partitions
		}
		build, nullSafe := vectortest.Batch(r, columns, rows).Clone(), r.IntN(2) == 0
		index, err := hashtable.BuildIndex(build.Columns, slices.Repeat([]bool{nullSafe}, len(columns)), concurrently)
		if err != nil {
			t.Fatal(err)
		}
		want := map[string][]int32{}
		for row := range build.Len {
			if nullSafe || !slices.ContainsFunc(build.Columns, func(v *vector.Vector) bool { return v.IsNull(row) }) {
				key := vectortest.Key(build.Columns, row)
				want[key] = append(want[key], int32(row))
			}
		}
		columns[0].NullShare = 0.1
		probe := vectortest.Batch(r, columns, 200)
		for row, got := range lookup(index, probe) {
			if key := vectortest.Key(probe.Columns, row); !slices.Equal(got, want[key]) {
				t.Fatalf("seed %d: key %s found %d rows, want %d", seed, key, len(got), len(want[key]))
			}
		}
	}
}

func lookup(index *hashtable.Index, probe *vector.Batch) [][]int32 {
	found := make([][]int32, probe.Len)
	hits, groups := index.NewProber().Lookup(probe.Columns)
	for _, row := range hits {
		for i := range groups[row].Len {
			found[row] = append(found[row], index.Row(groups[row], i))
		}
	}
	return found
}

func TestKeySetKeepsItsKeysAndFewOthers(t *testing.T) {
	strangers, admitted := 0, 0
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 3))
		column, members := vectortest.NewColumn(r), map[string]bool{}
		parts := []*vector.Vector{column.Vector(r, r.IntN(300)), column.Vector(r, r.IntN(300))}
		for _, part := range parts {
			for row := range part.Len {
				members[vectortest.Key([]*vector.Vector{part}, row)] = !part.IsNull(row)
			}
		}
		probe := column.Vector(r, 600).Flat(vector.New(column.Type))
		set, err := hashtable.NewKeySet(column.Type, parts, hashtable.Serially)
		if err != nil {
			t.Fatal(err)
		}
		passed := set.Select(make([]int32, probe.Len), probe)
		for row := range probe.Len {
			isMember, didPass := members[vectortest.Key([]*vector.Vector{probe}, row)],
				slices.Contains(passed, int32(row))
			if isMember && !didPass || probe.IsNull(row) && didPass {
				t.Fatalf("seed %d: row %d: member %t, passed %t", seed, row, isMember, didPass)
			}
			strangers += vector.Count(!isMember)
			admitted += vector.Count(!isMember && didPass)
		}
	}
	if admitted*50 > strangers {
		t.Errorf("%d of %d absent keys passed", admitted, strangers)
	}
}
