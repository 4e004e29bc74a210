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
	if to.Contains(func(t types.Type) bool { return t.Length > 0 }) && !truncate {
		// It refuses a long string, so it is another function than the cast that cuts one.
		f.Name = "assign"
	}
	switch {
	case from == to, from.Kind == types.JSONB && to.Kind == types.JSON, from.Kind == types.Cidr && to.IsNetwork():
		cheap(f, true, function.Stateless(share))
	case from.IsNested() && !to.IsString(), to.IsNested() && (from.Kind == types.JSON || from.Kind == types.JSONB):
		betweenNested(f, context)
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
	case from.Kind == types.Inet:
		f.Infallible, f.New = true, function.Build1(func(dst []byte, value string) ([]byte, error) {
			return types.AppendNetwork(dst, types.Network(value).Masked()), nil
		})
	case from.Kind == types.JSONB:
		f.New = fromJSONB(to)
	case from.Kind == types.Bool:
		cheap(f, true, function.Map1(func(b bool) int64 { return int64(vector.Count(b)) }))
	case to.Kind == types.Bool:
		cheap(f, true, function.Map1(func(x int64) bool { return x != 0 }))
	case from.IsNumber():
		betweenNumbers(f)
	case from.HasNanos() || to.HasNanos():
		withNanos(f)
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

// Aligning returns a cast for comparing. It gives a numeric the scale of the type wherever that only adds
// or drops zeros, so that the values stay in fixed point.
func Aligning(from, to types.Type) (*function.Scalar, bool) {
	f, found := Find(from, to, function.Implicit)
	if found && to.IsBare() && from.IsNumber() && from.Scale < to.Scale {
		f.Name = "align"
		cheap(f, true, rescale(int(from.Scale), to, func(n types.Number) (types.Number, error) {
			if x, isExact := n.Floor(int(to.Scale)); isExact {
				return types.NumberOf(x, int(to.Scale)), nil
			}
			return n, nil
		}))
	}
	return f, found
}
