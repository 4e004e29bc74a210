package hashtable_test

import (
	"math"
	"strconv"
	"testing"

	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// sketchOf counts the numbers from one to another, each twice, as integers or as text.
func sketchOf(kind types.Kind, from, to int) *hashtable.Sketch {
	values, sketch := vector.New(types.Of(kind)), new(hashtable.Sketch)
	for i := 2 * from; i < 2*to; i++ {
		values.AppendValue(types.Value{Int: int64(i / 2 * 1000), Bytes: "customer number " + strconv.Itoa(i/2)})
	}
	sketch.Add(values, vector.Sequence(values.Len))
	return sketch
}

func TestSketchIsWithinThreeStandardErrors(t *testing.T) {
	for _, kind := range []types.Kind{types.Int8, types.Text} {
		for _, n := range []int{0, 1, 10, 500, 2500, 10_000, 100_000} {
			if got := sketchOf(kind, 0, n).Distinct(); math.Abs(got-float64(n)) > 0.1*float64(n) {
				t.Errorf("%d values of %s are taken for %.1f", n, types.Of(kind), got)
			}
		}
	}
}

func TestMergedSketchesAreThatOfTheUnion(t *testing.T) {
	merged := sketchOf(types.Int8, 0, 6000)
	if merged.Merge(sketchOf(types.Int8, 4000, 9000)); *merged != *sketchOf(types.Int8, 0, 9000) {
		t.Errorf("the merged sketch differs, and counts %.0f", merged.Distinct())
	}
}

func TestSketchAsText(t *testing.T) {
	want, got := sketchOf(types.Text, 0, 3000), new(hashtable.Sketch)
	text, err := want.MarshalText()
	if err != nil || got.UnmarshalText(text) != nil || *got != *want {
		t.Fatalf("the sketch does not come back: %v", err)
	}
	for _, damaged := range []string{"", string(text[:400]), "AAAA" + string(text), "!" + string(text[1:])} {
		if got.UnmarshalText([]byte(damaged)) == nil {
			t.Errorf("%.20q, of %d bytes, is accepted", damaged, len(damaged))
		}
	}
}
