package join

import (
	"math"
	"slices"

	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/order"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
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

// Limits yields, for each Bound, a column of the build side, one of the probe side, and how the latter compares.
func (j *Join) Limits(yield func(columns [2]*expr.Column, op expr.Op) bool) {
	for _, b := range j.Bounds {
		op := b.Op
		if j.Probe() == Right {
			op = op.Swapped()
		}
		if !yield([2]*expr.Column{b.Columns[j.Method.Build], b.Columns[j.Probe()]}, op) {
			return
		}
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
		most := slices.MaxFunc(j.Bounds, func(a, b Bound) int {
			return uses[a.Columns[build]] - uses[b.Columns[build]]
		})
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

// ranges finds, among the build rows with one key, those within a probe row's bounds. The rows are sorted by
// one column, so its bounds are binary searches. A bound on a second column, such as an interval's end, skips rows by
// that column's maxima: the running one says where the first match is, and a tree of them where the next is.
//
//	start     1  3  4  6  8        x = 7 lies within the rows that start by 7: the first four.
//	end       2  9  5  7  9        The highest end reaches 7 at the second,
//	highest   2  9  9  9  9        and of the rest only the third fails.
type ranges struct {
	search
	// shortest is the size of the smallest group that is sorted.
	shortest int32
	// rows lists those groups, and starts has the place of each by its first row.
	rows, starts []int32
	// isExact says that a search leaves no row outside its limits: every group is sorted, and none has a NULL.
	isExact bool

	sortedWords, siftedWords *order.Words
	highest                  []uint64
	// peaks[0] is the sifted column, and each level above has the maxima of the one below.
	peaks [][]uint64
}

const (
	// rangeBytesPerRow is about what ranges hold.
	rangeBytesPerRow = 4 * 8
	// leastSorted is the number of rows with one key from which sorting them beats trying them all.
	leastSorted = 24
)

// newRanges sorts the long groups of a build side. It returns nil if there is none.
func (j *Join) newRanges(build *plan.Node, rows *vector.Batch, index *hashtable.Index, checkpoint func() error,
) (_ *ranges, err error) {
	r := &ranges{search: j.search(), shortest: leastSorted, isExact: true}
	if j.Kind == logical.FirstJoin || rows.Len <= vector.BatchRows {
		r.shortest = 1
	}
	var groups []hashtable.Group
	for group := range index.Groups() {
		if group.Len >= r.shortest {
			groups = append(groups, group)
		} else {
			r.isExact = false
		}
	}
	if groups == nil {
		return nil, nil
	}
	column := func(key expr.SortKey) *vector.Vector {
		picked := vector.New(key.Column.Of)
		picked.Gather(rows.Columns[slices.Index(build.Columns, key.Column)], r.rows)
		return picked
	}
	r.starts = make([]int32, rows.Len)
	if err := r.sort(groups, index, column, checkpoint); err != nil {
		return nil, err
	}
	// A NULL gets the word that is found last.
	words := func(l limit, null uint64) (*order.Words, error) {
		values := column(l.key)
		r.isExact = r.isExact && !values.HasNulls()
		return order.NewWords(values, l.key.Descending, null, checkpoint)
	}
	if len(r.sorted) > 0 {
		r.sortedWords, err = words(r.sorted[0], math.MaxUint64)
	}
	if err == nil && r.sifted != nil {
		if r.siftedWords, err = words(r.sifted[0], 0); err == nil {
			r.findMaxima(groups)
		}
	}
	return r, err
}

// sort lists the groups' rows in order.
func (r *ranges) sort(groups []hashtable.Group, index *hashtable.Index, column func(expr.SortKey) *vector.Vector,
	checkpoint func() error,
) error {
	numbers := vector.New(types.Of(types.Int8))
	for number, group := range groups {
		r.starts[index.Row(group, 0)] = int32(len(r.rows))
		numbers.Extend(int(group.Len))
		for i := range group.Len {
			numbers.Ints()[len(r.rows)], r.rows = int64(number), append(r.rows, index.Row(group, i))
		}
	}
	batch, keys := &vector.Batch{Columns: []*vector.Vector{numbers}, Len: numbers.Len}, order.Keys{{}}
	for i, key := range r.order {
		batch.Columns = append(batch.Columns, column(key))
		keys = append(keys, order.Key{
			Column: i + 1, Descending: key.Descending, NullsFirst: key.NullsFirst && (i > 0 || r.sorted == nil),
		})
	}
	sorted, err := keys.Sort(batch, checkpoint)
	for i, place := range sorted {
		sorted[i] = r.rows[place]
	}
	r.rows = sorted
	return err
}

func (r *ranges) findMaxima(groups []hashtable.Group) {
	r.highest, r.peaks = slices.Clone(r.siftedWords.Own), [][]uint64{r.siftedWords.Own}
	rest := r.highest
	for _, group := range groups {
		for i := int32(1); i < group.Len; i++ {
			rest[i] = max(rest[i], rest[i-1])
		}
		rest = rest[group.Len:]
	}
	for level := r.peaks[0]; len(level) > fanout; r.peaks = append(r.peaks, level) {
		var above []uint64
		for block := range slices.Chunk(level, fanout) {
			above = append(above, slices.Max(block))
		}
		level = above
	}
}

// has reports whether a group's rows are among the sorted ones. The ranges may be nil.
func (r *ranges) has(group hashtable.Group) bool { return r != nil && group.Len >= r.shortest }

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
		cursors = r.keepCursors(cursors, values[i], func(c *cursor) {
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
		cursors = r.keepCursors(cursors, values[len(r.sorted)], func(c *cursor) {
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
func (r *ranges) keepCursors(cursors []cursor, values *vector.Vector, narrow func(*cursor)) []cursor {
	n := 0
	for i := range cursors {
		if c := &cursors[i]; !values.IsNull(int(c.hit)) {
			if r.has(c.group) {
				narrow(c)
			}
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
			out[n] = r.rows[c.next]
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
