package bind

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
)

// describe binds DESCRIBE or SUMMARIZE.
func (s *scope) describe(node *ast.Describe) result {
	if node.Summarizes {
		return s.summarize(node)
	}
	described := s.query(node.Query)
	needAll(described.fields)
	columns := mapped([]string{"column_name", "column_type", "null", "key", "default", "extra"},
		func(name string) *expr.Column { return expr.NewColumn(name, textType) })
	rows := mapped(described.fields, func(f field) []expr.Expr {
		null := expr.Null(textType)
		return []expr.Expr{text(f.name), text(f.column.Of.String()), text("YES"), null, null, null}
	})
	if table := s.wholeTable(node.Query); table.Table != nil && len(table.Table.Columns()) == len(rows) {
		s.refuseIfGeneric(true)
		describeTable(rows, table)
	}
	return result{node: &logical.Values{Output: columns, Rows: rows}, fields: fieldsOf(columns)}
}

// wholeTable returns the relation of which a query is SELECT *, or else the zero one.
func (s *scope) wholeTable(query *ast.Query) Relation {
	if sel, ok := query.Body.(*ast.Select); ok && query.With == nil && len(sel.From) == 1 && len(sel.Items) == 1 {
		ref, isTable := sel.From[0].(*ast.TableRef)
		if isTable && sameSyntax(sel.Items[0].Expr, &ast.Star{}) && s.findCTE(ref.TableName) == nil {
			table, err := s.Catalog.Relation(ref.TableName)
			check(ref, err)
			return table
		}
	}
	return Relation{}
}

// describeTable adds what a table declares to the rows that describe its columns.
func describeTable(rows [][]expr.Expr, table Relation) {
	const nullable, key, byDefault = 2, 3, 4
	for i, column := range table.Table.Columns() {
		if column.NotNull && !table.FromFiles {
			rows[i][nullable] = text("NO")
		}
		if table.PrimaryKey != nil && slices.Contains(table.PrimaryKey.Columns, i) {
			rows[i][key] = text("PRI")
		} else if slices.Contains(slices.Concat(table.Keys...), i) {
			rows[i][key] = text("UNI")
		}
	}
	if table.Defaults != nil {
		for i, sql := range table.Defaults() {
			if sql != "" {
				rows[i][byDefault] = text(sql)
			}
		}
	}
}

var summaryNames = []string{
	"column_name", "column_type", "min", "max", "approx_unique", "avg", "std", "q25", "q50", "q75", "count",
	"null_percentage",
}

// summarize aggregates all columns in one pass, and unnests an array for each statistic.
func (s *scope) summarize(node *ast.Describe) result {
	s, input := s.blockOver(&ast.SubqueryRef{Pos: node.Pos, Query: node.Query})
	arrays := make([]ast.Array, len(summaryNames))
	for _, item := range s.expand(&ast.Star{Pos: node.Pos}) {
		for i, statistic := range statistics(item.Expr.(*fieldRef)) {
			arrays[i].Pos, arrays[i].Elements = node.Pos, append(arrays[i].Elements, statistic)
		}
	}
	items := make([]ast.SelectItem, len(arrays))
	for i, name := range summaryNames {
		items[i] = ast.SelectItem{Expr: callOf(node.Pos, "unnest", &arrays[i]), Alias: name}
	}
	s.block.inputOrder = nil
	return s.project(input, items, &ast.Select{Pos: node.Pos}, &ast.Query{})
}

// statistics returns a column's row of SUMMARIZE.
func statistics(column *fieldRef) []ast.Expr {
	at, t := column.Pos, column.field.column.Of
	takes := func(name string, more ...types.Type) bool {
		_, err := registry().Resolve(name, function.ArgsOf(append([]types.Type{t}, more...)...)...)
		return err == nil && function.HasEquality(t)
	}
	shown := func(applies bool, name string, args ...ast.Expr) ast.Expr {
		if !applies {
			return castOf(nullOf(at), "text")
		}
		return castOf(callOf(at, name, args...), "text")
	}
	var ordered ast.Expr = column
	if !takes("min") {
		ordered = castOf(column, "text")
	}
	row := []ast.Expr{
		stringOf(at, column.field.name), stringOf(at, t.String()), shown(true, "min", ordered),
		shown(true, "max", ordered),
		callOf(at, "approx_count_distinct", ordered), shown(t.IsNumber(), "avg", castOf(column, "float8")),
		shown(t.IsNumber(), "stddev", castOf(column, "float8")),
	}
	for _, fraction := range []string{"0.25", "0.5", "0.75"} {
		row = append(row,
			shown(takes("approx_quantile", types.Of(types.Float8)) && !t.IsOID(), "approx_quantile", column,
				stringOf(at, fraction)))
	}
	missing := infixOf(infixOf(countAll(at), "-", callOf(at, "count", column)), "*", integerOf(at, 100))
	share := infixOf(castOf(missing, "numeric"), "/", callOf(at, "nullif", countAll(at), integerOf(at, 0)))
	return append(row, countAll(at), castOf(share, "numeric", 9, 2))
}

// blockOver returns a new block that has one FROM item, all of whose columns are needed, and that item's plan.
func (s *scope) blockOver(item ast.FromItem) (*scope, logical.Node) {
	s = s.newBlock()
	from := s.fromItem(item)
	needAll(from.fields)
	s.names, s.block.inputOrder = from.names, from.order
	return s, from.node
}
