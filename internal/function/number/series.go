package number

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func seriesForms() []function.Form {
	complete := func(f *function.Generator) {
		if f.Results[0].Kind == types.Numeric {
			// The values are made of the start and the step, so the stop's scale does not show.
			f.Results[0].Scale = f.Args[0].Scale
			if len(f.Args) > 2 {
				f.Results[0].Scale = max(f.Args[0].Scale, f.Args[2].Scale)
			}
		}
		f.New = func(*function.Env) function.Cursor {
			if f.Results[0].Kind == types.Numeric {
				return new(numericSeries)
			}
			return new(series)
		}
	}
	var list []function.Form
	for _, name := range []string{"int4", "int8", "numeric"} {
		pair := name + ", " + name
		list = append(list, function.Generating(pair+" -> "+name, complete),
			function.Generating(pair+", "+name+" -> "+name, complete))
	}
	return list
}

type series struct{ Progression }

func (s *series) Start(args []*vector.Vector, row int) (int64, error) {
	if function.AnyNull(args, row) {
		return 0, nil
	}
	values := [3]types.Int128{2: types.Widen(1)}
	for i, arg := range args {
		values[i] = arg.Numeric(row)
	}
	return s.Begin(values[0], values[1], values[2])
}

type numericSeries struct{ start, step types.Number }

func (s *numericSeries) Start(args []*vector.Vector, row int) (int64, error) {
	if function.AnyNull(args, row) {
		return 0, nil
	}
	values := [3]types.Number{2: unit}
	for i, arg := range args {
		if values[i] = arg.Number(row); !values[i].IsFinite() {
			return 0, sqlerr.New(sqlerr.InvalidParameterValue, "%s cannot be NaN or infinity",
				[...]string{"start value", "stop value", "step size"}[i])
		}
	}
	if s.start, s.step = values[0], values[2]; s.step.IsZero() {
		return 0, errZeroStep
	}
	steps, err := values[1].Sub(s.start).QuoAt(s.step, 0, types.Downward)
	count, _ := steps.Floor(0)
	if !count.Fits(types.NarrowPrecision) {
		count = types.Pow10(types.NarrowPrecision).Mul(types.Widen(int64(count.Sign())))
	}
	return max(int64(count.Lo)+1, 0), err
}

func (s *numericSeries) Append(out []*vector.Vector, first int64, n int) error {
	v, next := out[0], s.start
	if first > 0 {
		next = next.Add(s.step.Mul(types.WholeNumber(first)))
	}
	v.Extend(n)
	for row := v.Len - n; row < v.Len; row++ {
		v.SetNumber(row, next)
		next.Accumulate(&s.step)
	}
	return nil
}

var errZeroStep = sqlerr.New(sqlerr.InvalidParameterValue, "step size cannot equal zero")

// Progression is the part of a [function.Cursor] that yields evenly spaced values, from any row on.
type Progression struct{ start, last, step types.Int128 }

// Begin starts the values from start to stop, and returns how many there are.
func (p *Progression) Begin(start, stop, step types.Int128) (int64, error) {
	if step.IsZero() {
		return 0, errZeroStep
	}
	if start.Compare(stop) == step.Sign() {
		return 0, nil
	}
	distance := stop.Sub(start)
	steps, rest := distance.QuoRem(step)
	if !steps.Fits(types.NarrowPrecision) || !distance.Fits(types.MaxPrecision) {
		// No query reads that far, but one with a LIMIT may begin to.
		steps = types.Pow10(types.NarrowPrecision)
		if !step.Fits(types.NarrowPrecision) {
			return 0, types.OutOfRange(types.Decimal(0, 0))
		}
	}
	p.start, p.last, p.step = start, stop.Sub(rest), step
	return int64(steps.Lo) + 1, nil
}

// Append adds n values to out, from row first on.
func (p *Progression) Append(out []*vector.Vector, first int64, n int) error {
	v, at := out[0], out[0].Len
	v.Extend(n)
	next := p.start.Add(p.step.Mul(types.Widen(first)))
	if v.Layout() == types.Ints && p.start.IsNarrow() && p.last.IsNarrow() {
		x, step, results := int64(next.Lo), int64(p.step.Lo), v.Ints()[at:]
		for row := range results {
			results[row] = x
			x += step
		}
		return nil
	}
	for row := at; row < v.Len; row++ {
		v.SetNumeric(row, next)
		next = next.Add(p.step)
	}
	return nil
}
