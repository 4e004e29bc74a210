package join

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/resource/memory"
)

// assembler makes batches of chosen columns from pairs of a probe row and a build row.
type assembler struct {
	build   *vector.Batch
	columns []assembled
	out     vector.Batch
}

type assembled struct {
	// One position is -1. Both are for the mark, which the prober fills in.
	probePosition, buildPosition int
	vector                       *vector.Vector
}

func newAssembler(
	allocator *memory.Allocator, columns, probeColumns, buildColumns []*expr.Column, build *vector.Batch,
) *assembler {
	a := &assembler{build: build, out: vector.Batch{Columns: make([]*vector.Vector, len(columns))}}
	for _, column := range columns {
		a.columns = append(a.columns, assembled{
			probePosition: slices.Index(probeColumns, column),
			buildPosition: slices.Index(buildColumns, column),
			vector:        vector.NewIn(allocator, column.Of),
		})
	}
	return a
}

// pairs returns a row for each pair. A side whose rows are nil is padded with NULL.
func (a *assembler) pairs(probe *vector.Batch, probeRows, buildRows []int32) *vector.Batch {
	a.out.Len, a.out.Sel = max(len(probeRows), len(buildRows)), nil
	// When each probe row has one match, as in a join to a table's key, its columns need no copy.
	whole := probeRows != nil && slices.Equal(probeRows, vector.Sequence(probe.Len))
	for i, c := range a.columns {
		a.out.Columns[i] = c.vector
		switch {
		case c.probePosition >= 0 && whole:
			a.out.Columns[i] = probe.Columns[c.probePosition]
		case c.probePosition >= 0 && probeRows != nil:
			c.vector.Gather(probe.Columns[c.probePosition], probeRows)
		case c.buildPosition < 0 || buildRows == nil:
			c.vector.Fill(types.Null, a.out.Len)
		case c.vector.Type.Layout() == types.Bytes && a.build.Columns[c.buildPosition].Dict == nil:
			c.vector.Encode(a.build.Columns[c.buildPosition], buildRows)
		default:
			c.vector.Gather(a.build.Columns[c.buildPosition], buildRows)
		}
	}
	return &a.out
}

// selection returns some rows of the probe batch without copying them.
func (a *assembler) selection(probe *vector.Batch, rows []int32) *vector.Batch {
	if a.out.Len, a.out.Sel = probe.Len, rows; len(rows) == probe.Len {
		a.out.Sel = nil
	}
	for i, c := range a.columns {
		if c.probePosition >= 0 {
			a.out.Columns[i] = probe.Columns[c.probePosition]
		}
	}
	return &a.out
}
