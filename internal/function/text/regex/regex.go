// Package regex matches regular expressions in linear time, with one table look-up for most
// characters and no allocation. It is an engine part, not supported API.
//
// Go's regexp/syntax compiles a pattern to a program, through which a simulation follows a list of
// threads. In an automaton each list that occurs becomes a state, and each step from it is
// remembered. Groups are found afterwards, by following the thread that matched back to its start.
package regex

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/function"
)

// simulatedBytes take about as long to simulate as an alphabet takes to make. Many patterns read no more.
const simulatedBytes = 1024

// Larger patterns are left to the simulation.
const (
	maxInstructions = 2000
	maxGroups       = 31
)

// Matcher is a compiled pattern. It serves one goroutine.
type Matcher struct {
	// required occurs in every match.
	required       string
	tester, finder automaton
	fallback       simulation
	bounds         []int
	// untilAutomata, while positive, is how many more bytes the simulation is to read.
	untilAutomata int
}

// Compile reads a pattern as [Parse] does. Of the matches that begin first it prefers the longest,
// unless the pattern has a lazy quantifier: then the first that fits. The meter counts all its work.
func Compile(pattern string, meter *function.Meter) (*Matcher, error) {
	tree, err := Parse(pattern)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	addWordAssertions(program)
	anchored, longest := program.StartCond()&syntax.EmptyBeginText != 0, !contains(tree, isLazy)
	m := &Matcher{
		bounds:   make([]int, 2+2*tree.MaxCap()),
		fallback: simulation{program: program, anchored: anchored, longest: longest, meter: meter},
	}
	// An anchored pattern mostly fails sooner than a search would.
	if !anchored {
		m.required = requiredText(tree)
	}
	const compilingWork = 1 << 10
	meter.Spend(compilingWork * len(program.Inst))
	if len(program.Inst) <= maxInstructions && m.Groups() <= maxGroups {
		m.untilAutomata = simulatedBytes
	}
	return m, nil
}

// prepare counts a text, and starts the automata once they are likely to pay.
func (m *Matcher) prepare(bytes int) {
	if m.untilAutomata -= bytes + 1; m.untilAutomata > 0 {
		return
	}
	s := &m.fallback
	letters := newAlphabet(s.program, s.meter)
	m.tester = automaton{program: s.program, alphabet: letters, anchored: s.anchored, meter: s.meter}
	m.finder = m.tester
	m.finder.traces, m.finder.longest = true, s.longest
}

func contains(tree *syntax.Regexp, is func(*syntax.Regexp) bool) bool {
	return is(tree) || slices.ContainsFunc(tree.Sub, func(sub *syntax.Regexp) bool { return contains(sub, is) })
}

func isLazy(node *syntax.Regexp) bool { return node.Flags&syntax.NonGreedy != 0 }

// requiredText returns the longest literal that no match can do without.
func requiredText(tree *syntax.Regexp) (longest string) {
	switch tree.Op {
	case syntax.OpLiteral:
		if text := string(tree.Rune); tree.Flags&syntax.FoldCase == 0 &&
			!strings.Contains(text, string(utf8.RuneError)) {
			return text
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range tree.Sub {
			if text := requiredText(sub); len(text) > len(longest) {
				longest = text
			}
		}
	default:
	}
	return longest
}

// Groups counts the pattern's capturing groups.
func (m *Matcher) Groups() int { return len(m.bounds)/2 - 1 }

// Matches reports whether s contains a match.
func (m *Matcher) Matches(s string) bool {
	if m.required != "" && !strings.Contains(s, m.required) {
		return false
	}
	if m.untilAutomata > 0 {
		m.prepare(len(s))
	}
	if found, isKnown := m.tester.run(s, 0); isKnown {
		return found
	}
	return m.fallback.run(s, 0, nil)
}

// Find returns the bounds of the first match that begins at an offset or later, and then
// those of its groups, which are -1 if unused. They are nil without a match, and valid until the next Find.
func (m *Matcher) Find(s string, offset int) []int {
	if m.required != "" && !strings.Contains(s[offset:], m.required) {
		return nil
	}
	if m.untilAutomata > 0 {
		m.prepare(len(s))
	}
	found, isKnown := m.finder.run(s, offset)
	if !isKnown {
		found = m.fallback.run(s, offset, m.bounds)
	} else if found {
		m.finder.retrace(m.bounds)
	}
	if !found {
		return nil
	}
	return m.bounds
}
