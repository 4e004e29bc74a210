package rules

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/cast"
	"github.com/stagecut/stagecut/internal/function/json"
	"github.com/stagecut/stagecut/internal/function/nested"
	"github.com/stagecut/stagecut/logical"
)

// shareJSONParsing takes all the members that a node wants of a JSON object in one pass, which the
// evaluator then shares. That pass also stands in for a cast from text.
//
//	j->>'a', j->>'b'     =>     json_as_text(json_members(j).a), json_as_text(json_members(j).b)
func shareJSONParsing(p *plan) {
	p.eachNode(func(n logical.Node) logical.Node {
		var objects jsonObjects
		for _, e := range logical.Expressions(n) {
			expr.Any(e, objects.note)
		}
		if objects == nil {
			return n
		}
		return logical.MapExpressions(n, objects.rewrite)
	})
}

type jsonObject struct {
	source expr.Expr
	keys   []string
}

type jsonObjects []*jsonObject

// maxSharedObjects bounds a search that is quadratic.
const maxSharedObjects = 256

// find returns the object that e takes a member of by a constant key, and nil if e is anything else.
func (all *jsonObjects) find(e expr.Expr) (_ *jsonObject, key string) {
	call, ok := e.(*expr.Call)
	if !ok || !call.Func.Has(function.TakesMember) || expr.IsVolatile(call) {
		return nil, ""
	}
	name, ok := call.Args[1].(*expr.Constant)
	if _, isConstant := call.Args[0].(*expr.Constant); isConstant || !ok || !name.Of.IsString() || name.Value.Null {
		return nil, ""
	}
	at := slices.IndexFunc(*all, func(o *jsonObject) bool { return expr.Equal(o.source, call.Args[0]) })
	if at >= 0 {
		return (*all)[at], name.Value.Bytes
	}
	if len(*all) == maxSharedObjects {
		return nil, ""
	}
	*all = append(*all, &jsonObject{source: call.Args[0]})
	return (*all)[len(*all)-1], name.Value.Bytes
}

func (all *jsonObjects) note(e expr.Expr) bool {
	if object, key := all.find(e); object != nil && !slices.Contains(object.keys, key) {
		object.keys = append(object.keys, key)
	}
	return false
}

func (all *jsonObjects) rewrite(e expr.Expr) expr.Expr {
	object, key := all.find(e)
	if object == nil {
		operands := slices.Clone(e.Children())
		for i, operand := range operands {
			operands[i] = all.rewrite(operand)
		}
		if slices.Equal(operands, e.Children()) {
			return e
		}
		return e.WithChildren(operands)
	}
	apply := func(f *function.Scalar, arg expr.Expr) expr.Expr { return &expr.Call{Func: f, Args: []expr.Expr{arg}} }
	source, of := all.rewrite(object.source), object.source.Type()
	if call, ok := source.(*expr.Call); ok && call.Func.Notation == function.CastNotation &&
		call.Args[0].Type().IsString() {
		source = call.Args[0]
	}
	members := json.Members(source.Type(), object.keys)
	member := apply(nested.Field(members.Result, slices.Index(object.keys, key)), apply(members, source))
	if member.Type() != of {
		canonical, _ := cast.Find(member.Type(), of, function.Explicit)
		member = apply(canonical, member)
	}
	if e.Type().Kind == types.Text {
		return apply(json.AsText(of), member)
	}
	return member
}
