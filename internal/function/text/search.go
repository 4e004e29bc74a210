package text

import (
	"math/bits"
	"strings"
	"unsafe"

	"github.com/stagecut/stagecut/internal/vector"
)

// longNeedle is the length past which checking each candidate could cost more than strings.Index.
const longNeedle = 32

// index is strings.Index, faster on words: it looks for the needle's first, middle and last bytes
// at eight places at once.
func index(s, needle string) int {
	last := len(needle) - 1
	end := len(s) - last - 8
	if last < 1 || end < 0 || len(needle) > longNeedle {
		return strings.Index(s, needle)
	}
	for i := 0; ; i += 8 {
		var hits uint64
		for i, hits = candidates(s, needle, min(i, end), end); hits != 0; hits &= hits - 1 {
			if at := i + bits.TrailingZeros64(hits)/8; s[at:at+len(needle)] == needle {
				return at
			}
		}
		if i == end {
			return -1
		}
	}
}

// candidates finds the first word from offset i to end in which the needle may begin, and sets the
// high bit of those bytes. With no call in it, its loop stays in registers.
func candidates(s, needle string, i, end int) (offset int, hits uint64) {
	middle, last := len(needle)/2, len(needle)-1
	firsts, middles, lasts := uint64(needle[0])*lowBits, uint64(needle[middle])*lowBits, uint64(needle[last])*lowBits
	for ; ; i += 8 {
		at := min(i, end)
		differ := (wordAt(s, at) ^ firsts) | (wordAt(s, at+middle) ^ middles) | (wordAt(s, at+last) ^ lasts)
		if hits = (differ - lowBits) &^ differ & highBits; hits != 0 || i >= end {
			return at, hits
		}
	}
}

// maxGap is the most bytes between two strings that it is cheaper to search than to skip.
const maxGap = 32

// markContaining sets each result to whether its row contains a needle that is not empty.
// Strings from a file lie one after another, and one search through many of them is faster than
// a search in each, whose end the processor cannot predict.
func markContaining(results []bool, v *vector.Vector, needle string) {
	clear(results)
	for views := v.Views(); len(views) > 0; {
		n, size := adjacent(views)
		run := unsafe.String(unsafe.SliceData(v.Deref(&views[0])), size)
		start := func(row int) int { return int(views[row].Tail>>32 - views[0].Tail>>32) }
		for row := 0; row < n; row++ {
			at := index(run[start(row):], needle)
			if at < 0 {
				break
			}
			for at += start(row); row+1 < n && start(row+1) <= at; {
				row++
			}
			results[row] = at+len(needle) <= start(row)+views[row].Len()
		}
		views, results = views[n:], results[n:]
	}
}

// adjacent returns how many of the first views, one at least, follow each other in one buffer, and
// how many bytes they span.
func adjacent(views []vector.View) (n, size int) {
	first := views[0]
	size = first.Len()
	for n = 1; n < len(views) && first.Len() > vector.InlineBytes; n++ {
		next := views[n]
		gap := int(next.Tail>>32-first.Tail>>32) - size
		if next.Len() <= vector.InlineBytes || uint32(next.Tail) != uint32(first.Tail) || uint(gap) > maxGap {
			break
		}
		size += gap + next.Len()
	}
	return n, size
}
