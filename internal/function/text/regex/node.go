package regex

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

type op uint8

const (
	chars op = iota
	assertion
	lookaround
	reference
	capture
	repeat
	sequence
	choice
)

// traits say which match a node prefers, and what it contains.
type traits uint8

const (
	// A node prefers what its first quantifier does. A choice prefers a longer match.
	longer traits = 1 << iota
	shorter
	// mixed nodes have parts of both preferences.
	mixed
	captures
	refers

	preference = longer | shorter
)

// then returns the traits of one thing that is followed by another.
func (t traits) then(next traits) traits {
	both := t | next
	if both&preference == preference {
		both = both&^preference | mixed | t&preference
	}
	return both
}

const unbounded = -1

// node is a part of a pattern.
type node struct {
	op op
	// wish is the preference of a repeat's own quantifier.
	traits, wish           traits
	looksBehind, isNegated bool
	chars                  charSet
	assertion              *syntax.Regexp
	// body is what is captured, repeated or looked for, or what the group that is referred to holds.
	body  *node
	parts []*node
	// number is a group's, or a lookaround's.
	number, least, most int
	// The groups inside are those from firstGroup up to endGroup.
	firstGroup, endGroup int
	size                 int

	// What follows is made when a match first needs it.
	scanners [2]*scanner
	unrolled *node
}

func newChars(set charSet) *node { return &node{op: chars, chars: set, size: 1} }

func newAssertion(tree *syntax.Regexp) *node { return &node{op: assertion, assertion: tree, size: 1} }

// contain adds to what n knows of its inside, given so many copies of one part.
func (n *node) contain(part *node, copies int) *node {
	if n.endGroup == 0 {
		n.firstGroup = part.firstGroup
	}
	n.traits, n.endGroup = n.traits.then(part.traits), max(n.endGroup, part.endGroup)
	n.size += copies * part.size
	limit(n.size, maxSize, "parts")
	return n
}

func newCapture(body *node, number int) *node {
	n := &node{op: capture, body: body, number: number, traits: captures, firstGroup: number, endGroup: number + 1}
	return n.contain(body, 1)
}

func newRepeat(body *node, least, most int, wish traits) *node {
	if most == 0 {
		return newSequence(nil)
	}
	n := &node{op: repeat, body: body, least: least, most: most, wish: wish, traits: wish, size: max(most, 1)}
	return n.contain(body, max(least, most, 1))
}

func newChoice(branches []*node) *node {
	if len(branches) == 1 {
		return branches[0]
	}
	return newList(choice, longer, branches)
}

func newList(op op, own traits, parts []*node) *node {
	n := &node{op: op, traits: own, parts: parts, size: 1}
	for _, part := range parts {
		n.contain(part, 1)
	}
	return n
}

// newSequence makes one part of each run of atoms that have no group and no two preferences, since PostgreSQL gives
// such a run its share of a match as a whole.
func newSequence(atoms []*node) *node {
	n := newList(sequence, 0, atoms)
	if !n.hasGroups() {
		return n
	}
	n.parts = nil
	start, run := 0, traits(0)
	endRun := func(end int) {
		if start < end {
			n.parts = append(n.parts, newList(sequence, 0, atoms[start:end]))
		}
		start, run = end+1, 0
	}
	for i, atom := range atoms {
		if run = run.then(atom.traits); run&^preference != 0 {
			endRun(i)
			n.parts = append(n.parts, atom)
		}
	}
	endRun(len(atoms))
	return n
}

// hasGroups reports whether n captures a group or refers to one.
func (n *node) hasGroups() bool { return n.traits&(captures|refers) != 0 }

// firstLookaround is the code point that stands for the first lookaround in a tree. No text contains it.
const firstLookaround = unicode.MaxRune + 1

// rendering says how a node becomes a tree of package syntax.
type rendering struct {
	withGroups, isReversed bool
	// isCopy leaves out all that looks at the surroundings, which a back reference does not repeat.
	isCopy bool
}

// tree returns what matches the same texts, or more of them if there is a back reference.
func (n *node) tree(r rendering) *syntax.Regexp {
	switch {
	case n.op == chars && len(n.chars) == 2 && n.chars[0] == n.chars[1] && utf8.ValidRune(n.chars[0]):
		return literalTree(n.chars[0])
	case n.op == chars && len(n.chars) == 0:
		return &syntax.Regexp{Op: syntax.OpNoMatch}
	case n.op == chars:
		return &syntax.Regexp{Op: syntax.OpCharClass, Rune: n.chars}
	case r.isCopy && (n.op == assertion || n.op == lookaround):
		return &syntax.Regexp{Op: syntax.OpEmptyMatch}
	case n.op == assertion:
		return n.assertion
	case n.op == lookaround:
		return literalTree(firstLookaround + rune(n.number))
	case n.op == reference:
		return n.body.tree(rendering{isReversed: r.isReversed, isCopy: true})
	case n.op == capture && r.withGroups:
		return &syntax.Regexp{Op: syntax.OpCapture, Cap: n.number, Sub: []*syntax.Regexp{n.body.tree(r)}}
	case n.op == capture:
		return n.body.tree(r)
	case n.op == repeat:
		tree := &syntax.Regexp{Op: syntax.OpRepeat, Min: n.least, Max: n.most, Sub: []*syntax.Regexp{n.body.tree(r)}}
		if n.wish == shorter {
			tree.Flags = syntax.NonGreedy
		}
		return tree
	}
	return n.listTree(r)
}

func (n *node) listTree(r rendering) *syntax.Regexp {
	tree := &syntax.Regexp{Op: syntax.OpConcat, Sub: make([]*syntax.Regexp, len(n.parts))}
	for i, part := range n.parts {
		tree.Sub[i] = part.tree(r)
	}
	if n.op == choice {
		tree.Op = syntax.OpAlternate
	} else if r.isReversed {
		slices.Reverse(tree.Sub)
	}
	return tree
}

func literalTree(char rune) *syntax.Regexp {
	return &syntax.Regexp{Op: syntax.OpLiteral, Rune: []rune{char}}
}

func programOf(tree *syntax.Regexp) *syntax.Prog {
	program, _ := syntax.Compile(tree.Simplify()) // It has no errors.
	addAssertions(program)
	return program
}

// requiredText returns the longest literal that no match can do without.
func (n *node) requiredText() (longest string) {
	if n.op == capture || n.op == repeat && n.least > 0 {
		return n.body.requiredText()
	}
	if n.op != sequence {
		return ""
	}
	var run []byte
	keep := func(text string) {
		if len(text) > len(longest) {
			longest = text
		}
	}
	for _, part := range n.parts {
		if set := part.chars; len(set) == 2 && set[0] == set[1] && set[0] != utf8.RuneError {
			run = utf8.AppendRune(run, set[0])
			continue
		}
		keep(string(run))
		keep(part.requiredText())
		run = run[:0]
	}
	keep(string(run))
	return longest
}
