package number

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

// scaledLoop fills a vector in the Numbers layout, and reports whether it could.
type scaledLoop func(out []vector.View, xs, ys []types.Narrow) bool

// overNarrows returns a kernel that tries a loop before the general one.
func overNarrows(loop scaledLoop, general function.Maker) function.Maker {
	return func(env *function.Env) function.Kernel {
		var xs, ys []types.Narrow
		slow := general(env)
		return func(out *vector.Vector, args []*vector.Vector) error {
			var xsFit, ysFit bool
			xs, xsFit = args[0].Narrows(xs)
			ys, ysFit = args[1].Narrows(ys)
			if out.ResetNumbers(out.Len); xsFit && ysFit && loop(out.Views(), xs, ys) {
				out.TryFixedPoint()
				return nil
			}
			out.Reset(out.Len)
			return slow(out, args)
		}
	}
}

func addNarrows(sign int64) scaledLoop {
	return func(out []vector.View, xs, ys []types.Narrow) bool {
		for row := range out {
			x, y, form, isAligned := xs[row].Align(ys[row])
			if sign < 0 {
				y = y.Neg()
			}
			x = x.Add(y)
			head, fits := types.ShortHead(x, form)
			if out[row] = vector.ShortView(head, x.Lo); !isAligned || !fits {
				return false
			}
		}
		return true
	}
}

func multiplyNarrows(out []vector.View, xs, ys []types.Narrow) bool {
	for row := range out {
		x, form, hasForm := xs[row].Times(ys[row])
		head, fits := types.ShortHead(x, form)
		if out[row] = vector.ShortView(head, x.Lo); !hasForm || !fits {
			return false
		}
	}
	return true
}

// overShorts returns a kernel for products in which one factor is a little over 64 bits, as averages and quotients are.
func overShorts(general function.Maker) function.Maker {
	return func(env *function.Env) function.Kernel {
		var narrows []types.Narrow
		slow := general(env)
		return func(out *vector.Vector, args []*vector.Vector) error {
			for i, long := range args {
				var fit bool
				if long.Layout() != types.Numbers {
					continue
				}
				narrows, fit = args[1-i].Narrows(narrows)
				if out.ResetNumbers(out.Len); fit && multiplyShorts(out.Views(), long, narrows) {
					out.TryFixedPoint()
					return nil
				}
			}
			out.Reset(out.Len)
			return slow(out, args)
		}
	}
}

func multiplyShorts(out []vector.View, long *vector.Vector, ys []types.Narrow) bool {
	for row, view := range long.Views()[:len(out)] {
		x, form, isExact := ys[row].TimesShort(uint32(view.Head>>32), view.Tail)
		head, fits := types.ShortHead(x, form)
		out[row] = vector.ShortView(head, x.Lo)
		if (!isExact || !fits || view.Len() != types.ShortNumberBytes) && !long.IsNull(row) {
			return false
		}
	}
	return true
}

func divideNarrows(out []vector.View, xs, ys []types.Narrow) bool {
	for row := range out {
		quotient, ok := types.QuoNarrow(xs[row].Digits, xs[row].Scale(), ys[row].Digits, ys[row].Scale())
		head, tail, fits := quotient.Short()
		if out[row] = vector.ShortView(head, tail); !ok || !fits {
			return false
		}
	}
	return true
}
