package cast

import (
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

// betweenNested completes a cast in which one type is nested, and the other is nested or JSON.
func betweenNested(f *function.Scalar, context function.Context) {
	switch from, to := f.Args[0], f.Result; {
	case from.Kind != to.Kind || function.ChangesDepth(from, to):
		f.New, f.Infallible = throughJSON(from, to), to.Kind == types.JSON
	case from.Kind == types.Struct:
		fieldwise(f, context)
	default:
		element, _ := Find(from.Element(), to.Element(), context)
		f.New, f.Infallible = elementwise(element), element.Infallible
	}
}

func throughJSON(from, to types.Type) function.Maker {
	return function.PerTask(func(env *function.Env) function.Maker {
		var text []byte
		return function.BuildRows(func(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
			if to.Kind == types.JSON {
				return env.AppendJSON(dst, from, args[0].Borrow(row)), nil
			}
			text = env.AppendJSON(text[:0], from, args[0].Borrow(row))
			if to.Kind == types.JSONB {
				return types.AppendJSONB(dst, types.Borrow(text))
			}
			value, err := types.FromJSON(to, strings.TrimSpace(types.Borrow(text)), env.Locale)
			if err == nil && value.Null {
				err = function.ErrNull
			}
			return append(dst, value.Bytes...), err
		})
	})
}

// part casts a list's elements or one field.
type part struct {
	kernel               function.Kernel
	present              []int32
	gathered, flat       *vector.Vector
	converted, scattered *vector.Vector
}

func newPart(f *function.Scalar, env *function.Env) *part {
	v := vector.NewBatchIn(env.Allocator(), []types.Type{f.Args[0], f.Args[0], f.Result, f.Result}).Columns
	return &part{kernel: f.New(env), gathered: v[0], flat: v[1], converted: v[2], scattered: v[3]}
}

// convert returns the cast of some rows of v.
func (p *part) convert(v *vector.Vector, rows []int32) (*vector.Vector, error) {
	p.present = p.present[:0]
	for _, row := range rows {
		if !v.IsNull(int(row)) {
			p.present = append(p.present, row)
		}
	}
	if p.converted.Reset(len(p.present)); len(p.present) > 0 {
		p.gathered.Gather(v, p.present)
		if err := p.kernel(p.converted, []*vector.Vector{p.gathered.Flat(p.flat)}); err != nil {
			return nil, err
		}
	}
	if len(p.present) == len(rows) {
		return p.converted, nil
	}
	p.present = p.present[:0]
	for i, row := range rows {
		if !v.IsNull(int(row)) {
			p.present = append(p.present, int32(i))
		}
	}
	p.scattered.Fill(types.Null, len(rows))
	p.scattered.Scatter(p.converted, p.present)
	return p.scattered, nil
}

// elementwise runs a cast over all the elements of a batch of lists at once.
func elementwise(element *function.Scalar) function.Maker {
	return func(env *function.Env) function.Kernel {
		p, meter := newPart(element, env), function.Meter{Env: env}
		var rows []int32
		return func(out *vector.Vector, args []*vector.Vector) error {
			rows = rows[:0]
			ranges := out.Ranges()
			for row, r := range args[0].Ranges() {
				if function.RepeatsRow(args[0], row) {
					ranges[row] = ranges[row-1]
					continue
				}
				meter.Spend(args[0].Weight(row))
				ranges[row], rows = vector.Range{First: int32(len(rows)), Len: r.Len, Shape: r.Shape}, r.Rows(rows)
			}
			converted, err := p.convert(args[0].Elements(), rows)
			out.Share(converted)
			return err
		}
	}
}

func fieldwise(f *function.Scalar, context function.Context) {
	from, to := f.Args[0], f.Result
	sources, casts := function.FieldSources(from, to), make([]*function.Scalar, len(to.Fields()))
	f.Infallible = true
	for i, source := range sources {
		if source >= 0 {
			field := from.Fields()[source].Type
			casts[i], _ = Find(field, to.Fields()[i].Type, function.FieldContext(from, field, context))
			f.Infallible = f.Infallible && casts[i].Infallible
		}
	}
	f.New = func(env *function.Env) function.Kernel {
		parts, fields := make([]*part, len(casts)), make([]*vector.Vector, len(casts))
		for i, cast := range casts {
			if fields[i] = vector.New(to.Fields()[i].Type); cast != nil {
				parts[i] = newPart(cast, env)
			}
		}
		return func(out *vector.Vector, args []*vector.Vector) (err error) {
			for i, p := range parts {
				if p == nil {
					fields[i].Fill(types.Null, out.Len)
				} else if fields[i], err = p.convert(args[0].Children()[sources[i]],
					vector.Sequence(out.Len)); err != nil {
					return err
				}
			}
			out.Share(fields...)
			return nil
		}
	}
}
