package parse

import (
	"slices"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

func (r *reader) tableDefinition(create ast.Create, isView bool) *ast.CreateTable {
	table := &ast.CreateTable{Create: create}
	r.refuse("OF", "PARTITION OF")
	declared := !isView && (r.sees("(", ")") || r.sees("(") && !r.ahead(2).isAny(",", ")"))
	if !declared {
		table.ColumnNames = r.columnNames()
	} else if !r.accept("(", ")") {
		r.next()
		for more := true; more; more = r.accept(",") {
			r.tableElement(table)
		}
		r.expect(")")
	}
	r.accept("using", "heap")
	r.refuse("INHERITS", "PARTITION BY", "USING")
	if !r.accept("without", "oids") && r.accept("with") {
		table.Options = r.options(true)
	}
	if !isView && r.accept("on", "commit") {
		if table.OnCommit = r.expectAny("drop", "delete", "preserve"); table.OnCommit != "drop" {
			r.expect("rows")
		}
	}
	r.accept("tablespace", "pg_default")
	if r.refuse("TABLESPACE"); declared {
		return table
	}
	r.expect("as")
	r.refuse("EXECUTE")
	start := r.pos()
	if table.Query = r.parseQuery(); isView {
		table.Text = r.sourceSince(start)
	}
	table.NoData = r.withNoData()
	return table
}

func (r *reader) withNoData() bool {
	return !r.accept("with", "data") && r.accept("with", "no", "data")
}

// tableElement adds a column or a constraint to a table.
func (r *reader) tableElement(table *ast.CreateTable) {
	switch pos := r.pos(); {
	case r.seesTableConstraint():
		table.Constraints = append(table.Constraints, r.tableConstraint())
	case r.accept("like"):
		table.Columns = append(table.Columns, ast.ColumnDef{Pos: pos, Like: r.like()})
	default:
		table.Columns = append(table.Columns, r.columnDef(&table.Constraints))
	}
}

var likeOptions = []string{
	"comments", "compression", "constraints", "defaults", "generated", "identity", "indexes", "statistics", "storage",
}

func (r *reader) like() *ast.Like {
	like := &ast.Like{Table: r.tableName()}
	for r.peek().isAny("including", "excluding") {
		includes, options := r.next().Is("including"), likeOptions
		if !r.accept("all") {
			options = []string{r.expectAny(likeOptions...)}
		}
		like.Including = slices.DeleteFunc(like.Including, func(o string) bool { return slices.Contains(options, o) })
		if includes {
			like.Including = append(like.Including, options...)
		}
	}
	return like
}

// columnDef adds the column's keys and checks to constraints.
func (r *reader) columnDef(constraints *[]ast.Constraint) ast.ColumnDef {
	return r.columnDefOf(r.ident(), constraints)
}

func (r *reader) columnDefOf(name ast.Ident, constraints *[]ast.Constraint) ast.ColumnDef {
	column := ast.ColumnDef{Pos: name.Pos, Name: name.Name, Type: r.typeName()}
	r.refuse("COMPRESSION")
	for nullable := false; ; {
		r.collation()
		constraint := ast.Constraint{Pos: r.pos(), Columns: []ast.Ident{{Pos: column.Pos, Name: column.Name}}}
		if r.accept("constraint") {
			constraint.Name = r.name() // PostgreSQL too drops that of a NOT NULL or a DEFAULT.
		}
		switch {
		case r.accept("not", "null"):
			column.NotNull = true
		case r.accept("null"):
			nullable = true
		case r.peek().isAny("default", "generated"):
			r.columnValue(&column)
		case r.peek().isAny("primary", "unique", "check", "references"):
			r.constraintBody(&constraint)
			*constraints = append(*constraints, constraint)
		case constraint.Name != "" || r.accept("not"):
			r.unexpected()
		default:
			return column
		}
		if nullable && (column.NotNull || column.Identity != nil) {
			fail(constraint.Pos, `conflicting NULL/NOT NULL declarations for column "%s"`, column.Name)
		}
	}
}

// columnValue reads DEFAULT or GENERATED.
func (r *reader) columnValue(column *ast.ColumnDef) {
	switch {
	case column.Default != nil || column.Identity != nil:
		fail(r.pos(), `multiple default values specified for column "%s"`, column.Name)
	case r.accept("default"):
		column.Default = r.storedExpr(plainExpr)
	case r.sees("generated", "always", "as", "("):
		r.expect("generated", "always", "as")
		column.Default, column.IsGenerated = r.parenthesizedExpr(), true
		r.expect("stored")
	default:
		column.Identity = new(r.identity())
	}
}

func (r *reader) generatedAlways() bool {
	if r.expect("generated"); r.accept("always") {
		return true
	}
	r.expect("by", "default")
	return false
}

func (r *reader) identity() ast.Identity {
	identity := ast.Identity{Always: r.generatedAlways()}
	if r.expect("as", "identity"); r.accept("(") {
		identity.SequenceOptions = r.sequenceOptions()
		r.expect(")")
	}
	return identity
}

func (r *reader) seesTableConstraint() bool {
	return r.peek().isAny("constraint", "primary", "unique", "check", "foreign") ||
		r.sees("exclude") && r.ahead(1).isAny("using", "(")
}

func (r *reader) tableConstraint() ast.Constraint {
	constraint := ast.Constraint{Pos: r.pos()}
	if r.accept("constraint") {
		constraint.Name = r.name()
	}
	if r.sees("exclude") {
		unsupported(r.pos(), "an EXCLUDE constraint")
	}
	if r.accept("foreign", "key") {
		constraint.Columns = parenthesized(r, r.ident)
	}
	if r.sees("references") != (constraint.Columns != nil) {
		r.unexpected()
	}
	r.constraintBody(&constraint)
	return constraint
}

// constraintBody reads a key's columns too, unless the constraint has them.
func (r *reader) constraintBody(c *ast.Constraint) {
	switch r.expectAny("primary", "unique", "check", "references") {
	case "primary":
		r.expect("key")
		c.Kind = ast.PrimaryKey
		r.keyColumns(c)
	case "unique":
		c.Kind, c.NullsNotDistinct = ast.Unique, r.nullsNotDistinct()
		r.keyColumns(c)
	case "check":
		c.Kind, c.Check = ast.Check, r.parenthesizedExpr()
	default:
		r.references(c)
	}
	r.constraintAttributes(c)
	if c.Deferrable && c.Kind == ast.Check {
		failWith(sqlerr.FeatureNotSupported, c.Pos, "CHECK constraints cannot be marked DEFERRABLE")
	}
	if c.NotValid && (c.Kind == ast.PrimaryKey || c.Kind == ast.Unique) {
		failWith(sqlerr.FeatureNotSupported, c.Pos, "PRIMARY KEY and UNIQUE constraints cannot be marked NOT VALID")
	}
}

func (r *reader) keyColumns(c *ast.Constraint) {
	switch {
	case c.Columns != nil:
	case r.accept("using", "index"):
		c.UsingIndex = r.name()
	default:
		c.Columns, c.Include = parenthesized(r, r.ident), r.included()
	}
	if r.accept("with") {
		r.options(true) // They are hints on the pages of a B-tree.
	}
	r.refuse("USING INDEX TABLESPACE")
}

func (r *reader) references(c *ast.Constraint) {
	c.Kind, c.Parent, c.ParentColumns, c.OnUpdate, c.OnDelete = ast.ForeignKey, r.tableName(), r.columnNames(), "a", "a"
	r.refuse("MATCH PARTIAL")
	c.MatchFull = r.accept("match") && r.expectAny("full", "simple") == "full"
	for r.sees("on") && r.ahead(1).isAny("update", "delete") {
		r.next()
		if r.accept("update") {
			c.OnUpdate = r.referentialAction()
			continue
		}
		r.next()
		if c.OnDelete = r.referentialAction(); c.OnDelete == "n" || c.OnDelete == "d" {
			c.SetColumns = r.columnNames()
		}
	}
}

func (r *reader) referentialAction() (letter string) {
	switch {
	case r.accept("no", "action"):
		return "a"
	case r.accept("set"):
		return r.expectAny("null", "default")[:1]
	}
	return r.expectAny("restrict", "cascade")[:1]
}

func (r *reader) constraintAttributes(c *ast.Constraint) {
	for isFixed := false; ; {
		switch {
		case r.accept("deferrable"):
			c.Deferrable = true
		case r.accept("not", "deferrable"):
			isFixed = true
		case r.accept("initially"):
			c.Deferred = r.expectAny("deferred", "immediate") == "deferred"
		case r.accept("not", "valid"):
			c.NotValid = true
		case r.accept("no", "inherit"): // No table inherits.
		case isFixed && (c.Deferred || c.Deferrable):
			fail(c.Pos, "constraint declared INITIALLY DEFERRED must be DEFERRABLE")
		default:
			c.Deferrable = c.Deferrable || c.Deferred
			return
		}
	}
}
