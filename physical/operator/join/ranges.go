package join

import (
	"math"
	"slices"

	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/order"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/physical/plan"
)

// Bound is an inequality between a column of each side: Columns[Left] Op Columns[Right].
type Bound struct {
	Columns [2]*expr.Column
	Op      expr.Op
}

func comparisons(bounds []Bound) (conditions []expr.Expr) {
	for _, b := range bounds {
		conditions = append(conditions, &expr.Compare{Op: b.Op, Left: b.Columns[Left], Right: b.Columns[Right]})
	}
	return conditions
}

// limit is a Bound as the build side sees it. In the order of its key, the rows that pass come after the probe
// row's value if isLower, and else before it.
type limit struct {
	key             expr.SortKey
	probe           *expr.Column
	isLower, strict bool
}

func (b Bound) limit(build Side, descending bool) limit {
	op := b.Op
	if build == Right {
		op = op.Swapped()
	}
	return limit{
		key: expr.SortKey{Column: b.Columns[build], Descending: descending}, probe: b.Columns[build.Other()],
		isLower: (op == expr.Gt || op == expr.Ge) != descending, strict: op == expr.Lt || op == expr.Gt,
	}
}

// search is how a join uses its Bounds.
type search struct {
	// order is that of the build rows with one key, and sorted are the limits on its first column.
	order  []expr.SortKey
	sorted []limit
	// sifted has at most one lower limit on another column.
	sifted []limit
	rest   []Bound
}

func (j *Join) search() (s search) {
	build := j.Method.Build
	if s.order = j.Order; s.order == nil && len(j.Bounds) > 0 {
		uses := map[*expr.Column]int{}
		for _, b := range j.Bounds {
			uses[b.Columns[build]]++
		}
		most := slices.MaxFunc(j.Bounds, func(a, b Bound) int { return uses[a.Columns[build]] - uses[b.Columns[build]] })
		s.order = []expr.SortKey{{Column: most.Columns[build]}}
	}
	for _, b := range j.Bounds {
		switch {
		case b.Columns[build] == s.order[0].Column:
			s.sorted = append(s.sorted, b.limit(build, s.order[0].Descending))
		case s.sifted == nil:
			s.sifted = []limit{b.limit(build, !b.limit(build, false).isLower)}
		default:
			s.rest = append(s.rest, b)
		}
	}
	return s
}

// fanout is how many entries of one level of peaks make one of the next.
const (
	fanoutBits = 4
	fanout     = 1 << fanoutBits
)

// ranges finds, among the build rows with one key, those within a probe row's bounds. The rows lie together, sorted by
// one column, so its bounds are binary searches. A bound on a second column, such as an interval's end, skips rows by
// that column's maxima: the running one says where the first match is, and a tree of them where the next is.
//
//	start     1  3  4  6  8        x = 7 lies within the rows that start by 7: the first four.
//	end       2  9  5  7  9        The highest end reaches 7 at the second,
//	highest   2  9  9  9  9        and of the rest only the third fails.
type ranges struct {
	search
	sortedWords, siftedWords *order.Words
	highest                  []uint64
	// peaks[0] is the sifted column, and each level above has the maxima of the one below.
	peaks [][]uint64
}

// rangeBytesPerRow is about what ranges hold.
const rangeBytesPerRow = 3 * 8

// arrange returns the build rows in the order of their keys and then of the search. Those that a NULL keeps from
// matching come last, and are not counted.
func (s search) arrange(build *plan.Node, rows *vector.Batch, keys []*expr.Column, checkpoint func() error,
) (_ *vector.Batch, usable int, _ error) {
	var by []expr.SortKey
	for _, key := range keys {
		by = append(by, expr.SortKey{Column: key})
	}
	sorted, err := build.Ordering(append(by, s.order...)).Sort(rows, checkpoint)
	if err != nil {
		return nil, 0, err
	}
	var useless []int32
	for _, l := range slices.Concat(s.sorted, s.sifted) {
		column := rows.Columns[slices.Index(build.Columns, l.key.Column)]
		sorted = slices.DeleteFunc(sorted, func(row int32) bool {
			if column.IsNull(int(row)) {
				useless = append(useless, row)
			}
			return column.IsNull(int(row))
		})
	}
	arranged := vector.NewBatch(rows.Types())
	arranged.Gather(rows, append(sorted, useless...))
	return arranged, len(sorted), nil
}

// newRanges takes rows that are arranged, and the index of their keys.
func newRanges(s search, build *plan.Node, rows *vector.Batch, usable int, index *hashtable.Index,
	checkpoint func() error,
) (r *ranges, err error) {
	words := func(l limit) (*order.Words, error) {
		column := rows.Columns[slices.Index(build.Columns, l.key.Column)]
		return order.NewWords(column.Slice(new(vector.Vector), 0, usable), l.key.Descending, checkpoint)
	}
	if r = (&ranges{search: s}); len(s.sorted) > 0 {
		r.sortedWords, err = words(s.sorted[0])
	}
	if err != nil || s.sifted == nil {
		return r, err
	}
	if r.siftedWords, err = words(s.sifted[0]); err != nil {
		return nil, err
	}
	r.highest, r.peaks = slices.Clone(r.siftedWords.Own), [][]uint64{r.siftedWords.Own}
	for group := range index.Groups() {
		run := r.highest[index.Row(group, 0):][:group.Len]
		for i := 1; i < len(run); i++ {
			run[i] = max(run[i], run[i-1])
		}
	}
	for level := r.peaks[0]; len(level) > fanout; r.peaks = append(r.peaks, level) {
		var above []uint64
		for block := range slices.Chunk(level, fanout) {
			above = append(above, slices.Max(block))
		}
		level = above
	}
	return r, nil
}

// probeColumns returns what narrow needs of the probe side.
func (s search) probeColumns() (columns []*expr.Column) {
	for _, l := range slices.Concat(s.sorted, s.sifted) {
		columns = append(columns, l.probe)
	}
	return columns
}

// narrow cuts each cursor down to the rows within its bounds, and drops those that have none left.
func (r *ranges) narrow(cursors []cursor, values []*vector.Vector, words *[]uint64) []cursor {
	for i, l := range r.sorted {
		*words = r.sortedWords.Place(*words, values[i])
		cursors = keepCursors(cursors, values[i], func(c *cursor) {
			run, word := r.sortedWords.Own[c.next:c.end], (*words)[c.hit]
			edge := c.end
			// The rows that equal the value are passed over by a strict lower bound, and kept by a weak upper one.
			if l.strict != l.isLower {
				edge = c.next + int32(order.CountBelow(run, word))
			} else if word < math.MaxUint64 {
				edge = c.next + int32(order.CountBelow(run, word+1))
			}
			if l.isLower {
				c.next = edge
			} else {
				c.end = edge
			}
		})
	}
	for _, l := range r.sifted {
		*words = r.siftedWords.Place(*words, values[len(r.sorted)])
		cursors = keepCursors(cursors, values[len(r.sorted)], func(c *cursor) {
			if c.least = (*words)[c.hit] + uint64(vector.Count(l.strict)); l.strict && c.least == 0 {
				c.next = c.end
			}
			// Most matches lie just before the end, so the search starts there.
			reach := int32(2)
			for reach < c.end-c.next && r.highest[c.end-reach] >= c.least {
				reach *= 2
			}
			c.next = max(c.next, c.end-reach)
			c.next += int32(order.CountBelow(r.highest[c.next:c.end], c.least))
		})
	}
	return cursors
}

// keepCursors narrows the cursors whose value is not NULL, and returns those that still have rows.
func keepCursors(cursors []cursor, values *vector.Vector, narrow func(*cursor)) []cursor {
	n := 0
	for i := range cursors {
		if c := &cursors[i]; !values.IsNull(int(c.hit)) {
			narrow(c)
			cursors[n] = *c
			n += vector.Count(c.next < c.end)
		}
	}
	return cursors[:n]
}

// take fills out with a cursor's next rows that pass the sifted limit, and returns their number.
func (r *ranges) take(c *cursor, out []int32) (n int) {
	for c.next < c.end && n < len(out) {
		if r.peaks == nil || r.peaks[0][c.next] >= c.least {
			out[n] = c.next
			n, c.next = n+1, c.next+1
			continue
		}
		level := 0
		for at := c.next; level+1 < len(r.peaks) && at%fanout == 0 && r.peaks[level+1][at/fanout] < c.least; {
			level, at = level+1, at/fanout
		}
		c.next += min(1<<(fanoutBits*level), c.end-c.next)
	}
	return n
}
