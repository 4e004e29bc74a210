package regex

import (
	"regexp/syntax"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/function"
)

// simulation follows every thread through the program, one character after another. It remembers
// nothing, so it serves where an automaton would be too large.
type simulation struct {
	program            *syntax.Prog
	anchored, shortest bool
	meter              *function.Meter

	// threads are in order of preference.
	threads, moved threadList
	// visited has, for each instruction, the last step that reached it.
	visited []int
	step    int

	at      int
	char    rune
	context syntax.EmptyOp
	matched bool
	best    []int
}

// threadList has an instruction for each thread, and then the bounds that it has set.
type threadList []int

// run reports whether a match begins in s at an offset or later, and writes its bounds. If there
// is no room for those, any match will do.
func (r *simulation) run(s string, at int, bounds []int) bool {
	if r.visited == nil {
		r.visited = make([]int, len(r.program.Inst))
	}
	r.threads, r.best, r.matched = r.threads[:0], bounds, false
	behind := lastChar(s[:at])
	for r.at = at; ; {
		if !r.matched && (r.at == 0 || !r.anchored) {
			r.begin()
		}
		var size int
		r.char, size = firstChar(s[r.at:])
		r.context = contextOf(neighbourOf(behind), neighbourOf(r.char))
		r.advance()
		if size == 0 || r.matched && len(bounds) == 0 || len(r.threads) == 0 && (r.matched || r.anchored) {
			return r.matched
		}
		behind, r.at = r.char, r.at+size
	}
}

// endOfString stands for the character before or after a text.
const endOfString = -1

func firstChar(s string) (char rune, size int) {
	if s == "" {
		return endOfString, 0
	}
	return utf8.DecodeRuneInString(s)
}

func lastChar(s string) rune {
	if s == "" {
		return endOfString
	}
	char, _ := utf8.DecodeLastRuneInString(s)
	return char
}

// begin adds a thread that starts here.
func (r *simulation) begin() {
	r.threads = append(r.threads, r.program.Start)
	for i := range r.best {
		if i == 0 {
			r.threads = append(r.threads, r.at)
		} else {
			r.threads = append(r.threads, -1)
		}
	}
}

// advance moves all threads over the character.
func (r *simulation) advance() {
	r.step++
	r.moved = r.moved[:0]
	for rest, width := r.threads, 1+len(r.best); len(rest) > 0; rest = rest[width:] {
		bounds := rest[1:width]
		if r.matched && len(bounds) > 0 && bounds[0] > r.best[0] || !r.follow(uint32(rest[0]), bounds) {
			break
		}
	}
	r.threads, r.moved = r.moved, r.threads
}

// follow takes every way from an instruction to the character, the preferred ones first. It
// reports whether the ways after those still matter.
func (r *simulation) follow(pc uint32, bounds []int) bool {
	if r.visited[pc] == r.step {
		return true
	}
	r.visited[pc] = r.step
	r.meter.Spend(1 + len(bounds))
	switch inst := &r.program.Inst[pc]; inst.Op {
	case syntax.InstFail:
	case syntax.InstAlt, syntax.InstAltMatch:
		return r.follow(inst.Out, bounds) && r.follow(inst.Arg, bounds)
	case syntax.InstNop:
		return r.follow(inst.Out, bounds)
	case syntax.InstEmptyWidth:
		return syntax.EmptyOp(inst.Arg)&^r.context != 0 || r.follow(inst.Out, bounds)
	case syntax.InstCapture:
		if len(bounds) == 0 {
			return r.follow(inst.Out, bounds)
		}
		before := bounds[inst.Arg]
		bounds[inst.Arg] = r.at
		goesOn := r.follow(inst.Out, bounds)
		bounds[inst.Arg] = before
		return goesOn
	case syntax.InstMatch:
		if r.matched = true; copy(r.best, bounds) > 0 {
			r.best[1] = r.at
		}
		if r.shortest && len(bounds) > 0 {
			// Only the threads that began earlier can still do better.
			for width := 1 + len(bounds); len(r.moved) > 0 && r.moved[len(r.moved)-width+1] == bounds[0]; {
				r.moved = r.moved[:len(r.moved)-width]
			}
		}
		return !r.shortest
	default:
		if r.char != endOfString && inst.MatchRune(r.char) {
			r.moved = append(append(r.moved, int(inst.Out)), bounds...)
		}
	}
	return true
}
