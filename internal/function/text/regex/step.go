package regex

import (
	"cmp"
	"encoding/binary"
	"regexp/syntax"
	"slices"
)

// state is where the threads stand between two characters.
type state struct {
	// threads are in order of preference, so those that began first come first.
	threads []thread
	behind  neighbour
	// seeks says that a new thread begins here.
	seeks bool
}

type thread struct {
	pc uint16
	// cohort numbers the places at which the threads began.
	cohort uint16
}

// newThread is the origin of a thread that has just begun.
const newThread = -1

// The bounds of the whole match, in a link's set.
const (
	matchStart = 1 << iota
	matchEnd
)

// rowOf names a state, and adds it if it is new.
func (a *automaton) rowOf(s state) int32 {
	key := []byte{0}
	if s.seeks || len(s.threads) > 0 {
		key = []byte{1, byte(s.behind)}
	}
	if s.seeks {
		key[0] = 2
	}
	for _, t := range s.threads {
		key = binary.LittleEndian.AppendUint32(key, uint32(t.pc)|uint32(t.cohort)<<16)
	}
	row, exists := a.rows[string(key)]
	if !exists {
		row = int32(len(a.table))
		a.rows[string(key)], a.states = row, append(a.states, s)
		for range a.alphabet.examples {
			a.table = append(a.table, unbuilt)
		}
		a.size += 64 + 2*len(key) + 4*len(a.alphabet.examples)
	}
	return row
}

// stepper moves threads over one character.
type stepper struct {
	*automaton
	char    rune
	context syntax.EmptyOp
	visited []bool

	edge   edge
	moved  []thread
	cohort uint16
	// earlier counts the moved threads of the cohorts before this one.
	earlier int
}

// step computes an edge.
func (a *automaton) step(row int32, class int) edge {
	from, char := a.states[int(row)/len(a.alphabet.examples)], a.alphabet.examples[class]
	a.meter.Spend(len(a.program.Inst))
	s := stepper{
		automaton: a, char: char, context: contextOf(from.behind, neighbourOf(char)),
		visited: make([]bool, len(a.program.Inst)),
	}
	for i, t := range from.threads {
		if i > 0 && t.cohort != from.threads[i-1].cohort {
			if s.edge.matches {
				break
			}
			s.startCohort()
		}
		s.follow(uint32(t.pc), link{from: i})
	}
	if from.seeks && !s.edge.matches {
		s.startCohort()
		s.follow(uint32(a.program.Start), link{from: newThread, sets: matchStart})
	}
	if !a.traces {
		// Without preferences, fewer states differ.
		slices.SortFunc(s.moved, func(a, b thread) int { return cmp.Compare(a.pc, b.pc) })
		s.moved, s.edge.links = slices.Compact(s.moved), nil
	}
	if class != endOfText {
		s.edge.next = a.rowOf(state{
			s.moved, a.alphabet.asNeighbour(char), from.seeks && !s.edge.matches && !a.anchored,
		})
	}
	return s.edge
}

// startCohort sets the threads to come apart from those so far.
func (s *stepper) startCohort() {
	if s.earlier = len(s.moved); s.traces && s.earlier > 0 {
		s.cohort = s.moved[s.earlier-1].cohort + 1
	}
}

// follow takes every way from an instruction to the character, the preferred ones first.
func (s *stepper) follow(pc uint32, way link) {
	if s.visited[pc] || s.edge.matches && (s.shortest || !s.traces) {
		return
	}
	s.visited[pc] = true
	switch inst := &s.program.Inst[pc]; inst.Op {
	case syntax.InstFail:
	case syntax.InstAlt, syntax.InstAltMatch:
		s.follow(inst.Out, way)
		s.follow(inst.Arg, way)
	case syntax.InstNop:
		s.follow(inst.Out, way)
	case syntax.InstEmptyWidth:
		if syntax.EmptyOp(inst.Arg)&^s.context == 0 {
			s.follow(inst.Out, way)
		}
	case syntax.InstCapture:
		s.follow(inst.Out, link{way.from, way.sets | 1<<inst.Arg})
	case syntax.InstMatch:
		s.edge.matches, s.edge.match = true, link{way.from, way.sets | matchEnd}
		if s.shortest {
			s.moved, s.edge.links = s.moved[:s.earlier], s.edge.links[:s.earlier]
		}
	default:
		if inst.MatchRune(s.char) {
			s.moved, s.edge.links = append(s.moved, thread{uint16(inst.Out), s.cohort}), append(s.edge.links, way)
		}
	}
}
