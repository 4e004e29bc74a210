package number

import (
	"math/bits"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

// Integers and narrow numerics share the loops of this file. A loop computes with wrapping
// int64 arithmetic and ORs its operands together, which bounds their magnitudes without a
// branch. Only a batch whose bound allows an overflow is computed again, exactly.

// narrowLoop fills results, and returns n such that each is below 2^n in magnitude, had it not wrapped.
type narrowLoop func(results []int64, a, b *vector.Vector) (width int)

// optimistic tries a narrow loop before an exact kernel, whose results are of a kind.
func optimistic(kind types.Kind, loop narrowLoop, exact function.Maker) function.Maker {
	return func(env *function.Env) function.Kernel {
		redo := exact(env)
		return func(out *vector.Vector, args []*vector.Vector) error {
			a, b := args[0], args[1]
			if out.Len > 0 && a.Layout() == types.Ints && b.Layout() == types.Ints &&
				loop(out.Ints(), a, b) < kind.Bits() {
				return nil
			}
			return redo(out, args)
		}
	}
}

// widthOf returns the bits in the magnitude of x.
func widthOf(x int64) int { return bits.Len64(uint64(max(x, -x))) }

// widthOfAll bounds the magnitudes of xs, given their union of bits, which is enough if none is negative.
func widthOfAll(xs []int64, union int64) int {
	if union >= 0 {
		return bits.Len64(uint64(union))
	}
	union = 0
	for _, x := range xs {
		union |= x ^ x>>63
	}
	// The complement of a negative number is one short of its magnitude.
	return bits.Len64(uint64(union) + 1)
}

// linear is the loop for a*factorA + b*factorB: a sum or a difference, with the scales aligned.
func linear(factorA, factorB int64) narrowLoop {
	extraA, extraB := scalingWidth(factorA), scalingWidth(factorB)
	return func(results []int64, a, b *vector.Vector) int {
		xs, ys := a.Ints(), b.Ints()
		var widthA, widthB int
		switch {
		case a.Const:
			widthA, widthB = widthOf(xs[0]), affine(results, ys, factorB, xs[0]*factorA)
		case b.Const:
			widthA, widthB = affine(results, xs, factorA, ys[0]*factorB), widthOf(ys[0])
		default:
			widthA, widthB = weightedSum(results, xs, ys, factorA, factorB)
		}
		return max(widthA+extraA, widthB+extraB) + 1
	}
}

// scalingWidth returns the most bits that multiplying by a factor adds.
func scalingWidth(factor int64) int { return widthOf(max(factor, -factor) - 1) }

func product(results []int64, a, b *vector.Vector) int {
	if a.Const {
		a, b = b, a
	}
	xs, ys := a.Ints(), b.Ints()
	if b.Const {
		return affine(results, xs, ys[0], 0) + widthOf(ys[0])
	}
	results, ys = results[:len(xs)], ys[:len(xs)]
	var unionX, unionY int64
	for row, x := range xs {
		y := ys[row]
		results[row] = x * y
		unionX |= x
		unionY |= y
	}
	return widthOfAll(xs, unionX) + widthOfAll(ys, unionY)
}

// affine computes x*factor + offset, and returns the width of xs.
func affine(results, xs []int64, factor, offset int64) int {
	results = results[:len(xs)]
	var union int64
	for row, x := range xs {
		results[row] = x*factor + offset
		union |= x
	}
	return widthOfAll(xs, union)
}

func weightedSum(results, xs, ys []int64, factorX, factorY int64) (widthX, widthY int) {
	results, ys = results[:len(xs)], ys[:len(xs)]
	var unionX, unionY int64
	for row, x := range xs {
		y := ys[row]
		results[row] = x*factorX + y*factorY
		unionX |= x
		unionY |= y
	}
	return widthOfAll(xs, unionX), widthOfAll(ys, unionY)
}
