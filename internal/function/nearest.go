package function

import (
	"strings"

	"github.com/stagecut/stagecut/internal/column/vector"
)

// maxEdits is the most by which a misspelling differs from the name that was meant.
const maxEdits = 3

// Nearest returns the first of the names that are fewest edits away from a misspelled one,
// if it is near enough to suggest. Case does not count.
func Nearest(misspelled string, names []string) (nearest string, found bool) {
	misspelled = strings.ToLower(misspelled)
	limit := min(maxEdits, (len(misspelled)+1)/3)
	for _, name := range names {
		if max(len(name)-len(misspelled), len(misspelled)-len(name)) > limit {
			continue
		}
		if distance := editDistance(misspelled, strings.ToLower(name)); distance <= limit {
			nearest, found, limit = name, true, distance-1
		}
	}
	return nearest, found
}

// editDistance counts insertions, deletions, replacements and swaps of neighbours.
func editDistance(a, b string) int {
	older, previous, current := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range current {
		current[j] = j
	}
	for i := range len(a) {
		older, previous, current = previous, current, older
		current[0] = i + 1
		for j := range len(b) {
			current[j+1] = min(previous[j+1]+1, current[j]+1, previous[j]+vector.Count(a[i] != b[j]))
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				current[j+1] = min(current[j+1], older[j-1]+1)
			}
		}
	}
	return current[len(b)]
}
