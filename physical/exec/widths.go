package exec

import (
	"math"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/simplify"
	"github.com/stagecut/stagecut/physical/operator/shuffle"
	"github.com/stagecut/stagecut/physical/plan"
)

// widths has the mean bytes of the strings in those columns whose tables know them.
type widths map[*expr.Column]float64

// guessedStringBytes is a string's view and its bytes.
const guessedStringBytes = 32

// scannedWidths returns the widths of what a plan reads, and the greatest sum of them in one scan.
func scannedWidths(root logical.Node) (all widths, widest float64) {
	all = widths{}
	measure := func(n logical.Node) {
		scan, ok := n.(*logical.Scan)
		if !ok {
			return
		}
		known, sum := scan.Table.Statistics().Widths, 0.0
		for _, read := range scan.Read {
			if read.Index < len(known) && read.Column.Of.Layout() >= types.Bytes {
				all[read.Column], sum = known[read.Index], sum+known[read.Index]
			}
		}
		widest = max(widest, sum)
	}
	walkAll(root, measure)
	return all, widest
}

func walkAll(root logical.Node, visit func(logical.Node)) {
	logical.Walk(root, visit)
	for _, cte := range logical.CTEs(root) {
		logical.Walk(cte.Plan, visit)
	}
}

const (
	// termBytes is about what a row takes in the vectors of one node of an expression, or of one column.
	termBytes = 16
	// leastBatchRows is where smaller batches stop saving memory.
	leastBatchRows = 64
)

// scratchPerRow estimates the most bytes of vectors that any operator of a plan needs for each row of a batch.
func scratchPerRow(root logical.Node) int64 {
	most := 1
	walkAll(root, func(n logical.Node) {
		terms := 0
		switch n := n.(type) {
		case *logical.Values: // Its expressions are computed one at a time.
			terms = len(n.Output)
		case *logical.Scan:
			terms = len(n.Read)
		default:
			for _, e := range logical.Expressions(n) {
				terms += simplify.Size(e, math.MaxInt)
			}
		}
		most = max(most, terms)
	})
	return int64(most) * termBytes
}

// canBroadcast reports whether n's rows are within the threshold.
func (d *distributor) canBroadcast(n *plan.Node) bool {
	// Real bytes include what the estimate leaves out, so they overrule it only when far above.
	if source := shuffle.Source(n); n.Measured &&
		source.Shuffle.Size(source.Shuffle.All()).Bytes/2 > d.settings.BroadcastThreshold {
		return false
	}
	var width float64
	for _, column := range n.Columns {
		if column.Of.Layout() >= types.Bytes {
			width += max(d.widths[column], guessedStringBytes)
		} else {
			width += 8
		}
	}
	return n.Expected*width < float64(d.settings.BroadcastThreshold)
}
