package parse_test

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/parse"
)

// show prints operators as fully parenthesized SQL, and other nodes by their fields.
func show(node any) string {
	when := func(set bool, text string) string {
		if set {
			return text
		}
		return ""
	}
	switch n := node.(type) {
	case *ast.Literal:
		if n.Kind == ast.String {
			return parse.QuoteLiteral(n.Text)
		}
		return n.Text + when(n.Kind == ast.Null, "NULL")
	case *ast.ColumnRef:
		return strings.Join(n.Names, ".")
	case ast.Ident:
		return n.Name
	case *ast.Unary:
		return fmt.Sprintf("(%s %s)", n.Op, show(n.Operand))
	case *ast.Not:
		return fmt.Sprintf("(NOT %s)", show(n.Operand))
	case *ast.Binary:
		return fmt.Sprintf("(%s %s %s)", show(n.Left), n.Op, show(n.Right))
	case *ast.Logical:
		return "(" + showAll(reflect.ValueOf(n.Operands), when(n.Or, " OR ")+when(!n.Or, " AND ")) + ")"
	case *ast.Is:
		test := []string{"NULL", "TRUE", "FALSE", "UNKNOWN"}[n.Test]
		return fmt.Sprintf("(%s IS %s%s)", show(n.Operand), when(n.Not, "NOT "), test)
	case *ast.DistinctFrom:
		return fmt.Sprintf("(%s IS %sDISTINCT FROM %s)", show(n.Left), when(n.Not, "NOT "), show(n.Right))
	case *ast.Between:
		return fmt.Sprintf("(%s %sBETWEEN %s%s AND %s)",
			show(n.Operand), when(n.Not, "NOT "), when(n.Symmetric, "SYMMETRIC "), show(n.Low), show(n.High))
	case *ast.In:
		return fmt.Sprintf("(%s %sIN (%s))", show(n.Operand), when(n.Not, "NOT "),
			showAll(reflect.ValueOf(n.List), ", "))
	case *ast.Quantified:
		over := n.Array
		if n.Query != nil {
			over = &ast.Subquery{Query: n.Query}
		}
		return fmt.Sprintf("(%s %s %s (%s))", show(n.Left), n.Op, when(n.All, "ALL")+when(!n.All, "ANY"), show(over))
	case *ast.Cast:
		return fmt.Sprintf("(%s::%s)", show(n.Operand), show(n.Type))
	case *ast.TypeName:
		return when(n.Schema != "", n.Schema+".") + n.Name + when(n.Fields != "", " "+n.Fields) +
			when(n.Modifiers != nil, "("+showAll(reflect.ValueOf(n.Modifiers), ",")+")") + when(n.Dimensions > 0, "[]")
	}
	return showFields(reflect.Indirect(reflect.ValueOf(node)))
}

func showFields(v reflect.Value) string {
	if v.Kind() == reflect.Slice {
		return "[" + showAll(v, ", ") + "]"
	}
	if v.Kind() != reflect.Struct {
		return fmt.Sprint(v)
	}
	var fields []string
	for field, value := range v.Fields() {
		switch {
		case field.Name == "Pos" || value.IsZero():
		case value.Kind() == reflect.Bool:
			fields = append(fields, field.Name)
		case field.Anonymous || field.Name == "Name" || field.Name == "Expr" || field.Name == "Body":
			fields = append(fields, show(value.Interface()))
		default:
			fields = append(fields, field.Name+"="+show(value.Interface()))
		}
	}
	if len(fields) == 1 &&
		strings.Contains(" Query SelectItem SortKey TableRef TableName Alias ", " "+v.Type().Name()+" ") {
		return fields[0]
	}
	return v.Type().Name() + "{" + strings.Join(fields, " ") + "}"
}

func showAll(list reflect.Value, separator string) string {
	items := make([]string, list.Len())
	for i := range items {
		items[i] = show(list.Index(i).Interface())
	}
	return strings.Join(items, separator)
}
