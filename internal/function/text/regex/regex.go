// Package regex gives the answers of Go's regexp with one table look-up for most
// characters, and no allocation. It is an engine part, not supported API.
//
// The standard matcher follows a list of threads through the pattern's program. Here
// each list that occurs becomes a state, and each step from it is remembered. Groups
// are found afterwards, by following the thread that matched back to its start.
package regex

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// Larger patterns are left to the standard matcher.
const (
	maxInstructions = 2000
	maxGroups       = 31
)

// Matcher is a compiled pattern. It serves one goroutine.
type Matcher struct {
	// required occurs in every match.
	required       string
	tester, finder automaton
	bounds         []int

	standard *regexp.Regexp
	// resumed matches any character and then the pattern, as its first group.
	resumed *regexp.Regexp
}

// Compile reads a pattern in Go's syntax. Of the matches that begin first it prefers
// the longest, unless the pattern has a lazy quantifier: then the first that fits.
func Compile(pattern string) (*Matcher, error) {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	m, longest := &Matcher{bounds: make([]int, 2+2*tree.MaxCap())}, !contains(tree, isLazy)
	if m.standard, err = compileStandard(pattern, longest); err == nil && contains(tree, looksBehind) {
		m.resumed, err = compileStandard("(?s:.)("+tree.String()+")", longest)
	}
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil || len(program.Inst) > maxInstructions || m.Groups() > maxGroups {
		return m, err
	}
	m.tester = automaton{program: program, alphabet: newAlphabet(program), anchored: program.StartCond()&syntax.EmptyBeginText != 0}
	m.finder = m.tester
	m.finder.traces, m.finder.longest = true, longest
	// An anchored pattern mostly fails sooner than a search would.
	if !m.tester.anchored {
		m.required = requiredText(tree)
	}
	return m, nil
}

func compileStandard(pattern string, longest bool) (*regexp.Regexp, error) {
	compiled, err := regexp.Compile(pattern)
	if err == nil && longest {
		compiled.Longest()
	}
	return compiled, err
}

func contains(tree *syntax.Regexp, is func(*syntax.Regexp) bool) bool {
	return is(tree) || slices.ContainsFunc(tree.Sub, func(sub *syntax.Regexp) bool { return contains(sub, is) })
}

func isLazy(node *syntax.Regexp) bool { return node.Flags&syntax.NonGreedy != 0 }

func looksBehind(node *syntax.Regexp) bool {
	return slices.Contains([]syntax.Op{syntax.OpBeginLine, syntax.OpBeginText, syntax.OpWordBoundary, syntax.OpNoWordBoundary}, node.Op)
}

// requiredText returns the longest literal that no match can do without.
func requiredText(tree *syntax.Regexp) (longest string) {
	switch tree.Op {
	case syntax.OpLiteral:
		if text := string(tree.Rune); tree.Flags&syntax.FoldCase == 0 && !strings.Contains(text, string(utf8.RuneError)) {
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
	if found, isKnown := m.tester.run(s, 0); isKnown {
		return found
	}
	return m.standard.MatchString(s)
}

// Find returns the bounds of the first match that begins at an offset or later, and then
// those of its groups, which are -1 if unused. They are nil without a match, and valid until the next Find.
func (m *Matcher) Find(s string, offset int) []int {
	if m.required != "" && !strings.Contains(s[offset:], m.required) {
		return nil
	}
	switch found, isKnown := m.finder.run(s, offset); {
	case !isKnown:
		return m.findStandard(s, offset)
	case !found:
		return nil
	}
	m.finder.retrace(m.bounds)
	return m.bounds
}

// findStandard gives a pattern that looks behind one character more, since Go searches only from a string's start.
func (m *Matcher) findStandard(s string, offset int) []int {
	var match []int
	if offset == 0 || m.resumed == nil {
		match = m.standard.FindStringSubmatchIndex(s[offset:])
	} else {
		_, size := utf8.DecodeLastRuneInString(s[:offset])
		offset -= size
		if match = m.resumed.FindStringSubmatchIndex(s[offset:]); match != nil {
			match = match[2:]
		}
	}
	for i, bound := range match {
		if bound >= 0 {
			match[i] += offset
		}
	}
	return match
}
