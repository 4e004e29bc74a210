package bind

import (
	"fmt"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/nested"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

// packed makes a struct or a record of named values.
func packed(of func(...types.Field) types.Type, names []string, values []expr.Expr) expr.Expr {
	fields := make([]types.Field, len(values))
	for i, value := range values {
		fields[i] = types.Field{Name: names[i], Type: value.Type()}
	}
	return &expr.Call{Func: nested.Pack(of(fields...)), Args: values}
}

func fieldOf(e expr.Expr, index int) expr.Expr {
	return &expr.Call{Func: nested.Field(e.Type(), index), Args: []expr.Expr{e}}
}

// record makes one value of what a set-returning function gives: its column, or else its row.
func record(columns []*expr.Column) expr.Expr {
	if len(columns) == 1 {
		return columns[0]
	}
	return packed(types.RecordOf, mapped(columns, (*expr.Column).String), expr.Refs(columns))
}

// rowValue binds ROW(...), t or t.* as one value.
func (s *scope) rowValue(node ast.Expr) expr.Expr {
	items, _ := s.wholeRow(node)
	fields := s.rowFields(node)
	checkWidth(node, len(fields))
	names := mapped(items, func(item ast.SelectItem) string { return item.Alias })
	if ref, ok := firstExpr(items).(*fieldRef); ok {
		if _, r := s.relation(ref.Qualifier, ref); len(r.ownNames) == len(names) {
			names = r.ownNames
		}
	}
	for i := len(names); i < len(fields); i++ {
		names = append(names, fmt.Sprint("f", i+1))
	}
	terms := mapped(fields, s.expr)
	row := packed(types.RecordOf, names, mapped(terms, s.typed))
	if slices.ContainsFunc(terms, func(t term) bool {
		return t.e.Type().Kind == types.Unknown || s.untypedRows[t.e] != nil
	}) {
		s.untypedRows[row] = terms
	}
	return s.unlessPadded(items, row)
}

func firstExpr(items []ast.SelectItem) ast.Expr {
	if len(items) == 0 {
		return nil
	}
	return items[0].Expr
}

// unlessPadded gives NULL in place of e, which stands for a whole row, where an outer join has padded that row.
func (s *scope) unlessPadded(row []ast.SelectItem, e expr.Expr) expr.Expr {
	ref, ok := firstExpr(row).(*fieldRef)
	if !ok {
		return e
	}
	owner, r := s.relation(ref.Qualifier, ref)
	if s.readsPaddedRow = s.readsPaddedRow || r.padded; r.present == nil {
		return e
	}
	present := s.read(owner, field{name: "*", relation: r.name, column: r.present}, ref)
	return &expr.Case{Whens: []expr.When{{Condition: present, Result: e}}, Else: expr.Null(e.Type())}
}

func (s *scope) structPack(call *ast.Call) expr.Expr {
	var names []string
	values := mapped(call.Args, func(arg ast.Expr) expr.Expr {
		var name string
		switch written := arg.(type) {
		case *ast.NamedArg:
			name, arg = written.Name, written.Value
		case *ast.ColumnRef, *ast.Field:
			name, _ = figureName(arg)
		default:
			panic(errorAt(leftmost(arg), sqlerr.SyntaxError, "an argument of struct_pack needs a name, as in a := 1"))
		}
		names = appendFieldName(arg, names, name)
		return s.typed(s.expr(arg))
	})
	return packed(types.StructOf, names, values)
}

func appendFieldName(at ast.Node, names []string, name string) []string {
	if checkWidth(at, len(names)); slices.Contains(names, name) {
		panic(errorAt(at, sqlerr.DuplicateColumn, "field %q specified more than once", name))
	}
	return append(names, name)
}

// field binds (x).name. That of a FROM item's row is its column.
func (s *scope) field(node *ast.Field) expr.Expr {
	items, _ := s.wholeRow(node.Operand)
	if i := slices.IndexFunc(items, func(item ast.SelectItem) bool { return item.Alias == node.Name }); i >= 0 {
		return s.expr(items[i].Expr).e
	}
	if node.Name == "*" {
		return s.expr(node.Operand).e
	}
	return s.member(node, s.expr(node.Operand).e, node.Name)
}

// member takes a struct's field, or a map's value, by name.
func (b *binder) member(at ast.Node, e expr.Expr, name string) expr.Expr {
	t := e.Type()
	switch index := t.FieldIndex(name); {
	case t.Kind == types.Map:
		return b.lookup(at, e, term{&expr.Constant{Value: types.Value{Bytes: name}}, at})
	case t.Kind != types.Struct:
		panic(errorAt(at, sqlerr.WrongObjectType,
			"column notation .%s applied to type %s, which is not a composite type", name, t.Name()))
	case index >= 0:
		return fieldOf(e, index)
	}
	missing := errorAt(at, sqlerr.UndefinedColumn, "could not identify column %q in record data type", name)
	if nearest, found := function.Nearest(name, fieldNames(t)); found {
		missing = missing.WithHint("Perhaps you meant the field %q.", nearest)
	}
	panic(missing)
}

func fieldNames(t types.Type) []string {
	return mapped(t.Fields(), func(f types.Field) string { return f.Name })
}

// asFieldPath reads a dotted name as a column and the fields within it, unless it starts with a table and
// ends with its column. It returns nil then, and if it is neither.
func (s *scope) asFieldPath(pos ast.Pos, names []string) ast.Expr {
	const longestQualifier = 3
	for length := min(len(names), longestQualifier+1); length > 0; length-- {
		var node ast.Expr = &ast.ColumnRef{Pos: pos, Names: names[:length]}
		isColumn := false
		if length > 1 {
			_, r := s.findRelation(names[:length-1], node)
			isColumn = r != nil
		} else if owner, f := s.lookUp(node.(*ast.ColumnRef)); owner != nil {
			// A field of one of PostgreSQL's rows needs parentheses, unless the row is a function's parameter.
			t := f.column.Of
			isColumn = t.Kind == types.Struct && (!t.Record || owner.callee != nil) || t.Kind == types.Map
		}
		if !isColumn {
			continue
		}
		if length == len(names) {
			return nil
		}
		for _, name := range names[length:] {
			node = &ast.Field{Pos: pos, Operand: node, Name: name}
		}
		return node
	}
	return nil
}

// fieldItems returns the fields that x.* stands for, given x.
func (s *scope) fieldItems(operand ast.Expr) []ast.SelectItem {
	if items, ok := s.wholeRow(operand); ok {
		return items
	}
	t := s.typeOf(operand)
	if t.Kind != types.Struct {
		panic(errorAt(operand, sqlerr.WrongObjectType, "type %s is not composite", t.Name()))
	}
	return mapped(t.Fields(), func(f types.Field) ast.SelectItem {
		return ast.SelectItem{
			Expr: &ast.Field{Pos: ast.Pos(operand.Offset()), Operand: operand, Name: f.Name}, Alias: f.Name,
		}
	})
}

func (s *scope) typeOf(node ast.Expr) types.Type { return s.onTrial(node).e.Type() }

// onTrial binds an expression only to look at it, in a block that is then dropped with whatever it collected.
func (s *scope) onTrial(node ast.Expr) term {
	trial, copied, mark := *s, *s.block, len(s.references)
	if trial.block = &copied; !copied.clause.seesGroups {
		copied.keys = nil // They may be half made.
	}
	copied.clause = clause{
		name: "SELECT", seesGroups: true, allowsWindows: true, generators: new(generators), prelude: new(prelude),
	}
	t := again(s.binder, func() term { return trial.expr(node) })
	s.references = s.references[:mark]
	return t
}

// starItems expands *, t.*, s.* or (x).*. It returns false for any other node.
func (s *scope) starItems(node ast.Expr) (_ []ast.SelectItem, isStar bool) {
	switch node := node.(type) {
	case *ast.Star:
		return s.edited(node, s.expand(node)), true
	case *ast.Field:
		if node.Name == "*" {
			return s.fieldItems(node.Operand), true
		}
	}
	return nil, false
}

// jsonMember binds -> or ->> on a struct so that only the field is read. It returns nil where the whole
// must become JSON.
func (b *binder) jsonMember(operator string, at ast.Node, left, right term) expr.Expr {
	key, isConstant := right.e.(*expr.Constant)
	if !isConstant || key.Value.Null || key.Of.Kind != types.Unknown && !key.Of.IsString() {
		return nil
	}
	whole := left.e
	if source := b.jsonSources[whole]; source != nil {
		whole = source
	}
	index := slices.Index(fieldNames(whole.Type()), key.Value.Bytes)
	if _, isParam := right.at.(*ast.Param); isParam || whole.Type().Kind != types.Struct ||
		whole.Type().Record || index < 0 {
		return nil
	}
	member := term{fieldOf(whole, index), at}
	switch t := member.e.Type(); {
	case operator == "->":
		// A NULL field is JSON's null, unless the struct is NULL too.
		null := &expr.Constant{Value: types.Value{Bytes: "null"}, Of: types.Of(types.JSON)}
		result := &expr.Case{Else: expr.Null(null.Of), Whens: []expr.When{{
			Condition: isNotNull(whole), Result: &expr.Coalesce{
				Args: []expr.Expr{b.apply(at, "to_json", member), null},
			},
		}}}
		b.jsonSources[result] = member.e
		return result
	case t.Kind == types.Text || t.IsNumber() || t.Kind == types.Bool || t.IsNested():
		return b.convert(member, textType, function.Explicit)
	}
	return b.apply(at, "#>>", term{b.apply(at, "to_json", member), at},
		term{&expr.Constant{Of: types.ArrayOf(textType)}, at})
}
