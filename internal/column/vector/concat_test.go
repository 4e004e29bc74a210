package vector_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/vectortest"
)

func TestConcatKeepsValuesInAnyOrderOfSteps(t *testing.T) {
	joined := 0
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 2))
		column, parts := vectortest.NewColumn(r), make([]*vector.Vector, 1+r.IntN(5))
		var want []string
		for i := range parts {
			// The lengths put the parts' NULLs on and off the bounds of the bitmap's words.
			parts[i] = column.Vector(r, vectortest.Pick(r, 1, 63, 64, 65, 128, 1+r.IntN(300)))
			if r.IntN(8) > 0 {
				parts[i] = parts[i].Flat(vector.New(column.Type))
			}
			want = append(want, allKeys(parts[i])...)
		}
		isRefused := slices.ContainsFunc(parts, func(part *vector.Vector) bool {
			return part.Dict != nil || part.Layout() != parts[0].Layout() || part.Layout() >= types.Lists
		})
		concat := vector.NewConcat(parts)
		if (concat == nil) != isRefused {
			t.Fatalf("seed %d: parts of %s are refused: %v", seed, column.Type, !isRefused)
		} else if isRefused {
			continue
		}
		for _, step := range r.Perm(len(parts) + 1) {
			if step == len(parts) {
				concat.CopyNulls()
			} else {
				concat.CopyValues(step)
			}
		}
		if joined++; !slices.Equal(allKeys(concat.Vector), want) {
			t.Fatalf("seed %d: values of %s changed", seed, column.Type)
		}
	}
	if joined < 200 {
		t.Errorf("only %d cases were joined", joined)
	}
}
