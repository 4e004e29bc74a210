package regex

import (
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

// maxScannerInstructions bounds the programs of one pattern's scanners, of which each level of nesting has its own.
const maxScannerInstructions = 8 * maxSize

// dissector shares a match out among the parts of a pattern by PostgreSQL's rules: from left to right, each takes
// the most, or the least, that lets the rest match. Scanners tell in linear time where each part could begin and
// end, so that only a back reference or a counted repeat can make it go back on a choice.
type dissector struct {
	*pattern
	alphabet *alphabet
	meter    *function.Meter
	bounds   []int

	text string
	// looked has, for each lookaround, where its body matches. Starts has where the whole pattern could.
	looked             []places
	starts, everywhere places
	// words is a stack, which holds the bits of all places.
	words []uint64
	// charged is the most bytes that it has had.
	charged int

	// filled lists the scanners that have states, and cached counts the bytes of those.
	filled               []*scanner
	cached, instructions int
}

func newDissector(p *pattern, bounds []int, meter *function.Meter) *dissector {
	all := &syntax.Regexp{Op: syntax.OpAlternate, Sub: []*syntax.Regexp{p.root.tree(rendering{})}}
	for _, look := range p.lookarounds {
		all.Sub = append(all.Sub, look.body.tree(rendering{}))
	}
	return &dissector{pattern: p, alphabet: newAlphabet(programOf(all), meter), meter: meter, bounds: bounds}
}

// newPlaces returns an empty set of the offsets from begin to end, which lasts until words is cut back.
func (d *dissector) newPlaces(begin, end int) places {
	used, n := len(d.words), (end-begin)/64+1
	if d.meter.Spend(n); used+n > cap(d.words) {
		// The sets so far keep the old memory.
		size := 2 * (used + n)
		d.meter.Env.Allocator().Charge(int64(8*size - d.charged))
		d.words, d.charged = make([]uint64, used, size), 8*size
	}
	d.words = d.words[:used+n]
	clear(d.words[used:])
	return places{begin, d.words[used:]}
}

func (d *dissector) release(used int) { d.words = d.words[:used] }

// reach returns where a node's matches begin, given where they may end. Seeds without bits stand for end.
func (d *dissector) reach(n *node, begin, end int, seeds places) places {
	reached := d.newPlaces(begin, end)
	d.scannerOf(n, true).scan(end, begin, seeds, func(at int) bool {
		reached.add(at)
		return true
	})
	return reached
}

// load starts on a text.
func (d *dissector) load(text string) {
	d.text, d.looked = text, d.looked[:0]
	if d.release(0); d.isRegular() {
		return
	}
	d.everywhere = d.newPlaces(0, len(text))
	for i := range d.everywhere.bits {
		d.everywhere.bits[i] = ^uint64(0)
	}
	for _, look := range d.lookarounds {
		if !look.looksBehind {
			d.looked = append(d.looked, d.reach(look.body, 0, len(text), d.everywhere))
			continue
		}
		ends := d.newPlaces(0, len(text))
		d.scannerOf(look.body, false).scan(0, len(text), d.everywhere, func(at int) bool {
			ends.add(at)
			return true
		})
		d.looked = append(d.looked, ends)
	}
	d.starts = d.reach(d.root, 0, len(text), d.everywhere)
}

func (d *dissector) holds(lookaround, at int) bool {
	return d.looked[lookaround].has(at) != d.lookarounds[lookaround].isNegated
}

// search finds the first match, from an offset on, of a pattern that is not regular. Unless its bounds are wanted it
// may leave them unset.
func (d *dissector) search(offset int, wantsBounds bool) bool {
	for begin := offset; begin <= len(d.text); begin++ {
		if !d.starts.has(begin) || begin == len(d.text) && !d.triesEnd(offset) {
			continue
		}
		if !wantsBounds && d.root.traits&refers == 0 {
			return true
		}
		e := ending{node: d.root, begin: begin, limit: len(d.text), at: none}
		for d.nextEnd(&e) {
			if d.share(begin, e.at) {
				return true
			}
		}
	}
	return false
}

// triesEnd reports whether PostgreSQL looks for an empty match at the end of the text. With back references it goes
// from the earliest end of one possible match to that of the next, and stops if that was before the last character.
func (d *dissector) triesEnd(at int) bool {
	for d.root.traits&refers != 0 && at < len(d.text) {
		d.scannerOf(d.root, false).scan(at, len(d.text), d.everywhere, func(end int) bool {
			at = end
			return false
		})
		_, size := firstChar(d.text[at:])
		if at += size; size > 0 && at == len(d.text) {
			return false
		}
	}
	return true
}

// share sets all bounds, given those of the match.
func (d *dissector) share(begin, end int) bool {
	d.bounds[0], d.bounds[1] = begin, end
	d.unset(&node{firstGroup: 1, endGroup: len(d.bounds) / 2})
	return d.dissect(d.root, begin, end)
}

func (d *dissector) unset(n *node) {
	d.meter.Spend(1 + n.endGroup - n.firstGroup)
	for i := 2 * n.firstGroup; i < 2*n.endGroup; i++ {
		d.bounds[i] = none
	}
}

const none = -1

// ending goes through the ends of a node's matches from one offset, the preferred ones first.
type ending struct {
	node         *node
	begin, limit int
	// allowed, if it has bits, is where what follows can begin.
	allowed places
	at      int
}

func (d *dissector) nextEnd(e *ending) bool {
	wantsShorter, last, limit := e.node.traits&shorter != 0, e.at, e.limit
	if !wantsShorter && last != none {
		limit = last
	}
	e.at = none
	d.scannerOf(e.node, false).scan(e.begin, limit, places{}, func(at int) bool {
		if at == last || wantsShorter && at < last || e.allowed.bits != nil && !e.allowed.has(at) {
			return true
		}
		e.at = at
		return !wantsShorter
	})
	return e.at != none
}

func (d *dissector) spans(n *node, begin, end int) (matches bool) {
	d.scannerOf(n, false).scan(begin, end, places{}, func(at int) bool {
		matches = at == end
		return true
	})
	return matches
}

// dissect sets the groups in a node whose scanner matches from begin to end. It fails, and sets none, if a back
// reference does not match after all.
func (d *dissector) dissect(n *node, begin, end int) bool {
	switch {
	case !n.hasGroups():
		return true
	case n.op == reference:
		return d.repeats(n.number, 1, 1, d.text[begin:end])
	case n.op == capture:
		if !d.dissect(n.body, begin, end) {
			return false
		}
		d.bounds[2*n.number], d.bounds[2*n.number+1] = begin, end
		return true
	case n.op == repeat:
		return d.dissectRepeat(n, begin, end)
	case n.op == sequence:
		return d.dissectSequence(n.parts, begin, end)
	}
	for _, branch := range n.parts {
		if d.spans(branch, begin, end) && d.dissect(branch, begin, end) {
			return true
		}
	}
	return false
}

func (d *dissector) dissectSequence(parts []*node, begin, end int) bool {
	defer d.release(len(d.words))
	var space [8]places
	rests := vector.Resize(space[:0], len(parts))
	for i := len(parts) - 1; i > 0; i-- {
		rests[i-1] = d.reach(parts[i], begin, end, rests[i])
	}
	return d.dissectParts(parts, rests, begin, end)
}

// dissectParts has, for each part, where the rest can begin.
func (d *dissector) dissectParts(parts []*node, rests []places, begin, end int) bool {
	if len(parts) == 1 {
		return d.dissect(parts[0], begin, end)
	}
	for e := (ending{parts[0], begin, end, rests[0], none}); d.nextEnd(&e); d.unset(parts[0]) {
		if d.dissect(parts[0], begin, e.at) && d.dissectParts(parts[1:], rests[1:], e.at, end) {
			return true
		}
	}
	return false
}

func (d *dissector) dissectRepeat(n *node, begin, end int) bool {
	switch {
	case n.body.op == reference:
		return d.repeats(n.body.number, n.least, n.most, d.text[begin:end])
	case n.least == 1 && n.most == 1:
		return d.dissect(n.body, begin, end)
	case n.least > 0 && n.traits&refers == 0:
		// Only the last step shows, so all before it are one part.
		if n.unrolled == nil {
			n.unrolled = &node{op: repeat, body: n.body, least: n.least - 1, most: max(n.most-1, unbounded)}
			n.unrolled.traits = n.traits & preference
		}
		return d.dissectSequence([]*node{n.unrolled, n.body}, begin, end)
	case begin < end:
		return d.dissectSteps(n, begin, end)
	case n.least == 0 && n.body.traits&shorter != 0:
		return true
	}
	// One empty step sets the groups, and so is better than none. PostgreSQL takes no second.
	return n.least < 2 && d.spans(n.body, begin, end) && d.dissect(n.body, begin, end) || n.least == 0
}

// dissectSteps cuts a text that is not empty into matches of a repeat's body, each as the body prefers.
func (d *dissector) dissectSteps(n *node, begin, end int) bool {
	defer d.release(len(d.words))
	if n.unrolled == nil {
		n.unrolled = &node{op: repeat, body: n.body, most: unbounded}
	}
	e := ending{n.body, begin, end, d.reach(n.unrolled, begin, end, places{}), none}
	// cuts has where the steps before e begin. What failed once after so many steps need not be tried again.
	var space [16]int
	var failed map[[2]int]bool
	for cuts := space[:0]; ; {
		count := len(cuts) + 1
		if !d.nextEnd(&e) {
			if d.unset(n); count == 1 {
				return false
			}
			if failed == nil {
				failed = map[[2]int]bool{}
			}
			failed[[2]int{n.telling(count - 1), e.begin}] = true
			e.begin, e.at, cuts = cuts[count-2], e.begin, cuts[:count-2]
			continue
		}
		isLast := e.at == end && count >= n.least
		if !isLast && (failed[[2]int{n.telling(count), e.at}] || !d.mayGoOn(n, count, e.begin, e.at, end)) {
			continue
		}
		if d.unset(n); (isLast || n.traits&refers != 0) && !d.dissect(n.body, e.begin, e.at) {
			continue
		}
		if isLast {
			return true
		}
		cuts, e.begin, e.at = append(cuts, e.begin), e.at, none
	}
}

// telling returns as much of a count of steps as matters to a repeat.
func (n *node) telling(count int) int {
	if n.most == unbounded {
		return min(count, n.least)
	}
	return count
}

// mayGoOn reports whether another step may follow one from begin to cut. A step is empty only if too few characters
// are left for the steps that must come.
func (d *dissector) mayGoOn(n *node, count, begin, cut, end int) bool {
	if begin == cut {
		left := d.text[cut:min(end, cut+utf8.UTFMax*(maxCount+1))]
		return count < n.least && n.least-count >= utf8.RuneCountInString(left)
	}
	return cut < end && count != n.most
}

// repeats reports whether a text is so many copies of a group.
func (d *dissector) repeats(group, least, most int, text string) bool {
	begin, end := d.bounds[2*group], d.bounds[2*group+1]
	if begin == end {
		return begin != none && text == ""
	}
	count := 0
	for ; text != ""; count++ {
		var found bool
		d.meter.Spend(end - begin)
		if text, found = d.cutCopy(text, d.text[begin:end]); !found {
			return false
		}
	}
	return count >= least && (most == unbounded || count <= most)
}

func (d *dissector) cutCopy(text, original string) (rest string, found bool) {
	if !d.AnyCase {
		return strings.CutPrefix(text, original)
	}
	for _, wanted := range original {
		char, size := firstChar(text)
		if unicode.ToLower(char) != unicode.ToLower(wanted) {
			return "", false
		}
		text = text[size:]
	}
	return text, true
}
