package bind

import (
	"sort"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/cast"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

// convert gives a term another type. The caller has checked that the context allows it.
func (b *binder) convert(t term, to types.Type, context function.Context) expr.Expr {
	from := t.e.Type()
	if from == to {
		return t.e
	}
	if constant, ok := t.e.(*expr.Constant); ok {
		if from.Kind == types.Unknown {
			return b.parsed(constant.Value, t.at, to, context)
		}
		if value, ok := widened(constant, to); ok {
			return &expr.Constant{Value: value, Of: to}
		}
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

// widened converts the numbers that literals most often need converted, where that is exact.
func widened(constant *expr.Constant, to types.Type) (value types.Value, ok bool) {
	from, number := constant.Of, constant.Value.Numeric
	if from.IsInteger() {
		number = types.Widen(constant.Value.Int)
	}
	switch {
	case constant.Value.Null:
		return types.Null, true
	case from.IsInteger() && to.IsInteger():
		return constant.Value, from.Kind < to.Kind
	case to.Kind == types.Numeric && (from.IsInteger() || from.Kind == types.Numeric) && from.Scale <= to.Scale:
		value.Numeric, ok = types.Rescale(number, int(from.Scale), int(to.Scale))
		limit := types.Pow10(int(to.Precision))
		return value, ok && (to.Precision == 0 ||
			value.Numeric.Compare(limit) < 0 && value.Numeric.Add(limit).Compare(types.Int128{}) > 0)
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
	if context == function.Explicit && to.Length > 0 {
		// Parse refuses a string that is too long, where a cast cuts it.
		unlimited := to
		unlimited.Length = 0
		return b.convert(term{b.parsed(value, at, unlimited, context), at}, to, context)
	}
	value, err := types.Parse(to, value.Bytes, b.Env.Locale)
	check(at, err)
	return &expr.Constant{Value: value, Of: to}
}

// lookedUp reads text as a value of regclass, of one of its kin, or of an array of them.
func (b *binder) lookedUp(name string, at ast.Node, to types.Type) expr.Expr {
	return &expr.Constant{Value: b.evaluate(term{b.convert(term{text(name), at}, to, function.Explicit), at}), Of: to}
}

// thisInstant stands among relativeDays for no midnight.
const thisInstant = 2

// relativeDays are the datetime literals that depend on when they are read.
var relativeDays = map[string]int64{"yesterday": -1, "today": 0, "tomorrow": 1, "now": thisInstant}

func isDatetime(t types.Type) bool { return t.Kind >= types.Date && t.Kind <= types.TimestampTZ }

func (b *binder) relativeToNow(days int64, at ast.Node, to types.Type) expr.Expr {
	b.refuseIfGeneric(true)
	moment := integer(b.Env.Now.UnixMicro(), types.Of(types.TimestampTZ))
	if days != thisInstant {
		today := types.TimestampToDate(types.ToLocal(moment.Value.Int, b.Env.Zone))
		moment = integer(today+days, types.Of(types.Date))
	}
	return b.convert(term{moment, at}, to, function.Explicit)
}

// infer gives a parameter the type of the first place that needs one.
func (b *binder) infer(param *ast.Param, t types.Type) {
	bare := types.Bare(t.Kind)
	if t.Vector {
		bare = t
	} else if t.Kind == types.Array {
		bare = types.ArrayOf(types.Bare(t.Elem))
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
		if _, exact, err := types.ParseLiteral(strings.TrimSpace(constant.Value.Bytes)); err == nil {
			return exact
		}
	}
	if literal, ok := t.at.(*ast.Literal); ok && literal.Kind == ast.Null {
		return types.Of(types.Numeric)
	}
	return cast.Target(from, types.BareNumeric())
}

// standardDomains gives the type behind each domain of information_schema.
var standardDomains = map[string]string{
	"sql_identifier": "name", "character_data": "varchar", "yes_or_no": "varchar", "cardinal_number": "int4",
	"time_stamp": "timestamptz",
}

func typeNamed(name *ast.TypeName) types.Type {
	known := name.Name
	switch {
	case name.Schema == "information_schema" && standardDomains[known] != "":
		known = standardDomains[known]
	case name.Schema != "" && name.Schema != "pg_catalog":
		panic(errorAt(name, sqlerr.UndefinedObject, "type %q does not exist", name.Schema+"."+name.Name))
	case known == "char": // The keyword has become bpchar, so this stood in quotes or after a schema.
		known = types.QuotedChar.String()
	}
	known, isArray := strings.CutPrefix(known, "_")
	t, err := types.Lookup(known, name.Modifiers...)
	if isArray && err != nil {
		_, err = types.Lookup(name.Name)
	}
	check(name, err)
	if name.Array || isArray {
		if t.Vector {
			panic(unsupported(name, "a multidimensional array"))
		}
		return types.ArrayOf(t)
	}
	return t
}

func (s *scope) cast(node *ast.Cast) expr.Expr {
	to := typeNamed(node.Type)
	if array, ok := node.Operand.(*ast.Array); ok && to.Kind == types.Array && !to.Vector {
		// The elements are cast one by one, so they need no type in common.
		if len(array.Elements) == 0 {
			return &expr.Constant{Of: to}
		}
		return s.arrayOf(array, s.unified("ARRAY", mapped(array.Elements, func(element ast.Expr) term {
			t := s.expr(element)
			refuseArray(array, t.e.Type())
			return term{s.explicit(t, to.Element(), node), element}
		})))
	}
	operand := s.expr(node.Operand)
	if node.Type.Fields != "" {
		return s.intervalFields(operand, node)
	}
	return s.explicit(operand, to, node)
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
	constant, ok := operand.e.(*expr.Constant)
	if !ok || constant.Of.Kind != types.Unknown || constant.Value.Null || node.Type.Array {
		panic(unsupported(node, "interval %s of anything but a string literal", node.Type.Fields))
	}
	units := strings.Fields(node.Type.Fields)
	span, err := types.ParseIntervalFields(constant.Value.Bytes, types.UnitNamed(units[0]),
		types.UnitNamed(units[len(units)-1]))
	check(operand.at, err)
	to := typeNamed(node.Type)
	value, err := to.RoundValue(types.Value{Interval: span})
	check(operand.at, err)
	return &expr.Constant{Value: value, Of: to}
}
