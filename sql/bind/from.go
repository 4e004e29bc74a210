package bind

import (
	"path"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/objstore/remote"
)

// source is a bound FROM item.
type source struct {
	node logical.Node
	names
	order []expr.SortKey
}

// from binds a FROM clause. While it does, a scope's own names are those that LATERAL can see.
func (s *scope) from(items []ast.FromItem) source {
	if len(items) == 0 {
		return source{node: oneRow()}
	}
	all := s.fromItem(items[0])
	for _, item := range items[1:] {
		s.enter(item)
		right, lateral := s.beside(all, item)
		all = source{node: joined(logical.InnerJoin, all.node, right.node, expr.True, lateral != nil),
			names: both(item, all.names, right.names)}
	}
	s.depth -= len(items) - 1
	return all
}

func (s *scope) fromItem(item ast.FromItem) source {
	s.enter(item)
	defer s.leave()
	s.step(item)
	var r result
	var named relation
	var alias ast.Alias
	switch item := item.(type) {
	case *ast.Join:
		return s.hinted(s.join(item), item.Alias.Name)
	case *ast.TableRef:
		alias, named.name = item.Alias, item.Name
		if r, named.schema = s.table(item); named.schema != "" && alias.Columns != nil {
			named.ownNames = namesOf(unhidden(r.fields))
		}
	case *ast.Sample:
		return s.sample(item)
	case *ast.Describe:
		r = s.within(names{}).describe(item)
	case *ast.Pivot:
		alias, r = item.Alias, s.within(names{}).pivot(item)
	case *ast.Unpivot:
		alias, r = item.Alias, s.within(names{}).unpivot(item)
	case *ast.RowsFrom:
		alias, named.name = item.Alias, item.Functions[0].Call.Name
		s.in(clause{name: "functions in FROM"}, func() { r, named.scalar = s.rowsFrom(item) })
	case *ast.FileRef:
		alias = item.Alias
		named.name, _, _ = strings.Cut(path.Base(remote.Redact(item.Path)), ".")
		r = s.files(item, FileCall{Args: []*expr.Constant{text(item.Path)}}, nameOr(alias, named.name))
	case *ast.FunctionRef:
		alias, named.name = item.Alias, item.Call.Name
		s.in(clause{name: "functions in FROM"}, func() { r, named.scalar = s.tableFunction(item) })
	case *ast.SubqueryRef:
		alias = item.Alias
		outer, query := s, s.underLock(item.Query, alias.Name)
		if !item.Lateral {
			outer = s.within(names{})
		}
		s.in(clause{name: "FROM clause of their own query level"}, func() { r = outer.query(query) })
	}
	named.fields = r.fields
	bound := source{node: r.node, names: s.declare(&named, alias), order: r.order}
	return s.hinted(bound, named.name)
}

func nameOr(alias ast.Alias, name string) string {
	if alias.Name != "" {
		return alias.Name
	}
	return name
}

// declare applies an alias to a relation, and returns the names that it offers.
func (s *scope) declare(r *relation, alias ast.Alias) names {
	if alias.Name != "" {
		r.name, r.table, r.schema = alias.Name, r.name, ""
	}
	if available := len(unhidden(r.fields)); len(alias.Columns) > available {
		panic(errorAt(alias, sqlerr.InvalidColumnReference,
			"table %q has %d columns available but %d columns specified", r.name, available, len(alias.Columns)))
	}
	r.fields = renamed(r.fields, identNames(alias.Columns))
	for i := range r.fields {
		r.fields[i].relation = r.name
	}
	s.block.relations = append(s.block.relations, r)
	return names{relations: []*relation{r}, fields: r.fields}
}

func identNames(idents []ast.Ident) []string {
	return mapped(idents, func(ident ast.Ident) string { return ident.Name })
}

// renamed returns a copy of fields in which the first have new names.
func renamed(fields []field, names []string) []field {
	if fields = slices.Clone(fields); len(names) > 0 {
		needAll(fields)
	}
	for i, name := range names[:min(len(names), len(fields))] {
		fields[i].name, fields[i].folds = name, false
	}
	return fields
}

// table binds the name of a CTE, a table or a view.
func (s *scope) table(ref *ast.TableRef) (r result, schema string) {
	if c := s.findCTE(ref.TableName); c != nil {
		return s.readCTE(c, ref), ""
	}
	found, err := s.Catalog.Relation(ref.TableName)
	check(ref, err)
	switch {
	case found.Table != nil:
		return withTableOID(s.offered(s.lockable(ref, found), found), found.OID), found.Schema
	case found.View != "":
		if lock := s.block.lockOf(nameOr(ref.Alias, ref.Name)); lock != nil && found.Lock != nil {
			_, _, err := found.Lock(*lock)
			check(lock, err)
		}
		return withTableOID(s.offered(s.view(ref, found), found), found.OID), found.Schema
	}
	name, candidates := ref.Name, s.Catalog.RelationNames(ref.Schema)
	if ref.Schema != "" {
		name = ref.Schema + "." + name
	}
	for outer := s; outer != nil; outer = outer.parent {
		candidates = append(mapped(outer.ctes, func(c *cte) string { return c.Name }), candidates...)
	}
	missing := errorAt(ref, sqlerr.UndefinedTable, "relation %q does not exist", name)
	if nearest, found := function.Nearest(ref.Name, candidates); found {
		missing = missing.WithHint("Perhaps you meant the table %q.", nearest)
	}
	panic(missing)
}

// offered gives a relation's columns as the catalog wants them seen.
func (s *scope) offered(r result, found Relation) result {
	for i := 0; i < len(r.fields) && found.OnRead != nil; i++ {
		s.watch(r.fields[i].column, func(ast.Node) { found.OnRead(i) })
	}
	if found.PrimaryKey != nil {
		s.block.keyed = append(s.block.keyed, keyedTable{columnsOf(r.fields), found.PrimaryKey})
	}
	if found.Names != nil {
		r.fields = slices.DeleteFunc(renamed(r.fields, found.Names), func(f field) bool { return f.name == "" })
	}
	return r
}

func withTableOID(r result, oid uint32) result {
	if oid != 0 {
		item := assign("tableoid", integer(int64(oid), types.Of(types.OID)))
		r.node, r.fields = logical.Extend(r.node, item), append(slices.Clip(r.fields), field{
			name: "tableoid", column: item.Column, hidden: true,
		})
	}
	return r
}

func scan(table storage.Table, alias string, fromFiles bool) result {
	described := table.Columns()
	node := &logical.Scan{Table: table, Alias: alias, Read: make([]storage.ScanColumn, len(described))}
	columns, fields := make([]expr.Column, len(described)), make([]field, len(described))
	for i, column := range described {
		columns[i] = expr.Column{Name: column.Name, Table: alias, Of: column.Type}
		node.Read[i] = storage.ScanColumn{Index: i, Column: &columns[i]}
		fields[i] = field{name: column.Name, column: &columns[i], folds: fromFiles}
	}
	return result{node: node, fields: fields}
}

func (s *scope) view(ref *ast.TableRef, view Relation) (r result) {
	const costOfParsing = 50
	name := ast.TableName{Schema: view.Schema, Name: ref.Name}
	expanding, seen := s.views[name]
	if expanding {
		panic(errorAt(ref, sqlerr.InvalidObjectDefinition,
			"infinite recursion detected in rules for relation %q", ref.Name))
	}
	s.views[name] = true
	s.viewDepth++
	s.repeat(ref, costOfParsing)
	warnings, catalog := s.warnings, s.Catalog
	if view.Catalog != nil {
		s.Catalog = view.Catalog
	}
	s.elsewhere(ref, func() {
		query, err := parse.ParseQuery(view.View)
		check(ref, err)
		query = s.underLock(query, nameOr(ref.Alias, ref.Name))
		bind := func() result { return (&scope{binder: s.binder}).query(query) }
		if seen {
			r = again(s.binder, bind)
		} else {
			r = bind()
		}
	})
	s.views[name], s.warnings, s.Catalog = false, warnings, catalog
	s.viewDepth--
	if known := slices.DeleteFunc(slices.Clone(r.fields), isUnopened); len(known) < len(r.fields) {
		if !slices.Equal(namesOf(known), view.ViewColumns) {
			needAll(r.fields)
		}
		return r
	}
	if len(view.ViewColumns) > len(r.fields) {
		panic(errorAt(ref, sqlerr.InvalidObjectDefinition, "view %q has lost columns since it was created", ref.Name))
	}
	for i, name := range view.ViewColumns {
		if r.fields[i].name != name {
			r.fields[i].name, r.fields[i].folds = name, false
		}
	}
	return r
}

func (s *scope) files(at ast.Node, call FileCall, alias string) result {
	table, err := s.Catalog.Files(call)
	check(at, err)
	return scan(table, alias, true)
}

// fileCall evaluates the arguments of a function that reads files.
func (s *scope) fileCall(call *ast.Call) FileCall {
	constant := func(node ast.Expr) *expr.Constant {
		before := s.paramReads
		e := s.typed(s.expr(node))
		if !isConstant(e) {
			panic(unsupported(node, "an argument of %s that is not a constant", call.Name))
		}
		if s.Describe && s.paramReads > before {
			panic(errorAt(node, sqlerr.FeatureNotSupported, "%w", ErrNeedsValues).
				WithHint("Have the driver describe the statement after it binds the parameters, or write the " +
					"argument as a literal."))
		}
		return &expr.Constant{Value: s.evaluate(term{e, node}), Of: e.Type()}
	}
	bound := FileCall{Function: call.Name}
	for _, arg := range call.Args {
		if name, value := namedArgument(arg); value != nil {
			bound.Options = append(bound.Options, FileOption{Name: name, Value: constant(value)})
		} else {
			bound.Args = append(bound.Args, constant(arg))
		}
	}
	return bound
}

func namedArgument(arg ast.Expr) (name string, value ast.Expr) {
	switch arg := arg.(type) {
	case *ast.NamedArg:
		return arg.Name, arg.Value
	case *ast.Binary:
		if ref, ok := arg.Left.(*ast.ColumnRef); ok && arg.Op == "=" && len(ref.Names) == 1 {
			return ref.Names[0], arg.Right
		}
	}
	return "", nil
}
