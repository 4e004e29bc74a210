package parquet

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/prune"
)

// forTops drops the row groups that the footers show to have none of the first rows in any of the request's orders.
func (s *scan) forTops(pieces []piece) []piece {
	if len(s.Tops) == 0 {
		return pieces
	}
	var tests []func(piece) bool
	for _, top := range s.Tops {
		tests = append(tests, s.mayReach(top, pieces))
	}
	return slices.DeleteFunc(pieces, func(p piece) bool {
		return !slices.ContainsFunc(tests, func(mayReach func(piece) bool) bool { return mayReach(p) })
	})
}

// mayReach returns a test of whether a piece can hold one of the top rows. Those are no worse than the worst value of
// some pieces that surely have enough rows.
func (s *scan) mayReach(top storage.Top, pieces []piece) func(piece) bool {
	key := top.Key
	// ends returns a piece's bounds in the key's order.
	ends := func(p piece) (best, worst types.Value, bounds *prune.Bounds) {
		if bounds = s.bounds(p.file, p.group, key.Column); key.Descending {
			return bounds.Max, bounds.Min, bounds
		}
		return bounds.Min, bounds.Max, bounds
	}
	compare := func(a, b types.Value) int {
		return types.Compare(key.Column.Of, a, b) * (1 - 2*vector.Count(key.Descending))
	}
	type certain struct {
		worst types.Value
		rows  int64
	}
	var known []certain
	for _, p := range pieces {
		if _, worst, b := ends(p); b.HasRange && b.NoNulls && !b.MayHaveNaN && !slices.Contains(p.settled, false) {
			known = append(known, certain{worst, p.end - p.file.deletedIn(p.group)})
		}
	}
	slices.SortFunc(known, func(a, b certain) int { return compare(a.worst, b.worst) })
	missing := top.Rows
	for _, c := range known {
		if missing -= c.rows; missing <= 0 {
			return func(p piece) bool {
				best, _, b := ends(p)
				return !b.HasRange || b.MayHaveNaN || key.NullsFirst && !b.NoNulls || compare(best, c.worst) <= 0
			}
		}
	}
	return func(piece) bool { return true }
}
