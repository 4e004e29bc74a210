package bind

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/cast"
)

// equivalent is [expr.Equal] without regard to casts that keep every value. A restored index has those that its dump
// wrote out, which a statement that names the index leaves implicit.
func equivalent(a, b expr.Expr) bool {
	a, b = uncast(a), uncast(b)
	if !slices.EqualFunc(a.Children(), b.Children(), equivalent) {
		return false
	}
	switch a := a.(type) {
	case *expr.Constant:
		other, ok := b.(*expr.Constant)
		return ok && sameConstant(a, other)
	case *expr.Call:
		other, ok := b.(*expr.Call)
		return ok && a.Func.Name == other.Func.Name && a.Type().OID() == b.Type().OID() &&
			a.Type().Modifier() == b.Type().Modifier()
	case *expr.In:
		other, ok := b.(*expr.In)
		return ok && slices.EqualFunc(a.Values, other.Values, func(x, y types.Value) bool {
			return sameConstant(&expr.Constant{Value: x, Of: a.Arg.Type()},
				&expr.Constant{Value: y, Of: other.Arg.Type()})
		})
	}
	return expr.Equal(a, b) || len(a.Children()) > 0 && expr.Equal(a.WithChildren(b.Children()), b)
}

func isExact(t types.Type) bool { return t.IsInteger() || t.Kind == types.Numeric }

func isText(t types.Type) bool { return t.Kind == types.Text || t.Kind == types.Varchar }

func sameConstant(a, b *expr.Constant) bool {
	switch {
	case a.Value.Null || b.Value.Null:
		return a.Value.Null == b.Value.Null
	case isExact(a.Of) && isExact(b.Of):
		return a.Value.Number(a.Of).Compare(b.Value.Number(b.Of)) == 0
	case isText(a.Of) && isText(b.Of):
		return a.Value.Bytes == b.Value.Bytes
	}
	return expr.Equal(a, b)
}

func uncast(e expr.Expr) expr.Expr {
	call, ok := e.(*expr.Call)
	if !ok || len(call.Args) != 1 {
		return e
	}
	from, to := call.Args[0].Type(), call.Type()
	keepsValues := isText(from) && to == textType ||
		isExact(from) && to.Kind == types.Numeric && (from.IsInteger() || to.Modifier() < 0)
	if f, found := cast.Find(from, to, function.Explicit); keepsValues && found && f.Name == call.Func.Name {
		return uncast(call.Args[0])
	}
	return e
}
