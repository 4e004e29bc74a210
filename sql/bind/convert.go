package bind

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/cast"
	"github.com/stagecut/stagecut/internal/function/nested"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

// convert gives a term another type. The caller has checked that the context allows it.
func (b *binder) convert(t term, to types.Type, context function.Context) expr.Expr {
	from := t.e.Type()
	if from == to {
		return t.e
	}
	if b.typing != nil {
		b.typing.noteConversion(t.at, from, to)
	}
	if constant, ok := t.e.(*expr.Constant); ok {
		if from.Kind == types.Unknown {
			return b.parsed(constant.Value, t.at, to, context)
		}
		if value, ok := widened(constant, to); ok {
			return &expr.Constant{Value: value, Of: to}
		}
	}
	if retyped := b.retyped(t, to, context); retyped != nil {
		return retyped
	}
	if from.IsString() && to.Element().IsReg() {
		// Only the cast of an element looks a name up.
		return b.convert(term{b.convert(t, types.ArrayOf(textType), context), t.at}, to, context)
	}
	f, found := cast.Find(from, to, context)
	if !found {
		panic(errorAt(t.at, sqlerr.CannotCoerce, "cannot cast type %s to %s", from.Name(), to.Name()))
	}
	return &expr.Call{Func: f, Args: []expr.Expr{t.e}}
}

// retyped converts what only passes for having a type: a call of error, or a row with bare literals in it. It returns
// nil for anything else.
func (b *binder) retyped(t term, to types.Type, context function.Context) expr.Expr {
	if raises(t.e) {
		call := t.e.(*expr.Call)
		f := *call.Func
		f.Result = to
		return &expr.Call{Func: &f, Args: call.Args}
	}
	fields := b.untypedRows[t.e]
	if fields == nil || to.Kind != types.Struct || len(to.Fields()) != len(fields) {
		return nil
	}
	values := make([]expr.Expr, len(fields))
	for i, f := range to.Fields() {
		values[i] = b.convert(fields[i], f.Type, function.FieldContext(t.e.Type(), fields[i].e.Type(), context))
	}
	return &expr.Call{Func: nested.Pack(to), Args: values}
}

// raises reports whether e is a call of error, which has no value, and so fits any type.
func raises(e expr.Expr) bool {
	call, ok := e.(*expr.Call)
	return ok && call.Func.Name == "error" && call.Func.Result == textType
}

// loosely is [term.arg] with the bare literals in a row left without a type.
func (b *binder) loosely(t term) function.Arg {
	fields, arg := b.untypedRows[t.e], t.arg()
	if fields != nil {
		loose := slices.Clone(arg.Type.Fields())
		for i := range loose {
			loose[i].Type = b.loosely(fields[i]).Type
		}
		arg.Type = arg.Type.WithFields(loose...)
	}
	return arg
}

func unknownAsText(t types.Type) types.Type {
	if t.IsNested() {
		return t.Mapped(unknownAsText)
	}
	return cmp.Or(t, textType)
}

// widened converts the numbers that literals most often need converted, where that is exact.
func widened(constant *expr.Constant, to types.Type) (value types.Value, ok bool) {
	switch from := constant.Of; {
	case constant.Value.Null:
		return types.Null, true
	case from.IsInteger() && to.IsInteger():
		return constant.Value, from.Kind < to.Kind
	case to.Kind == types.Numeric && (from.IsInteger() || from.Kind == types.Numeric):
		n, err := to.Fit(constant.Value.Number(from))
		return n.Value(to), err == nil
	}
	return value, false
}

// parsed reads an untyped literal or parameter as a value of some type.
func (b *binder) parsed(value types.Value, at ast.Node, to types.Type, context function.Context) expr.Expr {
	if param, ok := at.(*ast.Param); ok {
		b.infer(param, to)
	}
	if value.Null {
		return expr.Null(to)
	}
	if to.IsReg() || to.Element().IsReg() {
		return b.lookedUp(value.Bytes, at, to)
	}
	if days, ok := relativeDays[strings.ToLower(value.Bytes[:min(len(value.Bytes), len("yesterday "))])]; ok &&
		isDatetime(to) {
		return b.relativeToNow(days, at, to)
	}
	if context == function.Explicit && to != unlimited(to) {
		// Parse refuses a string that is too long, where a cast cuts it.
		return b.convert(term{b.parsed(value, at, unlimited(to), context), at}, to, context)
	}
	value, err := types.Parse(to, value.Bytes, b.Env.Locale)
	if check(at, err); isString(at) {
		b.mentionLiteral(at, to, value)
	}
	return &expr.Constant{Value: value, Of: to}
}

// unlimited returns t without the lengths of its strings.
func unlimited(t types.Type) types.Type {
	if t.Length = 0; t.IsNested() {
		return t.Mapped(unlimited)
	}
	return t
}

// lookedUp reads text as a value of regclass, of one of its kin, or of an array of them.
func (b *binder) lookedUp(name string, at ast.Node, to types.Type) expr.Expr {
	value := b.evaluate(term{b.convert(term{text(name), at}, to, function.Explicit), at})
	if to.Kind == types.RegClass && isString(at) {
		b.mention(Mention{At: at, Parts: 1, Relation: types.RegOID(value.Bytes)})
	}
	return &expr.Constant{Value: value, Of: to}
}

// thisInstant stands among relativeDays for no midnight.
const thisInstant = 2

// relativeDays are the datetime literals that depend on when they are read.
var relativeDays = map[string]int64{"yesterday": -1, "today": 0, "tomorrow": 1, "now": thisInstant}

func isDatetime(t types.Type) bool {
	return t.Kind >= types.Date && t.InMicros().Kind <= types.TimestampTZ
}

func (b *binder) relativeToNow(days int64, at ast.Node, to types.Type) expr.Expr {
	b.refuseIfGeneric(true)
	moment := integer(b.Env.Now.UnixMicro(), types.Of(types.TimestampTZ))
	if days != thisInstant {
		today := types.TimestampToDate(types.ToLocal(moment.Value.Int, b.Env.Zone))
		moment = integer(today+days, types.Of(types.Date))
	}
	converted := b.convert(term{moment, at}, to, function.Explicit)
	if b.Mention != nil && isString(at) {
		b.mentionLiteral(at, to, b.evaluate(term{converted, at}))
	}
	return converted
}

// infer gives a parameter the type of the first place that needs one.
func (b *binder) infer(param *ast.Param, t types.Type) {
	bare := types.Bare(t.Kind)
	if element := t.Element(); t.Kind == types.Array && !t.Vector && !element.IsNested() && element.Kind != types.Enum {
		bare = types.ArrayOf(types.Bare(element.Kind))
	} else if t.IsNested() || t.Kind == types.Enum {
		bare = t
	}
	switch known := &b.inferred[param.Number-1]; {
	case known.Kind == types.Unknown:
		*known = bare
	case b.Describe && !function.CanCoerce(*known, t, function.Assignment):
		panic(errorAt(param, sqlerr.AmbiguousParameter, "inconsistent types deduced for parameter $%d", param.Number).
			WithDetail("%s versus %s", known.Name(), t.Name()))
	}
}

// typed makes text of a term that has no type.
func (b *binder) typed(t term) expr.Expr {
	if t.e.Type().Kind == types.Unknown {
		return b.convert(t, textType, function.Implicit)
	}
	return t.e
}

// untypedAsText is like typed, but leaves a parameter's type open.
func untypedAsText(e expr.Expr) expr.Expr {
	if constant, ok := e.(*expr.Constant); ok && constant.Of.Kind == types.Unknown {
		return &expr.Constant{Value: constant.Value, Of: textType}
	}
	return e
}

// arguments converts terms to the types of a function's parameters.
func (b *binder) arguments(terms []term, params []types.Type) []expr.Expr {
	args := make([]expr.Expr, len(terms))
	for i, t := range terms {
		args[i] = b.convert(t, params[i], function.Implicit)
	}
	return args
}

// commonType returns the one type for the branches of a construct such as CASE.
func (b *binder) commonType(construct string, terms []term) types.Type {
	args := mapped(terms, term.arg)
	common, err := function.CommonType(construct, args...)
	if err != nil {
		if loose, err := function.CommonType(construct, mapped(terms, b.loosely)...); err == nil {
			return unknownAsText(loose)
		}
		// The error points at the first branch that does not fit those before it.
		clash := sort.Search(len(args), func(i int) bool {
			_, err := function.CommonType(construct, args[:i+1]...)
			return err != nil
		})
		check(leftmost(terms[clash].at), err)
	}
	return common
}

// unified converts terms to their common type.
func (b *binder) unified(construct string, terms []term) []expr.Expr {
	common := b.commonType(construct, terms)
	return mapped(terms, func(t term) expr.Expr { return b.convert(t, common, function.Implicit) })
}

// exactNumeric returns what a bare numeric means for a value: its own scale, if it has one.
func (b *binder) exactNumeric(t term) types.Type {
	from := t.e.Type()
	if constant, ok := t.e.(*expr.Constant); ok && from.Kind == types.Unknown && !constant.Value.Null {
		if n, err := types.ParseNumber(constant.Value.Bytes); err == nil {
			return types.TypeOfLiteral(n)
		}
	}
	if literal, ok := t.at.(*ast.Literal); ok && literal.Kind == ast.Null {
		return types.Of(types.Numeric)
	}
	return cast.Target(from, types.BareNumeric())
}

func (s *scope) cast(node *ast.Cast) expr.Expr {
	if isRecord(node.Type) && node.Type.Dimensions == 0 && !isNullLiteral(node.Operand) && !isString(node.Operand) {
		row := s.expr(node.Operand).e
		if !row.Type().Record {
			panic(errorAt(node, sqlerr.CannotCoerce, "cannot cast type %s to record", row.Type().Name()))
		}
		return row
	}
	to := s.declaredType(node.Type)
	if node.Try {
		return s.tryCast(node, to)
	}
	return s.checked(node, s.castTo(node, to.Type), to.domains)
}

// isRecord reports whether a name is that of the type of all rows.
func isRecord(name *ast.TypeName) bool { return name.Name == "record" && name.Parts == nil }

func (s *scope) tryCast(node *ast.Cast, to declared) expr.Expr {
	if to.domains != nil || node.Type.Fields != "" {
		panic(unsupported(node, "TRY_CAST to a domain or to an interval with fields"))
	}
	operand := s.typed(s.expr(node.Operand))
	f, found := cast.Find(operand.Type(), cast.Target(operand.Type(), to.Type), function.Explicit)
	if !found {
		panic(errorAt(node, sqlerr.CannotCoerce, "cannot cast type %s to %s", operand.Type().Name(), to.Name()))
	}
	return &expr.Call{Func: cast.Try(f), Args: []expr.Expr{operand}}
}

func (s *scope) castTo(node *ast.Cast, to types.Type) expr.Expr {
	if array, ok := node.Operand.(*ast.Array); ok && to.Kind == types.Array && !to.Vector {
		return s.castArray(array, to, node)
	}
	operand := s.expr(node.Operand)
	if node.Type.Fields != "" {
		return s.intervalFields(operand, node)
	}
	return s.explicit(operand, to, node)
}

// castArray casts the elements of ARRAY[...] one by one, so that they need no type in common.
func (s *scope) castArray(array *ast.Array, to types.Type, at ast.Node) expr.Expr {
	if len(array.Elements) == 0 {
		return &expr.Constant{Of: to}
	}
	isList := to.Element().Kind == types.Array
	elements := s.unified("ARRAY", mapped(array.Elements, func(element ast.Expr) term {
		row := to
		if isList {
			row = to.Element()
		}
		if inner, ok := element.(*ast.Array); ok {
			s.enter(inner)
			defer s.leave()
			return term{s.castArray(inner, row, at), element}
		}
		t := s.expr(element)
		if t.e.Type().Kind != types.Array {
			row = to.Element()
		}
		return term{s.explicit(t, row, at), element}
	}))
	if isList {
		return listOf(elements)
	}
	return s.arrayOf(array, elements)
}

func (s *scope) explicit(t term, to types.Type, at ast.Node) expr.Expr {
	from := t.e.Type()
	if !function.CanCoerce(from, to, function.Explicit) {
		panic(errorAt(at, sqlerr.CannotCoerce, "cannot cast type %s to %s", from.Name(), to.Name()))
	}
	if to == types.BareNumeric() {
		return s.convert(t, s.exactNumeric(t), function.Explicit)
	}
	return s.convert(t, cast.Target(from, to), function.Explicit)
}

// intervalFields binds a cast such as INTERVAL '90' DAY.
func (s *scope) intervalFields(operand term, node *ast.Cast) expr.Expr {
	if node.Type.Dimensions > 0 {
		panic(unsupported(node, "an array of interval %s", node.Type.Fields))
	}
	units, to := strings.Fields(node.Type.Fields), s.typeNamed(node.Type)
	last := units[len(units)-1]
	constant, ok := operand.e.(*expr.Constant)
	if !ok || constant.Of.Kind != types.Unknown || constant.Value.Null {
		whole := s.explicit(operand, to, node)
		if last == "second" {
			return whole
		}
		return s.apply(node, "date_trunc", term{text(last), node}, term{whole, node})
	}
	span, err := types.ParseIntervalFields(constant.Value.Bytes, types.UnitNamed(units[0]), types.UnitNamed(last),
		s.Env.IntervalStyle)
	check(operand.at, err)
	value, err := to.RoundValue(types.Value{Interval: span})
	check(operand.at, err)
	return &expr.Constant{Value: value, Of: to}
}
