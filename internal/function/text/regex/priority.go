package regex

import (
	"slices"
	"unicode/utf8"
)

// Threads find the groups of a match in the same pass as the match: of the ways through the pattern they take the one
// whose earliest choice is the preferred one. PostgreSQL instead gives each part in turn as much, or as little, as it
// can have. This file finds the patterns for which that is sure to be the same, as it is for most.

// starts is a set of characters with a bit for each of ASCII. All others share that of NUL.
type starts [2]uint64

func (s starts) or(other starts) starts { return starts{s[0] | other[0], s[1] | other[1]} }

func (s starts) meets(other starts) bool { return s[0]&other[0]|s[1]&other[1] != 0 }

// outline is what the matches of a node have in common.
type outline struct {
	first      starts
	mayBeEmpty bool
	// length counts characters, unless it varies.
	length int
}

const varies = -1

// outlines remembers those of a pattern's nodes.
type outlines map[*node]outline

func (known outlines) of(n *node) outline {
	o, isKnown := known[n]
	if isKnown {
		return o
	}
	switch n.op {
	case chars:
		o = outline{first: startsOf(n.chars), length: 1}
	case capture:
		o = known.of(n.body)
	case repeat:
		o = known.of(n.body)
		if o.mayBeEmpty = o.mayBeEmpty || n.least == 0; n.least != n.most || o.length == varies {
			o.length = varies
		} else {
			o.length *= n.least
		}
	case sequence:
		o = known.ofSequence(n.parts)
	case choice:
		o = known.ofChoice(n.parts)
	default:
		o.mayBeEmpty = true
	}
	known[n] = o
	return o
}

func startsOf(set charSet) (s starts) {
	for pair := range slices.Chunk(set, 2) {
		for char := pair[0]; char <= min(pair[1], utf8.RuneSelf-1); char++ {
			s[char/64] |= 1 << (char % 64)
		}
		if pair[1] >= utf8.RuneSelf {
			s[0] |= 1
			break
		}
	}
	return s
}

func (known outlines) ofSequence(parts []*node) outline {
	o := outline{mayBeEmpty: true}
	for _, part := range parts {
		next := known.of(part)
		if o.mayBeEmpty {
			o.first, o.mayBeEmpty = o.first.or(next.first), next.mayBeEmpty
		}
		if o.length == varies || next.length == varies {
			o.length = varies
		} else {
			o.length += next.length
		}
	}
	return o
}

func (known outlines) ofChoice(branches []*node) outline {
	o := known.of(branches[0])
	for _, branch := range branches[1:] {
		next := known.of(branch)
		if o.first, o.mayBeEmpty = o.first.or(next.first), o.mayBeEmpty || next.mayBeEmpty; o.length != next.length {
			o.length = varies
		}
	}
	return o
}

// before returns the characters that can come first in n and what follows it.
func (known outlines) before(n *node, follow starts) starts {
	o := known.of(n)
	if o.mayBeEmpty {
		return o.first.or(follow)
	}
	return o.first
}

// follows returns what can come after each part of a sequence.
func (known outlines) follows(parts []*node, follow starts) []starts {
	after := make([]starts, len(parts))
	for i, part := range slices.Backward(parts) {
		after[i], follow = follow, known.before(part, follow)
	}
	return after
}

// isSettled reports whether n can end in only one place, given where it and the whole match begin and where that ends.
func (known outlines) isSettled(n *node, follow starts) bool {
	switch {
	case known.of(n).length != varies:
		return true
	case n.op == capture:
		return known.isSettled(n.body, follow)
	case n.op == repeat:
		return known.hasSettledSteps(n, follow) && (n.least == n.most || !known.of(n.body).first.meets(follow))
	case n.op == sequence:
		return known.firstUnsettled(n.parts, known.follows(n.parts, follow)) == len(n.parts)
	}
	var taken starts
	for _, branch := range n.parts {
		first := known.before(branch, follow)
		if first.meets(taken) || !known.isSettled(branch, follow) {
			return false
		}
		taken = taken.or(first)
	}
	return true
}

func (known outlines) firstUnsettled(parts []*node, after []starts) (i int) {
	for i < len(parts) && known.isSettled(parts[i], after[i]) {
		i++
	}
	return i
}

func (known outlines) hasSettledSteps(n *node, follow starts) bool {
	body := known.of(n.body)
	if n.most != 1 {
		follow = follow.or(body.first)
	}
	return !body.mayBeEmpty && known.isSettled(n.body, follow)
}

// endsInOrder reports whether the more preferred ways through n are the longer ones or, if wanted, the shorter ones.
func (known outlines) endsInOrder(n *node, follow starts, wantsShorter bool) bool {
	switch {
	case known.isSettled(n, follow):
		return true
	case n.op == capture, n.op == repeat && n.least == 1 && n.most == 1:
		return known.endsInOrder(n.body, follow, wantsShorter)
	case n.op == repeat:
		return (n.wish == shorter) == wantsShorter && (known.hasSettledSteps(n, follow) ||
			n.most == 1 && known.endsInOrder(n.body, follow, wantsShorter))
	case n.op == sequence:
		after := known.follows(n.parts, follow)
		i := known.firstUnsettled(n.parts, after)
		return known.ofSequence(n.parts[i+1:]).length != varies && known.endsInOrder(n.parts[i], after[i], wantsShorter)
	}
	return false
}

// threadsFindGroups reports whether the preferred way through n, from one place to another, sets PostgreSQL's groups.
func (known outlines) threadsFindGroups(n *node, follow starts) bool {
	switch {
	case !n.hasGroups():
		return true
	case n.op == capture, n.op == repeat && n.most == 1 && (n.least == 1 || !known.of(n.body).mayBeEmpty):
		return known.threadsFindGroups(n.body, follow)
	case n.op == repeat:
		// A group further inside might be left over from an earlier step.
		return n.body.op == capture && !n.body.body.hasGroups() && known.hasSettledSteps(n, follow)
	case n.op == choice:
		matches := func(branch *node) bool { return !known.threadsFindGroups(branch, follow) }
		return !slices.ContainsFunc(n.parts, matches)
	}
	matters := false
	for i, part := range slices.Backward(n.parts) {
		matters = matters || part.hasGroups()
		if matters && i < len(n.parts)-1 && !known.endsInOrder(part, follow, part.traits&shorter != 0) ||
			!known.threadsFindGroups(part, follow) {
			return false
		}
		follow = known.before(part, follow)
	}
	return true
}
