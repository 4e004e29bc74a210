package regex

import (
	"math/bits"
	"regexp/syntax"
	"slices"

	"github.com/stagecut/stagecut/internal/function"
)

const (
	// maxCacheBytes is about the most that an automaton's states and edges take.
	maxCacheBytes = 1 << 20
	// minBytesPerEdge is how much text must pass for each edge built, or building does not pay.
	minBytesPerEdge = 16
	// maxTrail bounds the memory of one search.
	maxTrail = 1 << 18
)

// automaton is a deterministic automaton that is built as texts need it.
type automaton struct {
	// program is nil once the automaton has given up for good.
	program  *syntax.Prog
	alphabet *alphabet
	anchored bool
	meter    *function.Meter
	// traces is set to find where a match lies, and not only whether there is one.
	traces, shortest bool

	cache
	// trail lists the edges that a run took, and its first matched end with the best match.
	trail   []footprint
	matched int
}

// cache is all that is dropped when it grows too large.
type cache struct {
	// table has a row for each state and a cell for each class. A state is named by its row's offset.
	// A cell holds the next state if that is all there is to know, or else the complement of an edge's number.
	table  []int32
	states []state
	rows   map[string]int32
	starts [len(neighbourExamples)]int32
	edges  []edge

	size, built, scanned int
}

const (
	// dead is the state without threads that starts none.
	dead = 0
	// unbuilt is the cell of an edge that has not been needed.
	unbuilt = ^0
)

// edge is a step from a state over one character.
type edge struct {
	next int32
	// skipsRest says that no further character makes a difference.
	skipsRest bool
	matches   bool
	// match leads to the match that ends before the character, and links to each thread of next.
	match link
	links []link
}

// link says which thread of the state before led to a thread, and which bounds it set on the way.
type link struct {
	from int
	sets uint64
}

type footprint struct{ edge, offset int }

// run reports whether a match begins in s at an offset or later, unless it gives up.
func (a *automaton) run(s string, at int) (found, isKnown bool) {
	if a.program == nil {
		return false, false
	}
	row := a.start(s[:at])
	a.trail, a.matched = a.trail[:0], 0
	for from := at; ; {
		row, at = glide(a.table, &a.alphabet.ofByte, row, s, at)
		class, size := a.alphabet.classAt(s[at:])
		a.meter.Spend(at - from)
		a.scanned, from = a.scanned+at-from, at
		cell := a.table[int(row)+class]
		if cell >= 0 {
			row, at = cell, at+size
			continue
		}
		if cell == unbuilt {
			if !a.extend(row, class) {
				return false, false
			}
			continue
		}
		e := &a.edges[^cell]
		if a.traces {
			if a.trail = append(a.trail, footprint{int(^cell), at}); e.matches {
				a.matched = len(a.trail)
			}
		} else if e.matches {
			return true, true
		}
		if e.next == dead || len(a.trail) == maxTrail {
			return a.matched > 0, e.next == dead
		}
		if row, at = e.next, at+size; e.skipsRest {
			at = len(s)
		}
	}
}

// glide moves on for as long as there is nothing to do but change state.
//
//go:noinline
func glide(table []int32, classes *[256]uint8, row int32, s string, at int) (int32, int) {
	for ; uint(at) < uint(len(s)); at++ {
		next := table[uint32(row)+uint32(classes[s[at]])]
		if next < 0 {
			break
		}
		row = next
	}
	return row, at
}

// retrace writes the bounds of the match that run found. Going backwards, the first setting of each counts.
func (a *automaton) retrace(bounds []int) {
	for i := range bounds {
		bounds[i] = -1
	}
	var known uint64
	var step link
	for i, mark := range slices.Backward(a.trail[:a.matched]) {
		if e := &a.edges[mark.edge]; i == a.matched-1 {
			step = e.match
		} else {
			step = e.links[step.from]
		}
		for fresh := step.sets &^ known; fresh != 0; fresh &= fresh - 1 {
			bounds[bits.TrailingZeros64(fresh)] = mark.offset
		}
		if known |= step.sets; step.from == newThread {
			return
		}
	}
}

// start returns the state in which to begin after some text.
func (a *automaton) start(before string) int32 {
	behind := noChar
	if before != "" {
		behind = a.alphabet.asNeighbour(lastChar(before))
	}
	if a.table == nil {
		a.rows, a.edges = map[string]int32{}, make([]edge, 1)
		a.rowOf(state{})
	}
	if a.starts[behind] == dead {
		a.starts[behind] = a.rowOf(state{behind: behind, seeks: true})
	}
	return a.starts[behind]
}

// extend fills a cell. If there is no room it empties the cache instead, and reports false.
func (a *automaton) extend(row int32, class int) bool {
	if a.size > maxCacheBytes {
		if a.scanned < minBytesPerEdge*a.built {
			a.program = nil
		}
		a.cache = cache{}
		return false
	}
	e := a.step(row, class)
	e.skipsRest = a.isSink(row, e)
	cell := e.next
	if e.next == dead || e.matches || e.skipsRest || !e.keepsThreads() {
		cell, a.edges = ^int32(len(a.edges)), append(a.edges, e)
		a.size += 64 + 16*len(e.links)
	}
	a.table[int(row)+class] = cell
	a.built++
	return true
}

// keepsThreads reports whether retracing can pass over the edge.
func (e *edge) keepsThreads() bool {
	for i, l := range e.links {
		if l != (link{from: i}) {
			return false
		}
	}
	return true
}

// maxSinkClasses bounds the steps that are taken only to recognize a sink.
const maxSinkClasses = 64

// isSink reports whether every character leaves a state as it is, as under a final `.*`, and
// none ends a match that the end of the text would not. E is one of its edges.
func (a *automaton) isSink(row int32, e edge) bool {
	classes := len(a.alphabet.examples)
	if e.next != row || classes > maxSinkClasses {
		return false
	}
	endMatches := a.step(row, endOfText).matches
	for class := firstCharClass; class < classes; class++ {
		if e = a.step(row, class); e.next != row || !e.keepsThreads() || e.matches && !endMatches {
			return false
		}
	}
	return true
}
