package regex

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/function"
)

// Two classes hold no character.
const (
	// undecoded is the class of a byte that is not ASCII.
	undecoded = iota
	endOfText
	firstCharClass
)

// alphabet sorts characters into classes whose members a program cannot tell apart.
type alphabet struct {
	ofByte [256]uint8
	// The characters from starts[i] up to the next start are of class ofRange[i].
	starts  []rune
	ofRange []int
	// examples has a member of each class.
	examples []rune
	// assertions are those that the program makes.
	assertions syntax.EmptyOp
}

func newAlphabet(program *syntax.Prog, meter *function.Meter) *alphabet {
	a := &alphabet{
		starts:   []rune{0, '\n', '\n' + 1},
		examples: []rune{undecoded: endOfString, endOfText: endOfString},
	}
	var tests []*syntax.Inst
	// The copies that a repetition makes share their characters.
	seen := map[*rune]bool{}
	for i := range program.Inst {
		switch inst := &program.Inst[i]; {
		case inst.Op == syntax.InstEmptyWidth:
			a.assertions |= syntax.EmptyOp(inst.Arg)
		case len(inst.Rune) > 0 && !seen[&inst.Rune[0]]:
			seen[&inst.Rune[0]], tests = true, append(tests, inst)
			a.cutAround(inst.Rune)
		}
	}
	if a.assertions&wordAssertions != 0 {
		a.cutAround(WordRanges())
	}
	slices.Sort(a.starts)
	a.starts = slices.Compact(a.starts)
	a.classify(tests, meter)
	for b := range rune(utf8.RuneSelf) {
		a.ofByte[b] = uint8(a.classOf(b))
	}
	return a
}

// cutAround takes pairs of bounds, or one character.
func (a *alphabet) cutAround(runes []rune) {
	if len(runes) == 1 {
		a.starts = append(a.starts, runes[0]+1)
	}
	for i, bound := range runes {
		a.starts = append(a.starts, bound+rune(i%2))
	}
}

func (a *alphabet) classify(tests []*syntax.Inst, meter *function.Meter) {
	classes := map[string]int{}
	var passed []byte
	for _, r := range a.starts {
		meter.Spend(len(tests))
		passed = append(passed[:0], byte(a.asNeighbour(r)))
		for _, test := range tests {
			if passed = append(passed, 0); test.MatchRune(r) {
				passed[len(passed)-1] = 1
			}
		}
		class, exists := classes[string(passed)]
		if !exists {
			class = len(a.examples)
			classes[string(passed)], a.examples = class, append(a.examples, r)
		}
		a.ofRange = append(a.ofRange, class)
	}
}

func (a *alphabet) classOf(r rune) int {
	i, isStart := slices.BinarySearch(a.starts, r)
	if !isStart {
		i--
	}
	return a.ofRange[i]
}

// classAt returns the class and the size of the character that s begins with.
func (a *alphabet) classAt(s string) (class, size int) {
	switch {
	case s == "":
		return endOfText, 0
	case s[0] < utf8.RuneSelf:
		return int(a.ofByte[s[0]]), 1
	}
	r, size := utf8.DecodeRuneInString(s)
	return a.classOf(r), size
}

// asNeighbour tells characters apart only where the program's assertions do.
func (a *alphabet) asNeighbour(r rune) neighbour {
	switch {
	case r == '\n' && a.assertions&(syntax.EmptyBeginLine|syntax.EmptyEndLine) != 0:
		return lineBreak
	case a.assertions&wordAssertions != 0 && isWordChar(r):
		return wordChar
	}
	return otherChar
}
