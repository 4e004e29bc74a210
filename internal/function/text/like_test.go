package text

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/column/simd"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

func randomText(random *rand.Rand, longest int, pieces ...string) string {
	var s strings.Builder
	for range random.IntN(longest + 1) {
		s.WriteString(pieces[random.IntN(len(pieces))])
	}
	return s.String()
}

func TestLikeAgreesWithRegularExpressions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	texts := vector.New(types.Of(types.Text))
	for range 400 {
		texts.AppendValue(types.Value{Bytes: randomText(random, 8<<random.IntN(4), "a", "b", "ab", "ä", "%")})
	}
	// Leaving rows out puts gaps between the strings.
	all, rows := texts, slices.DeleteFunc(slices.Clone(vector.Sequence(texts.Len)), func(int32) bool {
		return random.IntN(4) == 0
	})
	texts = vector.New(all.Type)
	texts.Gather(all, rows)
	translation, results := strings.NewReplacer(`\%`, "%", "%", ".*", "_", "."), make([]bool, texts.Len)
	var compiled likePattern
	for range 3000 {
		pattern := randomText(random, 7, "a", "b", "ä", "%", "%", "_", `\%`)
		if err := compiled.compile(pattern); err != nil {
			t.Fatal(err)
		}
		compiled.matchAll(results, texts)
		reference := regexp.MustCompile("^" + translation.Replace(pattern) + "$")
		for row, got := range results {
			if got != reference.MatchString(texts.Text(row)) {
				t.Fatalf("%q LIKE %q gave %t", texts.Text(row), pattern, got)
			}
		}
	}
}

func TestWordLoopsAgreeWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20000 {
		pieces := []string{"a", "`", "z", "{", "A", "@", "Z", "[", "ä", "東"}[:2+random.IntN(9)]
		s, needle, n := randomText(random, 40, pieces...), randomText(random, 4, pieces...), random.IntN(30)
		upper, _ := appendUpper(nil, s)
		lower, _ := appendLower(nil, s)
		runes := []rune(s)
		if simd.Index(s, needle) != strings.Index(s, needle) || countChars(s) != int64(utf8.RuneCountInString(s)) ||
			string(upper) != strings.ToUpper(s) || string(lower) != strings.ToLower(s) ||
			left(s, int64(n)) != string(runes[:min(n, len(runes))]) {
			t.Fatalf("a difference for %q, %q and %d", s, needle, n)
		}
	}
}
