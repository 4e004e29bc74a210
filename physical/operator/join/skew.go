package join

import (
	"slices"

	"github.com/stagecut/stagecut/logical"
)

// Share is a task's part in a partition whose one side is divided among several, although the other side's rows are
// kept without a match. None of those tasks can tell which rows these are, so one more task does only that.
type Share struct {
	// NoPairs leaves out the matches, and NoPadding, by Side, the rows without one.
	NoPairs   bool
	NoPadding [2]bool
}

// Splittable reports whether a side of one partition may be divided among tasks.
func (j *Join) Splittable(side Side) bool {
	return j.Divisible(side) || j.Kind == logical.FullJoin || j.Kind == logical.LeftJoin
}

// Split returns the shares of the tasks of a partition whose one side is divided into parts. A further task, if there
// is one, reads all of both sides.
func (j *Join) Split(divided Side, parts int) []Share {
	if parts == 1 || j.Divisible(divided) {
		return make([]Share, parts)
	}
	part, rest := Share{}, Share{NoPairs: true}
	part.NoPadding[divided.Other()], rest.NoPadding[divided] = true, true
	return append(slices.Repeat([]Share{part}, parts), rest)
}
