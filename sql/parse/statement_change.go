package parse

import (
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
)

// change reads INSERT, UPDATE or DELETE.
func (r *reader) change(with *ast.With) (statement ast.Statement) {
	pos := r.pos()
	r.refuse("MERGE")
	switch r.expectAny("insert", "update", "delete") {
	case "insert":
		statement = r.insert(pos, with)
	case "update":
		update := &ast.Update{Pos: pos, With: with, Table: r.target()}
		r.expect("set")
		update.Set = r.assignments()
		update.From, update.Where = r.changedRows("from")
		statement = update
	case "delete":
		r.expect("from")
		deletion := &ast.Delete{Pos: pos, With: with, Table: r.target()}
		deletion.Using, deletion.Where = r.changedRows("using")
		statement = deletion
	}
	r.refuse("RETURNING")
	return statement
}

func (r *reader) insert(pos ast.Pos, with *ast.With) *ast.Insert {
	r.expect("into")
	insert := &ast.Insert{Pos: pos, Table: r.tableName()}
	if r.accept("as") {
		r.name() // only ON CONFLICT and RETURNING could use it
	}
	insert.Columns = r.columnNames()
	r.refuse("OVERRIDING")
	if insert.Columns != nil || !r.accept("default", "values") {
		insert.Query = r.parseQuery()
	}
	switch {
	case with == nil || insert.Query == nil:
	case insert.Query.With == nil:
		insert.Query.With = with
	default:
		insert.Query = &ast.Query{Pos: with.Pos, With: with, Body: insert.Query}
	}
	r.refuse("ON CONFLICT")
	return insert
}

func (r *reader) target() *ast.TableRef {
	table := &ast.TableRef{TableName: r.relation()}
	if r.accept("as") || r.peek().Allows(lex.AsName) && !r.sees("set") {
		table.Alias = ast.Alias{Pos: r.pos(), Name: r.name()}
	}
	return table
}

// assignments reads a SET list, taking (a, b) = (1, 2) apart.
func (r *reader) assignments() (set []ast.Assignment) {
	for more := true; more; more = r.accept(",") {
		columns := r.columnNames()
		if columns == nil {
			column := r.ident()
			if r.peek().isAny("[", ".") {
				unsupported(r.pos(), "assignment to part of a column")
			}
			r.expect("=")
			set = append(set, ast.Assignment{Column: column, Value: r.parseExpr(anyExpr)})
			continue
		}
		r.expect("=")
		pos := r.pos()
		row, ok := r.parseExpr(anyExpr).(*ast.Row)
		if !ok {
			unsupported(pos, "a multiple-column UPDATE from anything but a row of values")
		}
		if len(row.Fields) != len(columns) {
			fail(pos, "number of columns does not match number of values")
		}
		for i, column := range columns {
			set = append(set, ast.Assignment{Column: column, Value: row.Fields[i]})
		}
	}
	return set
}

// changedRows reads the optional FROM list, which keyword introduces, and WHERE.
func (r *reader) changedRows(keyword string) (from []ast.FromItem, where ast.Expr) {
	if r.accept(keyword) {
		from = r.parseFrom()
	}
	r.refuse("WHERE CURRENT OF")
	if r.accept("where") {
		where = r.parseExpr(anyExpr)
	}
	return from, where
}

func (r *reader) truncate(pos ast.Pos) *ast.Truncate {
	r.accept("table")
	truncate := &ast.Truncate{Pos: pos, Tables: commaList(r, r.relation)}
	// Without sequences and foreign keys, these all mean the same.
	if r.acceptAny("restart", "continue") != "" {
		r.expect("identity")
	}
	r.acceptAny("cascade", "restrict")
	return truncate
}

func (r *reader) analyze(pos ast.Pos) *ast.Analyze {
	analyze := &ast.Analyze{Pos: pos}
	if r.peek().isAny("(", "verbose") {
		unsupported(r.pos(), "ANALYZE with options")
	}
	if !r.atStatementEnd() {
		analyze.Tables = commaList(r, r.tableName)
	}
	if r.sees("(") {
		unsupported(r.pos(), "ANALYZE with a column list")
	}
	return analyze
}

func (r *reader) copy(pos ast.Pos) *ast.Copy {
	c := &ast.Copy{Pos: pos}
	if r.accept("(") {
		if r.peek().isAny("insert", "update", "delete") {
			unsupported(r.pos(), "COPY of a data-modifying statement")
		}
		c.Query = r.parseQuery()
		r.expect(")", "to")
	} else {
		if r.sees("binary") {
			c.Options = append(c.Options, r.oldCopyOption())
		}
		c.Table, c.Columns = r.tableName(), r.columnNames()
		c.From = r.expectAny("from", "to") == "from"
	}
	r.refuse("PROGRAM")
	if c.Stdio = r.acceptAny("stdin", "stdout") != ""; !c.Stdio {
		c.Path = r.stringValue()
	}
	if at := r.pos(); r.accept("using", "delimiters") || r.accept("delimiters") {
		c.Options = append(c.Options, ast.Option{Pos: at, Name: "delimiter", Values: []string{r.stringValue()}})
	}
	r.accept("with")
	if r.sees("(") {
		c.Options = append(c.Options, r.options(false)...)
	} else {
		for !r.atStatementEnd() && !r.sees("where") {
			c.Options = append(c.Options, r.oldCopyOption())
		}
	}
	if r.sees("where") {
		unsupported(r.pos(), "COPY ... WHERE")
	}
	return c
}

// oldCopyOption reads an option without parentheses, as psql users still type them.
func (r *reader) oldCopyOption() ast.Option {
	option := ast.Option{Pos: r.pos()}
	option.Name = r.expectAny("binary", "csv", "freeze", "header",
		"delimiter", "null", "quote", "escape", "encoding", "force")
	switch option.Name {
	case "binary", "csv":
		option.Name, option.Values = "format", []string{option.Name}
	case "freeze", "header":
	case "force":
		if r.accept("not", "null") {
			option.Name = "force_not_null"
		} else {
			option.Name += "_" + r.expectAny("quote", "null")
		}
		if option.List = !r.accept("*"); option.List {
			option.Values = commaList(r, r.name)
		} else {
			option.Values = []string{"*"}
		}
	default:
		r.accept("as")
		option.Values = []string{r.stringValue()}
	}
	return option
}
