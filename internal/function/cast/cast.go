// Package cast converts values from one type to another, with PostgreSQL's rounding and
// errors. It is an engine part, not supported API.
package cast

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

// Find returns the cast that gives exactly type to, if the context allows it.
func Find(from, to types.Type, context function.Context) (*function.Scalar, bool) {
	if !function.CanCoerce(from, to, context) {
		return nil, false
	}
	f := &function.Scalar{Name: "cast", Notation: function.CastNotation, Args: []types.Type{from}, Result: to}
	if to.IsReg() || to.Element().IsReg() {
		f.Traits = function.AboutServer
	}
	truncate := context == function.Explicit
	if to.Length > 0 && !truncate {
		// It refuses a long string, so it is another function than the cast that cuts one.
		f.Name = "assign"
	}
	switch {
	case from == to, from.Kind == types.JSONB && to.Kind == types.JSON:
		cheap(f, true, function.Stateless(share))
	case from.Kind == types.Array && to.Kind == types.Array:
		element, _ := Find(from.Element(), to.Element(), context)
		f.New, f.Infallible = elementwise(element), element.Infallible
	case from.Kind == types.Int4 && to.Kind == types.QuotedChar:
		f.New = function.Build1(charOfCode)
	case from.Kind == types.QuotedChar && to.Kind == types.Int4:
		f.New = function.Map1(codeOfChar)
	case to.IsString():
		toString(f, truncate)
	case to.IsReg(), from.IsOID(), from.IsInteger() && to.Kind == types.OID:
		betweenOIDs(f)
	case from.Kind == types.Unknown, from.IsString(), from.Kind == types.JSON:
		f.New = fromString(to)
	case from.Kind == types.JSONB:
		f.New = fromJSONB(to)
	case from.Kind == types.Bool:
		cheap(f, true, function.Map1(func(b bool) int64 { return int64(vector.Count(b)) }))
	case to.Kind == types.Bool:
		cheap(f, true, function.Map1(func(x int64) bool { return x != 0 }))
	case from.IsNumber():
		betweenNumbers(f)
	case to.Rounded > 0:
		toCoarseTime(f)
	case from.Kind == to.Kind:
		cheap(f, true, function.Stateless(share))
	default:
		betweenTimes(f)
	}
	return f, true
}

// Target returns the type that CAST to a written type gives: to bare
// numeric, an exact source keeps its scale.
func Target(from, written types.Type) types.Type {
	switch {
	case from.Kind == types.Array && written.Kind == types.Array && !written.Vector:
		return types.ArrayOf(Target(from.Element(), written.Element()))
	case written == types.BareNumeric() && (from.IsInteger() || from.Kind == types.Numeric):
		return types.Type{Kind: types.Numeric, Scale: from.Scale, Trimmed: from.Trimmed}
	}
	return written
}

// cheap completes a cast whose kernel can run over NULL rows.
func cheap(f *function.Scalar, infallible bool, maker function.Maker) {
	f.New, f.Nulls, f.Infallible = maker, function.NullsIgnored, infallible
}

// share is the cast that changes only the type.
func share(out *vector.Vector, args []*vector.Vector) error {
	out.Reset(0)
	out.AppendShared(args[0], nil)
	return nil
}

// elementwise runs a cast over all the elements of a batch of arrays at once.
func elementwise(element *function.Scalar) function.Maker {
	return func(env *function.Env) function.Kernel {
		kernel := element.New(env)
		before, after := []*vector.Vector{vector.New(element.Args[0])}, vector.New(element.Result)
		var source types.Elements
		builder, meter := function.Builder{Env: env}, function.Meter{Env: env}
		return func(out *vector.Vector, args []*vector.Vector) error {
			before[0].Reset(0)
			meter.Begin(args...)
			for row := range out.Len {
				meter.Row(row)
				for source.Reset(element.Args[0], args[0].Bytes(row)); source.Next(); {
					if !source.IsNull() {
						before[0].AppendValue(source.Value())
					}
				}
			}
			after.Reset(before[0].Len)
			if after.Len > 0 {
				if err := kernel(after, before); err != nil {
					return err
				}
			}
			next := 0
			return builder.Fill(out, args, func(dst []byte, row int) ([]byte, error) {
				for source.Reset(element.Args[0], args[0].Bytes(row)); source.Next(); {
					if source.IsNull() {
						dst = types.AppendNullElement(dst)
						continue
					}
					dst = appendElement(dst, after, next)
					next++
				}
				return dst, nil
			})
		}
	}
}

func appendElement(array []byte, v *vector.Vector, row int) []byte {
	if v.Layout() == types.Bytes {
		return types.AppendBytesElement(array, v.Bytes(row))
	}
	return types.AppendElement(array, v.Type, v.Value(row))
}
