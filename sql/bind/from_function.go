package bind

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/listing"
)

// tableFunction binds a function in FROM, and reports whether it gives just one column.
func (s *scope) tableFunction(ref *ast.FunctionRef) (r result, scalar bool) {
	call, name := ref.Call, nameOr(ref.Alias, ref.Call.Name)
	var before prelude
	s.block.clause.prelude = &before
	var ordinal *expr.Column
	if ref.Types != nil {
		call = withRowType(ref)
	}
	switch {
	case listing.IsFunction(call.Name):
		if ref.Ordinality {
			panic(unsupported(ref, "WITH ORDINALITY after %s", call.Name))
		}
		return s.files(ref, s.fileCall(call), name), false
	case registry().IsGenerator(call.Name) && call.Over == nil:
		checkPlainCall(call)
		argumentLists := [][]ast.Expr{call.Args}
		if call.Name == "unnest" && len(call.Args) > 1 {
			argumentLists = slices.Collect(slices.Chunk(call.Args, 1))
		}
		node := &logical.Generate{}
		for _, args := range argumentLists {
			node.Calls = append(node.Calls, s.generate(call, args, &before))
			for _, column := range node.Calls[len(node.Calls)-1].Output {
				r.fields = append(r.fields, field{name: column.Name, column: column})
			}
		}
		if ref.Ordinality {
			ordinal = expr.NewColumn("ordinality", bigintType)
		}
		node.Input, node.Ordinal = before.over(oneRow()), ordinal
		r.node = node
	default:
		refuseMisspelledReader(call)
		r.fields = []field{{name: call.Name, column: before.add(s.typed(s.expr(call)))}}
		if ref.Ordinality {
			ordinal = before.add(integer(1, bigintType))
		}
		r.node = before.over(oneRow())
	}
	var whole []field
	if scalar = len(r.fields) == 1; scalar && spreadsFields(ref, r.fields[0].column.Of) {
		whole = []field{{name: call.Name, column: r.fields[0].column, hidden: true}}
		r = spread(r)
	} else if scalar && r.fields[0].name == call.Name {
		r.fields[0].name = name
	}
	if ordinal != nil {
		r.fields = append(r.fields, field{name: "ordinality", column: ordinal})
	}
	r.fields = append(r.fields, whole...)
	for _, f := range renamed(r.fields, identNames(ref.Alias.Columns)) {
		f.column.Name = f.name
	}
	return r, scalar && ordinal == nil
}

// spreadsFields reports whether a function's one column is a struct that FROM shows as its fields.
// It stays whole if the alias gives it one name.
func spreadsFields(ref *ast.FunctionRef, t types.Type) bool {
	named := len(ref.Alias.Columns)
	if ref.Ordinality && named > 1 {
		named--
	}
	return t.Kind == types.Struct && (named != 1 || t.Record || ref.Types != nil)
}

// spread turns a result's one column into its fields.
func spread(r result) result {
	whole := r.fields[0].column
	var items []expr.Assignment
	r.fields = nil
	for i, f := range whole.Of.Fields() {
		items = append(items, assign(f.Name, fieldOf(whole, i)))
		r.fields = append(r.fields, field{name: f.Name, column: items[i].Column, folds: true})
	}
	r.node = extended(r.node, items...)
	return r
}

// populators fill a given struct as the functions that take their columns from FROM do.
var populators = map[string]string{
	"json_to_record": "json_populate_record", "json_to_recordset": "json_populate_recordset",
	"jsonb_to_record": "jsonb_populate_record", "jsonb_to_recordset": "jsonb_populate_recordset",
}

// withRowType turns f(j) AS t (a int) into the call of its populator, with NULL::struct(a int).
func withRowType(ref *ast.FunctionRef) *ast.Call {
	call := *ref.Call
	if call.Name = populators[call.Name]; call.Name == "" {
		panic(errorAt(ref.Alias, sqlerr.SyntaxError,
			"a column definition list is only allowed for functions returning \"record\""))
	}
	of := &ast.TypeName{Pos: ref.Pos, Name: "record", Names: ref.Alias.Columns}
	for _, written := range ref.Types {
		column := *written
		column.Dimensions = min(column.Dimensions, 1)
		of.Parts = append(of.Parts, &column)
	}
	base := &ast.Cast{Pos: ref.Pos, Operand: &ast.Literal{Pos: ref.Pos, Kind: ast.Null}, Type: of}
	call.Args = append([]ast.Expr{base}, call.Args...)
	return &call
}
