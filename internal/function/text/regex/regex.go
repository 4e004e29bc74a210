// Package regex matches PostgreSQL's regular expressions. Without a back reference it finds a match in linear
// time, with one table look-up for most characters and no allocation. It is an engine part, not supported API.
//
// A pattern is parsed here, and Go's regexp/syntax compiles it to a program, through which a simulation follows a list
// of threads. In an automaton each list that occurs becomes a state, and each step from it is remembered. Groups are
// found afterwards, by following the thread that matched back to its start. Where that might give other groups than
// PostgreSQL's rules do, and for lookaround and back references, a dissector takes the match apart.
package regex

import (
	"regexp/syntax"
	"strings"

	"github.com/stagecut/stagecut/internal/function"
)

// simulatedBytes take about as long to simulate as an alphabet takes to make. Many patterns read no more.
const simulatedBytes = 1024

// Larger patterns are left to the simulation, and their groups to the dissector.
const (
	maxInstructions = 2000
	maxGroups       = 31
)

// compilingWork is what a meter counts for one instruction.
const compilingWork = 1 << 10

// Matcher is a compiled pattern. It serves one goroutine.
type Matcher struct {
	pattern *pattern
	meter   *function.Meter
	// required occurs in every match.
	required       string
	tester, finder automaton
	// fallback has no program unless the pattern is regular.
	fallback  simulation
	dissector *dissector
	text      string
	// traced are the first of the bounds, which threads find.
	bounds, traced []int
	// untilAutomata, while positive, is how many more bytes the simulation is to read.
	untilAutomata int
}

// Compile reads a pattern. Of the matches that begin first it prefers the longest, or the shortest if its first
// quantifier is lazy. The meter counts all its work.
func Compile(source string, options Options, meter *function.Meter) (*Matcher, error) {
	p, err := parse(source, options)
	if err != nil {
		return nil, err
	}
	meter.Spend(compilingWork * p.root.size)
	m := &Matcher{pattern: p, meter: meter, bounds: make([]int, 2+2*len(p.groups)), required: p.root.requiredText()}
	if !p.isRegular() {
		return m, nil
	}
	withGroups := m.Groups() <= maxGroups && p.root.size <= maxInstructions &&
		outlines{}.threadsFindGroups(p.root, starts{})
	if m.traced = m.bounds[:2]; withGroups {
		m.traced = m.bounds
	}
	program := programOf(p.root.tree(rendering{withGroups: withGroups}))
	m.fallback = simulation{
		program: program, anchored: program.StartCond()&syntax.EmptyBeginText != 0,
		shortest: p.root.traits&shorter != 0, meter: meter,
	}
	// An anchored pattern mostly fails sooner than a search would.
	if m.fallback.anchored {
		m.required = ""
	}
	if len(program.Inst) <= maxInstructions {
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
	m.finder.traces, m.finder.shortest = true, s.shortest
}

func (m *Matcher) dissecting(s string) *dissector {
	if m.dissector == nil {
		m.dissector = newDissector(m.pattern, m.bounds, m.meter)
	}
	m.dissector.load(s)
	return m.dissector
}

// Groups counts the pattern's capturing groups.
func (m *Matcher) Groups() int { return len(m.bounds)/2 - 1 }

// Matches reports whether s contains a match.
func (m *Matcher) Matches(s string) bool {
	if m.required != "" && !strings.Contains(s, m.required) {
		return false
	}
	if m.fallback.program == nil {
		return m.dissecting(s).search(0, false)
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
// those of its groups, which are -1 if unused. They are nil without a match, and valid until the next call.
func (m *Matcher) Find(s string, offset int) []int {
	if m.required != "" && !strings.Contains(s[offset:], m.required) {
		return nil
	}
	if m.text = s; m.fallback.program == nil {
		m.dissecting(s)
	}
	return m.FindNext(offset)
}

// FindNext is Find in the text of the last call, which must have found a match.
func (m *Matcher) FindNext(offset int) []int {
	var found bool
	if m.fallback.program == nil {
		found = m.dissector.search(offset, true)
	} else if found = m.trace(offset); found && len(m.traced) < len(m.bounds) {
		m.dissecting(m.text).share(m.bounds[0], m.bounds[1])
	}
	if !found {
		return nil
	}
	return m.bounds
}

func (m *Matcher) trace(offset int) bool {
	if m.untilAutomata > 0 {
		m.prepare(len(m.text))
	}
	found, isKnown := m.finder.run(m.text, offset)
	if !isKnown {
		return m.fallback.run(m.text, offset, m.traced)
	}
	if found {
		m.finder.retrace(m.traced)
	}
	return found
}
