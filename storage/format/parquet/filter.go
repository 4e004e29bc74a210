package parquet

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/parquet/column"
	"github.com/stagecut/stagecut/storage/format/parquet/kernel"
)

// filter is one step of a filterChain: some of a scan's conditions, or a key filter.
type filter struct {
	// conditions are numbers among the scan's Filters.
	conditions             []int
	keys                   storage.KeySet
	columns                []*expr.Column
	keepsPlace, isVolatile bool
	test                   func(*vector.Batch) ([]int32, error)
	inputs                 []*input
	batch                  vector.Batch

	// byCode is the reader whose current page is filtered by its codes, or nil.
	byCode *column.Flat
	// passes has the outcome for each entry of dictionary and then for NULL. It is empty if one was an error.
	dictionary *vector.Vector
	passes     []uint8
	passCount  int

	// valueCost is the work per row of testing values.
	valueCost float64
	// seen and passed count recent rows.
	seen, passed float64
	// share is the part of a window's rows that last reached the filter, or 0 if it is unknown.
	share float64
}

func keyTest(keys storage.KeySet) func(*vector.Batch) ([]int32, error) {
	var flat vector.Vector
	var out []int32
	return func(batch *vector.Batch) ([]int32, error) {
		out = vector.Resize(out, batch.Len)
		return keys.Select(out, batch.Columns[0].Flat(&flat)), nil
	}
}

// Rough costs per row, where 1 is that of a lookup by code. They are not measured
// by a clock, because a task that is run again must make the same choices.
const (
	numberCost = 1
	stringCost = 4
	callCost   = 4
	keyCost    = 2
)

func cost(e expr.Expr) float64 {
	var total float64
	for _, child := range e.Children() {
		total += cost(child)
	}
	switch e.(type) {
	case *expr.Constant, *expr.And, *expr.Or, *expr.Not:
		return total
	case *expr.Call:
		return callCost * total
	}
	if e.Type().Layout() >= types.Bytes {
		return total + stringCost
	}
	return total + numberCost
}

// rank returns the work of removing one row. An untried filter is taken to remove half.
func (f *filter) rank() float64 {
	removed := (f.seen - f.passed + 1) / (f.seen + 2)
	if f.byCode != nil {
		return 1 / removed
	}
	return f.valueCost / removed
}

// forget scales the counts down to at most that many rows.
func (f *filter) forget(rows float64) {
	if f.seen > rows {
		f.seen, f.passed = rows, f.passed*rows/f.seen
	}
}

func (f *filter) isKeys() bool { return f.conditions == nil }

// follows reports whether f was written after other.
func (f *filter) follows(other *filter) bool {
	return !other.isKeys() && other.conditions[0] < f.conditions[0]
}

// prepare decides how the current page is filtered. By code is better unless
// the dictionary has more entries than rows will reach the filter.
func (f *filter) prepare(groupRows int64) error {
	f.byCode = nil
	if len(f.inputs) != 1 || f.isVolatile {
		return nil
	}
	flat, ok := f.inputs[0].reader.(*column.Flat)
	if !ok || flat.DictionarySize() == 0 || f.share > 0 && float64(flat.DictionarySize()) > f.share*float64(groupRows) {
		return nil
	}
	dictionary, err := flat.Dictionary()
	if err != nil {
		return f.inputs[0].blame(err)
	}
	if dictionary != f.dictionary {
		f.testEntries(dictionary)
	}
	if len(f.passes) > 0 {
		f.byCode = flat
	}
	return nil
}

// testEntries tests each entry, and NULL. An error may be about a value that no
// surviving row has, so it only sends the filter back to testing rows.
func (f *filter) testEntries(dictionary *vector.Vector) {
	f.dictionary, f.passCount = dictionary, 0
	f.passes = vector.Resize(f.passes, dictionary.Len+1+kernel.LookupPadding)[:dictionary.Len+1]
	clear(f.passes)
	null := f.inputs[0].values
	null.Fill(types.Null, 1)
	first := 0
	for _, values := range []*vector.Vector{dictionary, null} {
		passed, err := f.test(&vector.Batch{Columns: []*vector.Vector{values}, Len: values.Len})
		if err != nil {
			f.passes = f.passes[:0]
			return
		}
		for _, entry := range passed {
			f.passes[first+int(entry)] = 1
		}
		first, f.passCount = values.Len, f.passCount+len(passed)
	}
}

// run writes to out, which may be rows.Offsets, the offsets of the rows that pass.
func (f *filter) run(out []int32, rows column.Rows) ([]int32, error) {
	if f.byCode == nil {
		return f.selectByValue(out, rows)
	}
	passed, err := f.byCode.Select(out, rows, f.passes)
	return passed, f.inputs[0].blame(err)
}

func (f *filter) selectByValue(out []int32, rows column.Rows) ([]int32, error) {
	for _, in := range f.inputs {
		if err := in.read(rows); err != nil {
			return nil, err
		}
	}
	f.batch.Len = len(rows.Offsets)
	passed, err := f.test(&f.batch)
	kernel.Pick(out, rows.Offsets, passed, 0)
	return out[:len(passed)], err
}
