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

// addWordAssertions replaces the instructions that would match those code points.
func addWordAssertions(program *syntax.Prog) {
	for i, inst := range program.Inst {
		if len(inst.Rune) != 1 {
			continue
		}
		if op := sideAssertions[inst.Rune[0]]; op != 0 {
			program.Inst[i] = syntax.Inst{Op: syntax.InstEmptyWidth, Arg: uint32(op), Out: inst.Out}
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
