package bind

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/listing"
)

// tableFunction binds a function in FROM, and reports whether it gives just one column.
func (s *scope) tableFunction(ref *ast.FunctionRef) (r result, scalar bool) {
	if call := ref.Call; listing.IsFunction(call.Name) && ref.Types == nil {
		if ref.Ordinality {
			panic(unsupported(ref, "WITH ORDINALITY after %s", call.Name))
		}
		return s.files(ref, s.fileCall(call), nameOr(ref.Alias, call.Name)), false
	}
	return s.rowsFrom(&ast.RowsFrom{
		Pos: ref.Pos, Functions: []*ast.FunctionRef{ref}, Ordinality: ref.Ordinality, Alias: ref.Alias,
	})
}

// functionRows is the functions of one FROM item, whose rows stand side by side.
type functionRows struct {
	*scope
	*ast.RowsFrom
	before   prelude
	generate logical.Generate
	// query is the body of a created function that stands alone, or nil.
	query logical.Node
	// after takes rows apart into their fields.
	after prelude
}

// rowsFrom binds one or more functions in FROM, and reports whether they give just one column.
func (s *scope) rowsFrom(item *ast.RowsFrom) (r result, scalar bool) {
	f := &functionRows{scope: s, RowsFrom: item}
	s.block.clause.prelude = &f.before
	var whole []field
	for _, ref := range item.Functions {
		columns := f.columnsOf(ref)
		scalar = len(columns) == 1 && len(item.Functions) == 1
		if len(columns) > 1 || !f.spreads(ref, columns[0].Of) {
			r.fields = append(r.fields, fieldsOf(columns)...)
			continue
		}
		row := s.populated(ref.Call, f.defined(ref, columns[0]))
		if _, isColumn := row.(*expr.Column); !isColumn {
			row = f.after.addAs(ref.Call.Name, row)
		}
		// In PostgreSQL the name of a function that gives rows means the row of its columns.
		if scalar = scalar && !row.Type().Record; scalar {
			whole = []field{{name: ref.Call.Name, column: row.(*expr.Column), hidden: true}}
		}
		for i, part := range row.Type().Fields() {
			r.fields = append(r.fields, field{
				name: part.Name, column: f.after.addAs(part.Name, fieldOf(row, i)), folds: true,
			})
		}
	}
	if first := item.Functions[0].Call.Name; scalar && whole == nil && r.fields[0].name == first {
		r.fields[0].name = nameOr(item.Alias, first)
	}
	node, ordinal := f.plan()
	if r.node = f.after.over(node); ordinal != nil {
		r.fields = append(r.fields, field{name: "ordinality", column: ordinal})
	}
	r.fields = append(r.fields, whole...)
	for _, named := range renamed(r.fields, identNames(item.Alias.Columns)) {
		named.column.Name = named.name
	}
	return r, scalar && ordinal == nil
}

// plan returns the rows, and their numbers if those are asked for.
func (f *functionRows) plan() (node logical.Node, ordinal *expr.Column) {
	switch {
	case f.query != nil && f.before == nil:
		return f.query, nil
	case f.query != nil:
		return joined(logical.InnerJoin, f.before.over(oneRow()), f.query, expr.True, true), nil
	case f.generate.Calls == nil && f.Ordinality:
		ordinal = f.before.add(integer(1, bigintType))
		fallthrough
	case f.generate.Calls == nil:
		return f.before.over(oneRow()), ordinal
	case f.Ordinality:
		f.generate.Ordinal = expr.NewColumn("ordinality", bigintType)
	}
	f.generate.Input = f.before.over(oneRow())
	return &f.generate, f.generate.Ordinal
}

// columnsOf binds one function, and returns what it gives.
func (f *functionRows) columnsOf(ref *ast.FunctionRef) (columns []*expr.Column) {
	call, isAlone := withRowType(ref), len(f.Functions) == 1
	add := func(generated logical.GenerateCall) {
		f.generate.Calls, columns = append(f.generate.Calls, generated), append(columns, generated.Output...)
	}
	var value expr.Expr
	switch created := f.createdCall(call); {
	case created != nil && created.IsSet && isAlone && !f.Ordinality:
		rows := f.rowsOf(created)
		f.query, columns = rows.node, columnsOf(rows.fields)
	case created != nil && created.IsSet:
		add(f.listed(created, &f.before))
	case created != nil:
		value = f.inline(created)
	case registry().IsGenerator(call.Name) && call.Over == nil && !needsRowType(call):
		checkPlainCall(call)
		if call.Name != "unnest" || len(call.Args) < 2 {
			add(f.scope.generate(call, call.Args, &f.before))
			break
		}
		for args := range slices.Chunk(call.Args, 1) {
			add(f.scope.generate(call, args, &f.before))
		}
	default:
		refuseMisspelledReader(call)
		value = f.typed(f.expr(call))
	}
	if value != nil && isAlone {
		columns = []*expr.Column{f.before.addAs(call.Name, value)}
	} else if value != nil {
		add(f.unnesting(ref, listOf([]expr.Expr{value}), &f.before))
		columns[0].Name = call.Name
	}
	if ref.Types != nil && (len(columns) > 1 || !columns[0].Of.Record || columns[0].Of.RowName().OID != 0) {
		panic(errorAt(ref.Alias, sqlerr.SyntaxError,
			"a column definition list is only allowed for functions returning \"record\""))
	}
	return columns
}

// spreads reports whether a function's one column is a struct that FROM shows as its fields.
// It stays whole if the alias gives it one name.
func (f *functionRows) spreads(ref *ast.FunctionRef, t types.Type) bool {
	named := len(f.Alias.Columns)
	if f.Ordinality && named > 1 {
		named--
	}
	return t.Kind == types.Struct && (named != 1 || t.Record || ref.Types != nil)
}

// defined gives a row the names of any column definitions, whose types it must have.
func (f *functionRows) defined(ref *ast.FunctionRef, row *expr.Column) expr.Expr {
	if ref.Types == nil {
		return row
	}
	to := f.typeNamed(definedRow(ref))
	// The body of a created function is converted, as it is to any result type.
	isBuiltIn := isPopulator(ref.Call.Name) || registry().IsGenerator(ref.Call.Name)
	if !slices.EqualFunc(row.Of.Fields(), to.Fields(), func(a, b types.Field) bool {
		return a.Type.OID() == b.Type.OID() || !isBuiltIn && function.CanCoerce(a.Type, b.Type, function.Assignment)
	}) {
		panic(errorAt(ref, sqlerr.DatatypeMismatch, "function return row and query-specified return row do not match"))
	}
	return f.convert(term{row, ref}, to, function.Assignment)
}

func definedRow(ref *ast.FunctionRef) *ast.TypeName {
	row := &ast.TypeName{Pos: ref.Pos, Name: "record", Names: ref.Alias.Columns}
	for _, written := range ref.Types {
		column := *written
		column.Dimensions = min(column.Dimensions, 1)
		row.Parts = append(row.Parts, &column)
	}
	return row
}

// populators fill a given struct as the functions that take their columns from FROM do.
var populators = map[string]string{
	"json_to_record": "json_populate_record", "json_to_recordset": "json_populate_recordset",
	"jsonb_to_record": "jsonb_populate_record", "jsonb_to_recordset": "jsonb_populate_recordset",
}

func isPopulator(name string) bool {
	return strings.Contains(name, "_populate_") && populators[strings.Replace(name, "_populate_", "_to_", 1)] != ""
}

// needsRowType reports whether a call has to be told what rows to make.
func needsRowType(call *ast.Call) bool {
	if !isPopulator(call.Name) || len(call.Args) == 0 {
		return populators[call.Name] != ""
	}
	base, ok := call.Args[0].(*ast.Cast)
	return ok && isRecord(base.Type) && isNullLiteral(base.Operand)
}

// withRowType turns f(j) AS t (a int) into the call of its populator, with NULL::struct(a int).
func withRowType(ref *ast.FunctionRef) *ast.Call {
	if ref.Types == nil || !needsRowType(ref.Call) {
		return ref.Call
	}
	call := *ref.Call
	if isPopulator(call.Name) {
		call.Args = call.Args[1:]
	} else {
		call.Name = populators[call.Name]
	}
	call.Args = append([]ast.Expr{&ast.Cast{Pos: ref.Pos, Operand: nullOf(ref.Pos), Type: definedRow(ref)}},
		call.Args...)
	return &call
}

// populated checks the domains in a row that a call has made of JSON. It leaves any other value alone.
func (s *scope) populated(call *ast.Call, row expr.Expr) expr.Expr {
	if !isPopulator(call.Name) || row.Type().RowName().OID == 0 {
		return row
	}
	domains := s.Objects.Domains(row.Type())
	if base, ok := call.Args[0].(*ast.Cast); ok {
		domains = s.declaredType(base.Type).domains
	}
	return s.checked(call, row, domains)
}
