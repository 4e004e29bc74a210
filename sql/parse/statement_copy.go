package parse

import "github.com/stagecut/stagecut/sql/ast"

func (r *reader) copy(pos ast.Pos) *ast.Copy {
	c := &ast.Copy{Pos: pos}
	if r.accept("(") {
		if r.peek().startsChange() {
			c.Query = r.change(nil)
		} else {
			c.Query = r.queryOrChange()
		}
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
