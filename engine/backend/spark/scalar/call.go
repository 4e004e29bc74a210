package scalar

import (
	"maps"
	"strings"

	"github.com/stagecut/stagecut/engine/backend/spark/carrier"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
)

// call is a call whose arguments have been written.
type call struct {
	*Writer
	*function.Scalar
	exprs []expr.Expr
	args  []string
}

// A form writes a call, or returns "" if it cannot.
type form func(c call) string

// forms are found by a function's name with the [Class] of each argument, or else by its name alone.
var forms = func() map[string]form {
	all := map[string]form{}
	for _, family := range []map[string]form{numberForms, textForms, patternForms, timeForms, arrayForms} {
		maps.Copy(all, family)
	}
	return all
}()

// is makes a form of a template, in which $T is the type of the result.
func is(template string) form {
	return func(c call) string { return c.fill(template) }
}

func (c call) fill(template string) string {
	return Fill(strings.ReplaceAll(template, "$T", c.Type(c.Result)), c.args...)
}

// same is the form of a function that Spark has under the same name, with the same meaning.
func same(c call) string { return c.As(apply(c.Name, c.args...), c.Result) }

// constant returns an argument's value, if it is a constant other than NULL.
func (c call) constant(i int) (types.Value, bool) {
	constant, ok := c.exprs[i].(*expr.Constant)
	if !ok {
		return types.Null, false
	}
	return constant.Value, !constant.Value.Null
}

// Class names a group of types that functions treat alike.
func Class(t types.Type) string {
	switch {
	case t.IsInteger():
		return "int"
	case t.IsFloat():
		return "float"
	case t.IsString(), t.Kind == types.Unknown:
		return "text"
	case t.Kind == types.Array:
		return "array"
	case t.HasNanos():
		return t.Name()
	}
	return t.Kind.CatalogName()
}

// Signature names a function with the types of its arguments, for a refusal.
func Signature(name string, args []types.Type) string {
	names := make([]string, len(args))
	for i, t := range args {
		names[i] = t.Name()
	}
	return apply(name, names...)
}

func (w *Writer) call(e *expr.Call) string {
	if e.Func.Has(function.AboutServer) && e.Func.Volatile { // Its name says more than the type of its argument.
		return w.Refuse("function %s", Signature(e.Func.Name, e.Func.Args))
	}
	c := call{w, e.Func, e.Args, w.All(e.Args)}
	if c.Notation == function.CastNotation {
		return w.Cast(c.args[0], c.Args[0], c.Result, c.Name == "cast")
	}
	if c.Notation == function.FieldNotation {
		return "(" + c.args[0] + ")." + carrier.FieldName(c.Field)
	}
	classes := make([]string, len(c.Args))
	for i, t := range c.Args {
		classes[i] = Class(t)
	}
	for _, key := range []string{apply(c.Name, classes...), c.Name} {
		if write := forms[key]; write != nil {
			if written := write(c); written != "" {
				return written
			}
		}
	}
	if c.Notation == function.OperatorNotation {
		return w.Refuse("operator %s", Signature(c.Name+" ", c.Args))
	}
	return w.Refuse("function %s", Signature(c.Name, c.Args))
}
