package regex

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// Go's syntax cannot ask on which side of a boundary the word lies. In a parsed pattern these two
// code points, which no text contains, stand for that.
const (
	WordFollows  = 0xD800
	WordPrecedes = 0xD801
)

// Their assertions take the two bits that [syntax.EmptyOp] leaves free.
const (
	wordFollows  = syntax.EmptyNoWordBoundary << 1
	wordPrecedes = syntax.EmptyNoWordBoundary << 2

	wordAssertions = syntax.EmptyWordBoundary | syntax.EmptyNoWordBoundary | wordFollows | wordPrecedes
)

var (
	textStart, textEnd = &syntax.Regexp{Op: syntax.OpBeginText}, &syntax.Regexp{Op: syntax.OpEndText}
	lineStart, lineEnd = &syntax.Regexp{Op: syntax.OpBeginLine}, &syntax.Regexp{Op: syntax.OpEndLine}
	wordStart, wordEnd = boundaryWhere(WordFollows), boundaryWhere(WordPrecedes)
)

func boundaryWhere(side rune) *syntax.Regexp {
	return &syntax.Regexp{Op: syntax.OpConcat, Sub: []*syntax.Regexp{{Op: syntax.OpWordBoundary}, literalTree(side)}}
}

// An instruction has the number of a lookaround, counted from 1, above the bits of [syntax.EmptyOp].
const lookaroundShift = 8

func lookaroundOf(inst *syntax.Inst) (number int, found bool) {
	number = int(inst.Arg>>lookaroundShift) - 1
	return number, inst.Op == syntax.InstEmptyWidth && number >= 0
}

// addAssertions replaces the instructions that would match those code points, or the ones of lookarounds.
func addAssertions(program *syntax.Prog) {
	for i, inst := range program.Inst {
		if len(inst.Rune) != 1 {
			continue
		}
		arg := uint32(sideAssertions[inst.Rune[0]])
		if inst.Rune[0] >= firstLookaround {
			arg = uint32(inst.Rune[0]-firstLookaround+1) << lookaroundShift
		}
		if arg != 0 {
			program.Inst[i] = syntax.Inst{Op: syntax.InstEmptyWidth, Arg: arg, Out: inst.Out}
		}
	}
}

var sideAssertions = map[rune]syntax.EmptyOp{WordFollows: wordFollows, WordPrecedes: wordPrecedes}

// neighbour is as much of a character as assertions see.
type neighbour uint8

const (
	noChar neighbour = iota
	lineBreak
	wordChar
	otherChar
)

var neighbourExamples = [...]rune{noChar: endOfString, lineBreak: '\n', wordChar: 'a', otherChar: ' '}

func neighbourOf(r rune) neighbour {
	switch {
	case r == endOfString:
		return noChar
	case r == '\n':
		return lineBreak
	case isWordChar(r):
		return wordChar
	}
	return otherChar
}

func isWordChar(r rune) bool {
	if r < utf8.RuneSelf {
		return syntax.IsWordChar(r)
	}
	i, isBound := slices.BinarySearch(WordRanges(), r)
	return isBound || i%2 == 1
}

// contextOf returns the assertions that hold between two characters.
func contextOf(behind, ahead neighbour) syntax.EmptyOp {
	context := syntax.EmptyOpContext(neighbourExamples[behind], neighbourExamples[ahead])
	if ahead == wordChar {
		context |= wordFollows
	}
	if behind == wordChar {
		context |= wordPrecedes
	}
	return context
}
