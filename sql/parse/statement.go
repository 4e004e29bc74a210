package parse

import (
	"strings"

	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
)

func (r *reader) statement() ast.Statement {
	pos := r.pos()
	if r.seesQuery() || r.peek().startsChange() {
		return r.selectInto()
	}
	if statement := r.sessionObject(pos); statement != nil {
		return statement
	}
	if statement := r.accessStatement(pos); statement != nil {
		return statement
	}
	r.refuse("CALL", "CHECKPOINT", "CLUSTER", "COMMIT PREPARED", "DO", "IMPORT FOREIGN SCHEMA", "LISTEN", "LOAD",
		"NOTIFY", "REINDEX", "ROLLBACK PREPARED", "SECURITY LABEL")
	switch {
	case r.accept("comment"):
		return r.comment(pos)
	case r.accept("refresh"):
		return r.refresh(pos)
	case r.accept("lock"):
		return r.lock(pos)
	case r.accept("vacuum"):
		return r.analyze(&ast.Analyze{Pos: pos, Vacuum: true, SkipsAnalysis: true})
	case r.accept("create"):
		return r.create(pos)
	case r.accept("drop"):
		return r.drop(pos)
	case r.accept("alter"):
		return r.alter(pos)
	case r.accept("truncate"):
		return r.truncate(pos)
	case r.accept("analyze"), r.accept("analyse"):
		return r.analyze(&ast.Analyze{Pos: pos})
	case r.accept("cache"):
		r.expect("table")
		return &ast.Cache{Pos: pos, Table: r.tableName()}
	case r.accept("uncache"):
		r.expect("table")
		return &ast.Cache{Pos: pos, Uncache: true, IfExists: r.accept("if", "exists"), Table: r.tableName()}
	case r.accept("copy"):
		return r.copy(pos)
	case r.accept("explain"):
		return r.explain(pos)
	case r.accept("set"):
		return r.set(pos)
	case r.accept("reset"):
		return &ast.Reset{Pos: pos, Name: r.shownSetting()}
	case r.sees("show", "tables") && !r.ahead(2).Is(".") && r.accept("show", "tables"):
		return r.showTables()
	case r.accept("show"):
		return &ast.Show{Pos: pos, Name: r.shownSetting()}
	}
	return r.transaction(pos)
}

func (r *reader) seesQuery() bool {
	return r.peek().isAny("select", "with", "values", "table", "from", "(") || r.seesAnalystQuery()
}

// selectInto reads a query, which with INTO is a CREATE TABLE AS, or a change after WITH.
func (r *reader) selectInto() ast.Statement {
	into := &ast.CreateTable{}
	r.into = into
	statement := r.queryOrChange()
	if r.into = nil; into.Name.Name == "" {
		return statement
	}
	into.Query = statement.(*ast.Query)
	return into
}

// queryOrChange looks past any WITH clause to see what it belongs to.
func (r *reader) queryOrChange() ast.Statement {
	if r.peek().startsChange() {
		return r.change(nil)
	}
	for n := 0; r.sees("with"); n = r.after(n) {
		t := r.ahead(n)
		if t.Kind == lex.End || t.isAny("select", "from", ";", ")") {
			break
		}
		if t.Is("(") && r.ahead(r.after(n)).startsChange() {
			return r.change(r.parseWith())
		}
	}
	return r.parseQuery()
}

func (r *reader) explain(pos ast.Pos) *ast.Explain {
	explain := &ast.Explain{Pos: pos}
	if r.sees("(") && !r.peek().opensQuery {
		explain.Options = r.options(false)
	} else {
		if at := r.pos(); r.acceptAny("analyze", "analyse") != "" {
			explain.Options = append(explain.Options, ast.Option{Pos: at, Name: "analyze"})
		}
		if at := r.pos(); r.accept("verbose") {
			explain.Options = append(explain.Options, ast.Option{Pos: at, Name: "verbose"})
		}
	}
	if !r.seesQuery() && !r.peek().startsChange() && !r.peek().isAny("create", "declare", "execute", "copy") {
		r.unexpected()
	}
	explain.Statement = r.statement()
	return explain
}

// options reads (name [value], ...), or (name [= value], ...) if equals is set.
func (r *reader) options(equals bool) []ast.Option {
	r.expect("(")
	options := commaList(r, func() ast.Option {
		option := ast.Option{Pos: r.pos(), Name: r.label()}
		if equals && r.accept(".") {
			option.Name += "." + r.label()
		}
		if option.Name == "analyse" {
			option.Name = "analyze"
		}
		if r.peek().isAny(",", ")") {
			return option
		}
		if equals {
			r.expect("=")
		}
		if option.List = r.accept("("); option.List {
			option.Values = commaList(r, r.optionValue)
			r.expect(")")
		} else if r.accept("*") {
			option.Values = []string{"*"}
		} else {
			option.Values = []string{r.optionValue()}
		}
		return option
	})
	r.expect(")")
	return options
}

// optionValue reads a word, a string or a signed number.
func (r *reader) optionValue() string {
	sign := r.acceptAny("+", "-")
	t := r.peek()
	number := t.Kind == lex.Integer || t.Kind == lex.Decimal
	return strings.TrimPrefix(sign, "+") + r.take(number || sign == "" && (t.Kind == lex.String || t.Allows(0)))
}
