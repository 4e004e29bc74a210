package bind

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	arrays "github.com/stagecut/stagecut/internal/function/array"
	"github.com/stagecut/stagecut/internal/function/json"
	"github.com/stagecut/stagecut/internal/function/nested"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical/simplify"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage"
)

// withPart returns a column's value with the part at the end of a path replaced.
func (s *scope) withPart(whole term, column ast.Ident, path ast.Path, value term) expr.Expr {
	if value.e == nil {
		panic(errorAt(value.at, sqlerr.FeatureNotSupported, "cannot set an array element or a subfield to DEFAULT"))
	}
	t := whole.e.Type()
	if len(path) == 0 {
		return s.stored(value, storage.Column{Name: column.Name, Type: t}, "expression")
	}
	s.enter(path[0])
	defer s.leave()
	// The whole stands in the result once for itself, and again for each part that is taken from it.
	size := simplify.Size(whole.e, maxRepeated)
	if step, ok := path[0].(*ast.Field); ok {
		s.repeat(step, size*len(t.Fields()))
		return s.withField(whole, column, step, path[1:], value)
	}
	var run []*ast.Subscript
	for ; len(path) > 0; path = path[1:] {
		step, ok := path[0].(*ast.Subscript)
		if !ok || run != nil && t.ShowsAsJSON() {
			break
		}
		run = append(run, step)
	}
	switch {
	case t.Kind == types.Array:
		s.repeat(run[0], size*min(len(path), 1))
		name, bounds := s.subscriptsOf(run)
		part := term{s.apply(run[0], name, append([]term{whole}, bounds...)...), run[0]}
		args := append([]expr.Expr{whole.e, s.withPart(part, column, path, value)}, mapped(bounds, s.typed)...)
		return &expr.Call{Func: arrays.Assign(expr.Types(args), name == "array_slice"), Args: args}
	case t.Kind == types.JSONB:
		args := []expr.Expr{whole.e, s.withPart(term{expr.Null(t), run[0]}, column, path, value)}
		for _, step := range run {
			args = append(args, s.jsonKey(step))
		}
		return &expr.Call{Func: json.Assign(expr.Types(args)), Args: args}
	case t.ShowsAsJSON():
		panic(unsupported(run[0], "assignment to a subscript of %s", t.Name()))
	}
	panic(errorAt(column, sqlerr.DatatypeMismatch, "cannot subscript type %s because it does not support subscripting",
		t.Name()))
}

func (s *scope) withField(whole term, column ast.Ident, step *ast.Field, rest ast.Path, value term) expr.Expr {
	t := whole.e.Type()
	at := t.FieldIndex(step.Name)
	if t.Kind != types.Struct {
		panic(errorAt(step, sqlerr.DatatypeMismatch,
			"cannot assign to field %q of column %q because its type %s is not a composite type",
			step.Name, column.Name, t.Name()))
	} else if at < 0 {
		panic(errorAt(step, sqlerr.UndefinedColumn,
			"cannot assign to field %q of column %q because there is no such column in data type %s",
			step.Name, column.Name, t.Name()))
	}
	// A row that an earlier assignment has put together is not taken apart again.
	values := make([]expr.Expr, len(t.Fields()))
	if call, ok := whole.e.(*expr.Call); ok && call.Func.Has(function.Packs) {
		copy(values, call.Args)
	}
	for i := range values {
		if values[i] == nil {
			values[i] = fieldOf(whole.e, i)
		}
	}
	values[at] = s.withPart(term{values[at], step}, column, rest, value)
	return &expr.Call{Func: nested.Pack(t), Args: values}
}

// jsonKey binds a subscript of jsonb as text or an integer.
func (s *scope) jsonKey(step *ast.Subscript) expr.Expr {
	if step.Slice {
		panic(errorAt(step, sqlerr.DatatypeMismatch, "jsonb subscript does not support slices"))
	}
	key := s.expr(step.Low)
	for _, to := range []types.Type{textType, intType} {
		if function.CanCoerce(key.e.Type(), to, function.Implicit) {
			return s.convert(key, to, function.Implicit)
		}
	}
	panic(errorAt(step.Low, sqlerr.DatatypeMismatch, "subscript type %s is not supported", key.e.Type().Name()).
		WithHint("jsonb subscript must be coercible to either integer or text."))
}
