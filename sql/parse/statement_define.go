package parse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
)

// otherObjects is what else PostgreSQL accepts after CREATE, ALTER or DROP.
var otherObjects = []string{
	"access method", "aggregate", "cast", "collation", "constraint trigger", "conversion", "default conversion",
	"event trigger", "extension", "foreign data wrapper", "foreign table", "language",
	"large object", "operator", "policy", "procedural language", "procedure", "publication",
	"routine", "rule", "server", "statistics", "subscription", "system", "tablespace", "text search", "transform",
	"trigger", "trusted", "user mapping",
}

func (r *reader) objectKind(verb string) ast.ObjectKind {
	for _, object := range otherObjects {
		if r.sees(strings.Fields(object)...) {
			unsupported(r.pos(), verb+" "+strings.ToUpper(object))
		}
	}
	switch {
	case r.accept("materialized", "view"):
		return ast.MaterializedView
	case r.acceptAny("user", "group") != "":
		return ast.Role
	case r.sees("database") && verb != "COMMENT ON":
		unsupported(r.pos(), verb+" DATABASE")
	}
	return ast.ObjectKind(strings.ToUpper(
		r.expectAny("table", "view", "schema", "sequence", "index", "type", "domain", "function", "role", "database")))
}

func (r *reader) objectName(kind ast.ObjectKind) ast.TableName {
	if kind == ast.Schema || kind == ast.Role || kind == ast.Database {
		return ast.TableName{Pos: r.pos(), Name: r.name()}
	}
	name := r.tableName()
	if kind == ast.Function && r.sees("(") {
		name.Signature = &ast.Signature{}
		for _, p := range r.parameters() {
			if p.Mode.IsInput() {
				name.Signature.Types = append(name.Signature.Types, p.Type.TypeName)
			}
		}
	}
	return name
}

func (r *reader) persistence(create *ast.Create) {
	if r.ahead(1).isAny("temp", "temporary") {
		r.acceptAny("local", "global")
	}
	// In SELECT INTO these words may be the table's name.
	if r.ahead(1).Allows(lex.AsName) || r.ahead(1).Is("table") {
		create.Temp = r.acceptAny("temp", "temporary") != ""
		create.Unlogged = !create.Temp && r.accept("unlogged")
	}
}

func (r *reader) create(pos ast.Pos) ast.Statement {
	create := ast.Create{Pos: pos, OrReplace: r.accept("or", "replace")}
	r.persistence(&create)
	isPlain, word := create == ast.Create{Pos: pos}, r.peek()
	if isPlain && r.peek().isAny("unique", "index") {
		return r.createIndex(pos)
	}
	if r.accept("recursive", "view") {
		create.Name = r.tableName()
		return r.recursiveView(create)
	}
	kind := r.objectKind("CREATE")
	switch {
	case kind == ast.Function && !create.Temp && !create.Unlogged:
		return r.createFunction(create)
	case kind == ast.Domain && isPlain:
		return r.createDomain(pos)
	case kind == ast.Role && isPlain:
		return r.createRole(pos, word.Is("user"))
	case kind == ast.Type && isPlain:
		return r.createType(pos)
	case kind == ast.Schema && isPlain:
		return r.createSchema(pos)
	case kind != ast.Table && kind != ast.View && (kind != ast.Sequence || create.OrReplace) &&
		(kind != ast.MaterializedView || !isPlain):
		r.syntaxError(word)
	}
	if create.IfNotExists = r.accept("if", "not", "exists"); create.OrReplace && create.IfNotExists {
		fail(pos, "OR REPLACE and IF NOT EXISTS cannot be used together")
	}
	switch create.Name = r.tableName(); kind {
	case ast.View:
		return r.viewDefinition(create)
	case ast.Sequence:
		return &ast.CreateSequence{Create: create, SequenceOptions: r.sequenceOptions()}
	}
	return r.tableDefinition(create, kind == ast.MaterializedView)
}

func (r *reader) createSchema(pos ast.Pos) *ast.CreateSchema {
	schema := &ast.CreateSchema{Pos: pos, IfNotExists: r.accept("if", "not", "exists")}
	if !r.sees("authorization") {
		schema.Name = r.name()
	}
	if r.accept("authorization") {
		schema.Owner = new(r.roleName())
	}
	if r.peek().isAny("create", "grant") {
		unsupported(r.pos(), "CREATE SCHEMA with schema elements")
	}
	return schema
}

func (r *reader) createType(pos ast.Pos) ast.Statement {
	name := r.tableName()
	if r.sees("as", "(") {
		composite := &ast.CreateComposite{Pos: pos, Name: name}
		if r.next(); !r.accept("(", ")") {
			composite.Columns = parenthesized(r, r.attribute)
		}
		return composite
	}
	if !r.accept("as", "enum") {
		unsupported(r.pos(), "CREATE TYPE of anything but an enum or a composite type")
	}
	enum := &ast.CreateEnum{Pos: pos, Name: name}
	if !r.accept("(", ")") {
		enum.Labels = parenthesized(r, r.stringValue)
	}
	return enum
}

func (r *reader) attribute() ast.ColumnDef {
	column := ast.ColumnDef{Pos: r.pos(), Name: r.name(), Type: r.typeName()}
	r.collation()
	return column
}

func (r *reader) createDomain(pos ast.Pos) *ast.CreateDomain {
	domain := &ast.CreateDomain{Pos: pos, Name: r.tableName()}
	r.accept("as")
	domain.Column = r.columnDefOf(ast.Ident{Pos: r.pos(), Name: ast.DomainValue}, &domain.Checks)
	if domain.Column.IsGenerated || domain.Column.Identity != nil {
		fail(pos, "a domain cannot be generated")
	}
	return domain
}

// recursiveView gives the view the query that it stands for.
func (r *reader) recursiveView(create ast.Create) *ast.CreateView {
	if !r.sees("(") {
		r.unexpected()
	}
	view := r.viewDefinition(create)
	names := make([]string, len(view.ColumnNames))
	for i, column := range view.ColumnNames {
		names[i] = QuoteIdent(column.Name)
	}
	view.Text = fmt.Sprintf("WITH RECURSIVE %[1]s(%[2]s) AS (%[3]s) SELECT %[2]s FROM %[1]s",
		QuoteIdent(create.Name.Name), strings.Join(names, ", "), view.Text)
	view.Query = newReader(view.Text).parseQuery()
	return view
}

func (r *reader) viewDefinition(create ast.Create) *ast.CreateView {
	view := &ast.CreateView{Create: create, ColumnNames: r.columnNames()}
	if r.sees("with", "(") {
		unsupported(r.pos(), "CREATE VIEW with options")
	}
	r.expect("as")
	start := r.pos()
	view.Query = r.parseQuery()
	view.Text = r.sourceSince(start)
	r.refuse("WITH CHECK OPTION", "WITH LOCAL CHECK OPTION", "WITH CASCADED CHECK OPTION")
	return view
}

func (r *reader) createIndex(pos ast.Pos) *ast.CreateIndex {
	index := &ast.CreateIndex{Pos: pos, Unique: r.accept("unique"), Method: "btree"}
	r.expect("index")
	index.Concurrently = r.accept("concurrently")
	if index.IfNotExists = r.accept("if", "not", "exists"); index.IfNotExists || !r.sees("on") {
		index.Name = r.name()
	}
	r.expect("on")
	if index.Table = r.relation(); r.accept("using") {
		index.Method = r.name()
	}
	index.Keys, index.Include, index.NullsNotDistinct = parenthesized(r, r.indexKey), r.included(), r.nullsNotDistinct()
	if r.accept("with") {
		index.Options = r.options(true)
	}
	if r.refuse("TABLESPACE"); r.accept("where") {
		index.Where = r.storedExpr(anyExpr)
	}
	return index
}

func (r *reader) indexKey() (key ast.IndexKey) {
	switch pos := r.pos(); {
	case r.sees("("):
		key.Source = *r.parenthesizedExpr()
	case r.ahead(1).isAny("(", "."):
		key.Source = *r.storedExpr(plainExpr)
	default:
		key.Source = ast.Source{Pos: pos, Expr: &ast.ColumnRef{Pos: pos, Names: []string{r.name()}}}
	}
	r.collation()
	if r.peek().Allows(lex.AsName) && !r.sees("nulls") {
		names := r.dottedName()
		key.Class = names[len(names)-1]
	}
	key.Descending = r.acceptAny("asc", "desc") == "desc"
	if key.NullsFirst = key.Descending; r.accept("nulls") {
		key.NullsFirst = r.expectAny("first", "last") == "first"
	}
	return key
}

func (r *reader) parenthesizedExpr() *ast.Source {
	r.expect("(")
	source := r.storedExpr(anyExpr)
	r.expect(")")
	return source
}

// collation reads an optional COLLATE that names the one order of text.
func (r *reader) collation() {
	if pos := r.pos(); r.accept("collate") {
		names := r.dottedName()
		if name := names[len(names)-1]; !slices.Contains([]string{"default", "C", "POSIX", "ucs_basic"}, name) {
			unsupported(pos, "collation \""+name+"\"")
		}
	}
}

func (r *reader) included() []ast.Ident {
	if !r.accept("include") {
		return nil
	}
	return parenthesized(r, r.ident)
}

func (r *reader) nullsNotDistinct() bool {
	return !r.accept("nulls", "distinct") && r.accept("nulls", "not", "distinct")
}

// sequenceOptions reads as many as there are.
func (r *reader) sequenceOptions() (options ast.SequenceOptions) {
	for r.sequenceOption(&options) {
	}
	return options
}

func (r *reader) sequenceOption(options *ast.SequenceOptions) (found bool) {
	pos := r.pos()
	set := func(name string, value *int64) {
		if _, isRepeated := options.Numbers[name]; isRepeated {
			fail(pos, "conflicting or redundant options")
		} else if options.Numbers == nil {
			options.Numbers = map[string]*int64{}
		}
		options.Numbers[name] = value
	}
	switch word := r.acceptAny("as", "increment", "minvalue", "maxvalue", "start", "restart", "cache", "cycle", "no",
		"owned", "sequence"); word {
	case "":
		return false
	case "as":
		options.Type = r.typeName()
	case "cycle":
		options.Cycles = new(true)
	case "no":
		if what := r.expectAny("minvalue", "maxvalue", "cycle"); what == "cycle" {
			options.Cycles = new(false)
		} else {
			set(what, nil)
		}
	case "owned":
		if r.expect("by"); r.accept("none") {
			options.OwnedBy = []string{}
		} else {
			options.OwnedBy = r.dottedName()
		}
	case "sequence":
		r.expect("name")
		options.SequenceName = new(r.tableName())
	default:
		if r.acceptAny("by", "with") == "" && word == "restart" && r.peek().Kind != lex.Integer && !r.sees("-") {
			set(word, nil)
		} else {
			set(word, new(r.bigint()))
		}
	}
	return true
}

func (r *reader) bigint() int64 {
	pos, sign := r.pos(), r.acceptAny("+", "-")
	text := sign + r.take(r.peek().Kind == lex.Integer || r.peek().Kind == lex.Decimal)
	value, err := types.ParseInt(text, types.Int8)
	if err != nil {
		panic(sqlerr.From(err).At(pos.Offset()))
	}
	return value
}

func (r *reader) drop(pos ast.Pos) *ast.Drop {
	drop := &ast.Drop{Pos: pos, Kind: r.objectKind("DROP")}
	if drop.Kind == ast.Index {
		r.accept("concurrently")
	}
	drop.IfExists = r.accept("if", "exists")
	drop.Names = commaList(r, func() ast.TableName { return r.objectName(drop.Kind) })
	drop.Cascade = r.cascade()
	return drop
}

func (r *reader) comment(pos ast.Pos) *ast.Comment {
	comment := &ast.Comment{Pos: pos, Kind: ast.Table}
	switch r.expect("on"); {
	case r.accept("column"):
		at, names := r.pos(), r.dottedName()
		if len(names) < 2 {
			fail(at, "column name must be qualified")
		}
		comment.Name, comment.Column = qualified(at, names[:len(names)-1]), names[len(names)-1]
	case r.accept("constraint"):
		comment.Constraint = r.name()
		r.expect("on")
		if r.sees("domain") && r.ahead(1).Allows(lex.AsName) && !r.ahead(1).Is("is") && r.accept("domain") {
			comment.Kind = ast.Domain
		}
		comment.Name = r.tableName()
	default:
		comment.Kind = r.objectKind("COMMENT ON")
		comment.Name = r.objectName(comment.Kind)
	}
	if r.expect("is"); !r.accept("null") {
		comment.Text = r.stringValue()
	}
	return comment
}
