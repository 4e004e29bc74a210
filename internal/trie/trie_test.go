package trie

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAgreesWithAMapAndLeavesOldCopiesAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var now Map[int, int]
	want := map[int]int{}
	for range 50 {
		old, oldWant := now, maps.Clone(want)
		for range random.IntN(300) {
			if key := random.IntN(2000); random.IntN(3) == 0 {
				now = now.Without(key)
				delete(want, key)
			} else {
				want[key] = 1 + random.IntN(3)
				now = now.With(key, want[key])
			}
		}
		var changed []int
		for key := range 2000 {
			if got, _ := now.Get(key); got != want[key] {
				t.Fatalf("key %d has %d, want %d", key, got, want[key])
			}
			if want[key] != oldWant[key] {
				changed = append(changed, key)
			}
		}
		if !maps.Equal(maps.Collect(old.All()), oldWant) || !maps.Equal(maps.Collect(now.All()), want) {
			t.Fatal("the entries differ")
		}
		if got := slices.Sorted(slices.Values(Changed(old, now))); !slices.Equal(got, changed) {
			t.Fatalf("changed %v, want %v", got, changed)
		}
	}
}
