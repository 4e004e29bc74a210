package answer

import (
	"errors"
	"fmt"
	"slices"
)

// TieBreaker reruns a query on the reference engine with every output column
// added to the end of its ORDER BY, all ascending or all descending, and with
// limit in place of its own LIMIT.
type TieBreaker func(descending bool, limit int) ([]Row, error)

// Reference knows every right answer to one query.
//
// SQL leaves the order of rows that tie open, and with it the choice of rows at
// a LIMIT's edge. To find the ties without interpreting the sort keys, which
// need not be in the output, the query is run with ties broken one way and then
// the opposite way. That reverses each run of ties and moves nothing else:
//
//	ascending   a | b c d | e | f g
//	descending  a | d c b | e | g f
//
// So a run ends exactly where both have given the same rows so far. A right
// answer fills each run's positions with distinct rows of that run. A query
// without ORDER BY is a single run.
type Reference struct {
	want      Table
	breakTies TieBreaker
	runs      [][]Row // found when first needed
}

// NewReference takes one right answer and the means to find the others.
func NewReference(want Table, breakTies TieBreaker) *Reference {
	return &Reference{want: want, breakTies: breakTies}
}

// Rows returns how many rows a right answer has.
func (r *Reference) Rows() int { return len(r.want.Rows) }

// Check returns nil if got is a right answer, and otherwise names its first wrong row.
func (r *Reference) Check(got Table) error {
	if len(got.Kinds) != len(r.want.Kinds) {
		return fmt.Errorf("got %d columns, want %d", len(got.Kinds), len(r.want.Kinds))
	}
	cols := columns(slices.Clone(r.want.Kinds))
	for i, kind := range got.Kinds {
		if kind == Float && cols[i] == Exact {
			cols[i] = Float
		}
	}
	if slices.EqualFunc(got.Rows, r.want.Rows, cols.equal) {
		return nil
	}
	if err := r.findRuns(); err != nil {
		return fmt.Errorf("the rows differ, and looking for ties failed: %w", err)
	}
	wanted := len(r.want.Rows)
	at, expected := cols.firstWrong(got.Rows[:min(len(got.Rows), wanted)], r.runs)
	switch {
	case expected != nil:
		return fmt.Errorf("row %d differs (got %d rows, want %d)\n  got  %v\n  want %v",
			at+1, len(got.Rows), wanted, got.Rows[at], expected)
	case len(got.Rows) > wanted:
		return fmt.Errorf("got %d rows, want %d\n  row %d is %v", len(got.Rows), wanted, at+1, got.Rows[at])
	case len(got.Rows) < wanted:
		return fmt.Errorf("got %d rows, want %d\n  row %d should be %v", len(got.Rows), wanted, at+1, r.want.Rows[at])
	}
	return nil
}

// findRuns reads ever further past the LIMIT until the run at its edge is whole.
func (r *Reference) findRuns() error {
	wanted := len(r.want.Rows)
	for limit := 2 * wanted; r.runs == nil && wanted > 0; limit *= 8 {
		ascending, err := r.breakTies(false, limit)
		if err != nil {
			return err
		}
		descending, err := r.breakTies(true, limit)
		if err != nil {
			return err
		}
		runs, covered := splitRuns(ascending, descending)
		if covered >= wanted {
			r.runs = runs
		} else if len(ascending) < limit {
			return errors.New("the reference gives different rows each time")
		}
	}
	return nil
}

// splitRuns returns the whole runs of ties, and how many rows they hold.
func splitRuns(ascending, descending []Row) (runs [][]Row, covered int) {
	surplus := map[string]int{}
	count := func(row Row, by int) {
		key := row.String()
		if surplus[key] += by; surplus[key] == 0 {
			delete(surplus, key)
		}
	}
	for i := range min(len(ascending), len(descending)) {
		count(ascending[i], 1)
		count(descending[i], -1)
		if len(surplus) == 0 {
			runs = append(runs, ascending[covered:i+1])
			covered = i + 1
		}
	}
	return runs, covered
}

// firstWrong returns the index of the first row that its run cannot supply and
// a row that could have stood there, or len(got) and nil.
func (c columns) firstWrong(got []Row, runs [][]Row) (int, Row) {
	at := 0
	for _, run := range runs {
		rows := got[at:min(at+len(run), len(got))]
		if stray, missing := c.match(rows, run); missing != nil {
			return at + stray, missing
		}
		at += len(rows)
	}
	return at, nil
}

// match pairs each of rows with a different row of run. If it cannot, it
// returns the first that has no partner, and a row of run that is left over.
func (c columns) match(rows, run []Row) (stray int, missing Row) {
	unused := map[string][]Row{}
	for _, row := range run {
		key := c.key(row)
		unused[key] = append(unused[key], row)
	}
	stray = len(rows)
	for i, row := range rows {
		key := c.key(row)
		candidates := unused[key]
		partner := slices.IndexFunc(candidates, func(other Row) bool { return c.equal(row, other) })
		if partner < 0 {
			stray = min(stray, i)
			continue
		}
		candidates[partner] = candidates[0]
		unused[key] = candidates[1:]
	}
	if stray < len(rows) {
		for _, row := range run {
			if left := unused[c.key(row)]; len(left) > 0 {
				return stray, left[0]
			}
		}
	}
	return stray, nil
}
