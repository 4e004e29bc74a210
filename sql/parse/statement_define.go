package parse

import (
	"strings"

	"github.com/stagecut/stagecut/sql/ast"
)

// otherObjects is what else PostgreSQL accepts after CREATE, ALTER or DROP.
var otherObjects = []string{
	"access method", "aggregate", "cast", "collation", "constraint trigger", "conversion", "database",
	"default conversion", "default privileges", "domain", "event trigger", "extension", "foreign data wrapper",
	"foreign table", "function", "group", "index", "language", "large object", "materialized view", "operator",
	"owned", "policy", "procedural language", "procedure", "publication", "recursive view", "role", "routine",
	"rule", "sequence", "server", "statistics", "subscription", "system", "tablespace", "text search",
	"transform", "trigger", "trusted", "type", "unique index", "unlogged", "user",
}

func (r *reader) objectKind(verb string) ast.ObjectKind {
	for _, object := range otherObjects {
		if r.sees(strings.Fields(object)...) {
			unsupported(r.pos(), verb+" "+strings.ToUpper(object))
		}
	}
	return ast.ObjectKind(strings.ToUpper(r.expectAny("table", "view", "schema")))
}

func (r *reader) objectName(kind ast.ObjectKind) ast.TableName {
	if kind == ast.Schema {
		return ast.TableName{Pos: r.pos(), Name: r.name()}
	}
	return r.tableName()
}

func (r *reader) create(pos ast.Pos) ast.Statement {
	orReplace := r.accept("or", "replace")
	if r.ahead(1).isAny("temp", "temporary") {
		r.acceptAny("local", "global")
	}
	temp := r.acceptAny("temp", "temporary") != ""
	if (orReplace || temp) && r.sees("schema") {
		r.unexpected()
	}
	kind := r.objectKind("CREATE")
	ifNotExists := r.accept("if", "not", "exists")
	if orReplace && ifNotExists {
		fail(pos, "OR REPLACE and IF NOT EXISTS cannot be used together")
	}
	switch kind {
	case ast.Table:
		table := &ast.CreateTable{
			Pos: pos, Name: r.tableName(), OrReplace: orReplace, Temp: temp, IfNotExists: ifNotExists,
		}
		r.tableDefinition(table)
		return table
	case ast.View:
		view := &ast.CreateView{
			Pos: pos, Name: r.tableName(), OrReplace: orReplace, Temp: temp, IfNotExists: ifNotExists,
		}
		r.viewDefinition(view)
		return view
	}
	r.refuse("AUTHORIZATION")
	schema := &ast.CreateSchema{Pos: pos, Name: r.name(), IfNotExists: ifNotExists}
	r.refuse("AUTHORIZATION")
	if r.peek().isAny("create", "grant") {
		unsupported(r.pos(), "CREATE SCHEMA with schema elements")
	}
	return schema
}

func (r *reader) viewDefinition(view *ast.CreateView) {
	view.ColumnNames = r.columnNames()
	if r.sees("with", "(") {
		unsupported(r.pos(), "CREATE VIEW with options")
	}
	r.expect("as")
	start := r.pos()
	view.Query = r.parseQuery()
	view.Text = r.sourceSince(start)
	r.refuse("WITH CHECK OPTION", "WITH LOCAL CHECK OPTION", "WITH CASCADED CHECK OPTION")
}

func (r *reader) tableDefinition(table *ast.CreateTable) {
	r.refuse("OF", "PARTITION OF")
	declared := r.sees("(", ")") || r.sees("(") && !r.ahead(2).isAny(",", ")")
	if declared {
		r.next()
		if !r.sees(")") {
			table.Columns = commaList(r, r.columnDef)
		}
		r.expect(")")
	} else {
		table.ColumnNames = r.columnNames()
	}
	r.refuse("INHERITS", "PARTITION BY", "USING", "WITHOUT OIDS")
	if r.accept("with") {
		table.Options = r.options(true)
	}
	r.refuse("ON COMMIT", "TABLESPACE")
	if declared {
		return
	}
	r.expect("as")
	r.refuse("EXECUTE")
	table.Query = r.parseQuery()
	if r.accept("with") {
		table.NoData = r.accept("no")
		r.expect("data")
	}
}

func (r *reader) columnDef() ast.ColumnDef {
	r.constraintName()
	r.refuse("PRIMARY KEY", "UNIQUE", "CHECK", "FOREIGN KEY", "EXCLUDE USING", "LIKE")
	column := ast.ColumnDef{Pos: r.pos(), Name: r.name(), Type: r.typeName()}
	nullable := false
	for {
		r.constraintName()
		r.refuse("PRIMARY KEY", "UNIQUE", "CHECK", "REFERENCES", "GENERATED", "COLLATE", "COMPRESSION",
			"DEFERRABLE", "NOT DEFERRABLE", "INITIALLY")
		pos := r.pos()
		switch {
		case r.accept("not"):
			r.expect("null")
			column.NotNull = true
		case r.accept("null"):
			nullable = true
		case r.accept("default"):
			if column.Default != nil {
				fail(pos, `multiple default values specified for column "%s"`, column.Name)
			}
			start := r.pos()
			column.Default = r.parseExpr(plainExpr)
			column.DefaultText = r.sourceSince(start)
		default:
			return column
		}
		if nullable && column.NotNull {
			fail(pos, `conflicting NULL/NOT NULL declarations for column "%s"`, column.Name)
		}
	}
}

// constraintName skips CONSTRAINT name, which PostgreSQL also drops from NOT NULL and DEFAULT.
func (r *reader) constraintName() {
	if !r.accept("constraint") {
		return
	}
	r.name()
	if !r.peek().isAny("not", "null", "default", "primary", "unique", "check", "foreign", "references",
		"exclude", "generated") {
		r.unexpected()
	}
}

func (r *reader) drop(pos ast.Pos) *ast.Drop {
	drop := &ast.Drop{Pos: pos, Kind: r.objectKind("DROP"), IfExists: r.accept("if", "exists")}
	drop.Names = commaList(r, func() ast.TableName { return r.objectName(drop.Kind) })
	drop.Cascade = r.acceptAny("cascade", "restrict") == "cascade"
	return drop
}

func (r *reader) alter(pos ast.Pos) *ast.Rename {
	rename := &ast.Rename{Pos: pos, Kind: r.objectKind("ALTER"), IfExists: r.accept("if", "exists")}
	if rename.Kind == ast.Table {
		rename.Name = r.relation()
	} else {
		rename.Name = r.objectName(rename.Kind)
	}
	if t := r.peek(); t.isAny("add", "alter", "attach", "cluster", "detach", "disable", "drop",
		"enable", "force", "inherit", "no", "not", "of", "owner", "replica", "reset", "set", "validate") {
		unsupported(t.pos(), "ALTER "+string(rename.Kind)+" ... "+strings.ToUpper(t.Text))
	}
	r.refuse("RENAME CONSTRAINT")
	r.expect("rename")
	if rename.Kind != ast.Schema && !r.sees("to") {
		r.accept("column")
		rename.Column = r.name()
	}
	r.expect("to")
	rename.NewName = r.name()
	return rename
}
