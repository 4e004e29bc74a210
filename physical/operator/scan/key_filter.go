package scan

import (
	"fmt"
	"math"

	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/storage"
)

// KeyFilter lets a Scan skip rows that a join above it would drop. Its node's input is the
// Exchange of that join's build side, so the Scan's stage depends on that shuffle.
type KeyFilter struct {
	plan.Anywhere
	// Column is the Scan's, and must be among the values of the Exchange's Key.
	Column, Key *expr.Column
	// Op, unless it is Eq, asks instead that Column be so related to some value of Key.
	// Both are whole numbers or times.
	Op expr.Op
	// NullSafe says that NULL matches NULL. A scan's key filters never pass it, so if Key has one there is no filter.
	NullSafe bool
}

// Describe implements plan.Operator.
func (f *KeyFilter) Describe(*plan.Node) string {
	if f.Op != expr.Eq {
		return fmt.Sprintf("KeyFilter %s %s some %s", f.Column, f.Op, f.Key)
	}
	return fmt.Sprintf("KeyFilter %s in %s", f.Column, f.Key)
}

// Gives implements plan.Operator.
func (f *KeyFilter) Gives(*plan.Node) plan.Distribution { return plan.Distribution{} }

// Lower implements plan.Operator. A KeyFilter is part of its Scan's RDD.
func (f *KeyFilter) Lower(*plan.Node, *plan.Lowering) *plan.RDD { return nil }

// set returns the values that may pass, given those of Key.
func (f *KeyFilter) set(keys *hashtable.KeySet) storage.KeySet {
	least, greatest, known := keys.Range()
	switch {
	case f.Op == expr.Eq || !known:
		return keys
	case f.Op == expr.Gt || f.Op == expr.Ge:
		return between{least.Int, math.MaxInt64}
	}
	return between{math.MinInt64, greatest.Int}
}

// between is the integers from one to another.
type between struct{ low, high int64 }

func (b between) Range() (low, high types.Value, known bool) {
	return types.Value{Int: b.low}, types.Value{Int: b.high}, true
}

func (between) Values() []types.Value { return nil }

func (b between) Select(out []int32, v *vector.Vector) []int32 {
	n := 0
	for row, x := range v.Ints() {
		out[n] = int32(row)
		n += vector.Count(uint64(x-b.low) <= uint64(b.high-b.low))
	}
	return vector.SelectValid(out, v, out[:n])
}
