package window

import "github.com/stagecut/stagecut/internal/column/vector"

// feed queues rows for an accumulator's groups, and hands them over a batch at a time.
type feed struct {
	columns []column
	// source is the columns' vectors in memory.
	source vector.Batch
	// filter, if not nil, says which rows count.
	filter     *column
	flags      vector.Vector
	apply      func(groups []int32, columns []*vector.Vector) error
	checkpoint func() error

	groups, rows []int32
	gathered     *vector.Batch
	// err ends the feed. It is kept for flush, so that add need not be checked.
	err error
}

func newFeed(columns []column, apply func([]int32, []*vector.Vector) error, checkpoint func() error) *feed {
	f := &feed{
		columns: columns, apply: apply, checkpoint: checkpoint,
		groups: make([]int32, 0, vector.BatchRows), rows: make([]int32, 0, vector.BatchRows),
	}
	for _, c := range columns {
		f.source.Columns = append(f.source.Columns, c.held)
	}
	f.gathered = vector.NewBatch(f.source.Types())
	return f
}

func (f *feed) add(group int32, rows rowRange) {
	for rows.from < rows.to && f.err == nil {
		at := len(f.rows)
		end := min(at+rows.len(), cap(f.rows))
		f.groups, f.rows = f.groups[:end], f.rows[:end]
		groups, numbers := f.groups[at:], f.rows[at:]
		for i := range numbers {
			groups[i], numbers[i] = group, rows.from+int32(i)
		}
		if rows.from += int32(end - at); end == cap(f.rows) && f.flush() == nil {
			f.err = f.checkpoint()
		}
	}
}

func isTrue(flags *vector.Vector, row int) bool { return !flags.IsNull(row) && flags.Bools()[row] }

// flush hands over what is queued, and returns the feed's first error.
func (f *feed) flush() error {
	groups, rows := f.groups, f.rows
	f.groups, f.rows = groups[:0], rows[:0]
	if f.filter != nil {
		f.flags.Type = f.filter.held.Type
		f.filter.gather(&f.flags, rows)
		n := 0
		for i, row := range rows {
			groups[n], rows[n] = groups[i], row
			n += vector.Count(isTrue(&f.flags, i))
		}
		groups, rows = groups[:n], rows[:n]
	}
	if len(rows) > 0 && f.err == nil {
		for i, c := range f.columns {
			c.gather(f.gathered.Columns[i], rows)
		}
		f.err = f.apply(groups, f.gathered.Columns)
	}
	return f.err
}
