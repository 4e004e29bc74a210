package regex

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// places is a set of offsets from base on.
type places struct {
	base int
	bits []uint64
}

func (p places) add(at int) { p.bits[uint(at-p.base)/64] |= 1 << (uint(at-p.base) % 64) }

func (p places) has(at int) bool { return p.bits[uint(at-p.base)/64]>>(uint(at-p.base)%64)&1 != 0 }

// maxTabledLookarounds is the most for whose outcomes a scanner's table has cells.
const maxTabledLookarounds = 3

// scanner is a deterministic automaton, built as texts need it, that tells where the matches of one node end. One
// that reads backwards tells where they begin.
type scanner struct {
	*dissector
	program    *syntax.Prog
	isBackward bool
	// lookarounds are the numbers of those that the program asks about.
	lookarounds []int
	// A state has a cell for each class, with and without a new thread, and for each outcome of the lookarounds. The
	// cell holds twice the next state, plus one if a match ends before the character.
	width  int
	table  []int32
	states []scanState
	known  map[string]int32

	visited        []bool
	pending, moved []uint32
	key            []byte
}

// scanState is where threads stand between two characters. Those without a thread are numbered by their neighbour.
type scanState struct {
	threads []uint32
	behind  neighbour
}

func (d *dissector) scannerOf(n *node, isBackward bool) *scanner {
	slot := &n.scanners[0]
	if isBackward {
		slot = &n.scanners[1]
	}
	if *slot == nil {
		s := &scanner{
			dissector: d, program: programOf(n.tree(rendering{isReversed: isBackward})), isBackward: isBackward,
		}
		d.instructions += len(s.program.Inst)
		limit(d.instructions, maxScannerInstructions, "parts at all its levels")
		d.meter.Spend(compilingWork * len(s.program.Inst))
		for _, inst := range s.program.Inst {
			if number, found := lookaroundOf(&inst); found {
				s.lookarounds = append(s.lookarounds, number)
			}
		}
		slices.Sort(s.lookarounds)
		s.lookarounds, s.visited = slices.Compact(s.lookarounds), make([]bool, len(s.program.Inst))
		s.width = 2 * len(d.alphabet.examples) << min(len(s.lookarounds), maxTabledLookarounds)
		*slot = s
	}
	return *slot
}

// scan reads from one offset to another. Threads begin at the first or, if there are seeds, at those. It calls found
// at each offset where a thread matches, for as long as that returns true.
func (s *scanner) scan(from, to int, seeds places, found func(at int) bool) {
	behind := noChar
	if class, _ := s.classBeside(from, !s.isBackward); class != endOfText {
		behind = s.alphabet.asNeighbour(s.alphabet.examples[class])
	}
	if s.table == nil {
		s.reset()
	}
	state, isSeeded := int32(behind), true
	for at := from; ; isSeeded = false {
		s.meter.Spend(1)
		if seeds.bits != nil {
			isSeeded = seeds.has(at)
		}
		class, step := s.classBeside(at, s.isBackward)
		cell := s.cell(state, class, isSeeded, at)
		if cell&1 != 0 && !found(at) || at == to {
			return
		}
		if state, at = cell>>1, at+step; state <= int32(otherChar) && seeds.bits == nil {
			return
		}
	}
}

// classBeside returns the class of the character before or after an offset, and the step that passes it.
func (s *scanner) classBeside(at int, isBefore bool) (class, step int) {
	switch {
	case !isBefore:
		return s.alphabet.classAt(s.text[at:])
	case at == 0:
		return endOfText, 0
	case s.text[at-1] < utf8.RuneSelf:
		return int(s.alphabet.ofByte[s.text[at-1]]), -1
	}
	char, size := utf8.DecodeLastRuneInString(s.text[:at])
	return s.alphabet.classOf(char), -size
}

func (s *scanner) cell(state int32, class int, isSeeded bool, at int) int32 {
	column := 2 * class
	if isSeeded {
		column++
	}
	if len(s.lookarounds) > maxTabledLookarounds {
		return s.step(s.makeRoom(state), class, isSeeded, at)
	}
	for _, number := range s.lookarounds {
		if column *= 2; s.holds(number, at) {
			column++
		}
	}
	cell := s.table[int(state)*s.width+column]
	if cell == unbuilt {
		state = s.makeRoom(state)
		cell = s.step(state, class, isSeeded, at)
		s.table[int(state)*s.width+column] = cell
	}
	return cell
}

// makeRoom forgets all other states once the pattern's scanners have too many, and returns the number of the one kept.
func (s *scanner) makeRoom(state int32) int32 {
	if s.cached <= maxCacheBytes {
		return state
	}
	kept := s.states[state]
	for _, other := range s.filled {
		other.table, other.states, other.known = nil, nil, nil
	}
	s.filled, s.cached = s.filled[:0], 0
	s.reset()
	return s.numberOf(kept.threads, kept.behind)
}

func (s *scanner) reset() {
	s.known, s.filled = map[string]int32{}, append(s.filled, s)
	for behind := range otherChar + 1 {
		s.numberOf(nil, behind)
	}
}

func (s *scanner) numberOf(threads []uint32, behind neighbour) int32 {
	s.key = append(s.key[:0], byte(behind))
	for _, pc := range threads {
		s.key = binary.LittleEndian.AppendUint32(s.key, pc)
	}
	number, exists := s.known[string(s.key)]
	if !exists {
		number = int32(len(s.states))
		s.known[string(s.key)], s.states = number, append(s.states, scanState{slices.Clone(threads), behind})
		for range s.width {
			s.table = append(s.table, unbuilt)
		}
		s.cached += 64 + 2*len(s.key) + 4*s.width
	}
	return number
}

// step computes a cell.
func (s *scanner) step(state int32, class int, isSeeded bool, at int) (cell int32) {
	s.meter.Spend(len(s.program.Inst))
	from, char := s.states[state], s.alphabet.examples[class]
	context := contextOf(from.behind, neighbourOf(char))
	if s.isBackward {
		context = contextOf(neighbourOf(char), from.behind)
	}
	if s.pending, s.moved = append(s.pending[:0], from.threads...), s.moved[:0]; isSeeded {
		s.pending = append(s.pending, uint32(s.program.Start))
	}
	clear(s.visited)
	for i := 0; i < len(s.pending); i++ { //nolint:intrange // The list grows meanwhile.
		if pc := s.pending[i]; !s.visited[pc] {
			s.visited[pc] = true
			if inst := &s.program.Inst[pc]; inst.Op == syntax.InstMatch {
				cell = 1
			} else {
				s.follow(inst, char, context, at)
			}
		}
	}
	slices.Sort(s.moved)
	return cell | s.numberOf(slices.Compact(s.moved), s.alphabet.asNeighbour(char))<<1
}

func (s *scanner) follow(inst *syntax.Inst, char rune, context syntax.EmptyOp, at int) {
	switch inst.Op {
	case syntax.InstFail:
	case syntax.InstAlt, syntax.InstAltMatch:
		s.pending = append(s.pending, inst.Out, inst.Arg)
	case syntax.InstNop:
		s.pending = append(s.pending, inst.Out)
	case syntax.InstEmptyWidth:
		if number, looks := lookaroundOf(inst); syntax.EmptyOp(inst.Arg)&^context == 0 &&
			(!looks || s.holds(number, at)) {
			s.pending = append(s.pending, inst.Out)
		}
	default:
		if char != endOfString && inst.MatchRune(char) {
			s.moved = append(s.moved, inst.Out)
		}
	}
}
