package text

import (
	"unsafe"

	"github.com/stagecut/stagecut/internal/column/simd"
	"github.com/stagecut/stagecut/internal/column/vector"
)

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
			at := simd.Index(run[start(row):], needle)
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
