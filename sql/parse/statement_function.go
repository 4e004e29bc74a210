package parse

import (
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

func (r *reader) createFunction(create ast.Create) *ast.CreateFunction {
	f := &ast.CreateFunction{
		Pos: create.Pos, OrReplace: create.OrReplace, Name: r.tableName(), Params: r.parameters(),
		Volatility: "volatile",
	}
	switch {
	case r.accept("returns", "table"):
		f.IsSet = true
		f.Params = append(f.Params, parenthesized(r, func() ast.Parameter {
			return ast.Parameter{Pos: r.pos(), Mode: ast.TableMode, Name: r.label(), Type: r.typeSource()}
		})...)
	case !r.sees("returns", "null") && r.accept("returns"):
		f.IsSet, f.Returns = r.accept("setof"), r.typeSource()
	}
	var hasLanguage, hasBody bool
	for !r.atStatementEnd() {
		switch {
		case r.accept("language"):
			if pos, name := r.pos(), r.optionValue(); !strings.EqualFold(name, "sql") {
				unsupported(pos, "a function in language "+name)
			}
			hasLanguage = true
		case r.peek().isAny("as", "return", "begin") && !hasBody:
			hasLanguage, hasBody = hasLanguage || !r.sees("as"), true
			f.Body = r.functionBody()
		default:
			r.functionOption(f)
		}
	}
	if !hasLanguage || !hasBody {
		failWith(sqlerr.InvalidFunctionDefinition, f.Pos, "a function needs a language and a body")
	}
	return f
}

func (r *reader) functionBody() string {
	switch r.next().Text {
	case "as":
		return r.stringValue()
	case "return":
		return "SELECT " + r.storedExpr(anyExpr).Text
	}
	r.expect("atomic")
	r.skipSemicolons()
	start, body := r.pos(), ""
	if r.sees("return") {
		body = r.functionBody()
	} else {
		r.queryOrChange()
		body = r.sourceSince(start)
	}
	if r.skipSemicolons(); !r.accept("end") {
		unsupported(r.pos(), "a function of several statements")
	}
	return body
}

// functionOption drops what only guides a planner that does not see the body.
func (r *reader) functionOption(f *ast.CreateFunction) {
	r.accept("external")
	r.refuse("SECURITY DEFINER", "WINDOW", "TRANSFORM", "SUPPORT")
	switch {
	case r.sees("set"):
		unsupported(r.pos(), "a function's own settings")
	case r.peek().isAny("immutable", "stable", "volatile"):
		f.Volatility = r.next().Text
	case r.accept("strict"), r.accept("returns", "null", "on", "null", "input"):
		f.IsStrict = true
	case r.acceptAny("parallel", "cost", "rows") != "":
		r.optionValue()
	case r.accept("called", "on", "null", "input"), r.accept("security", "invoker"), r.accept("not", "leakproof"):
	default:
		r.expect("leakproof")
	}
}

func (r *reader) parameters() []ast.Parameter {
	if r.accept("(", ")") {
		return nil
	}
	return parenthesized(r, r.parameter)
}

func (r *reader) parameter() ast.Parameter {
	p := ast.Parameter{Pos: r.pos(), Mode: r.parameterMode()}
	if !r.seesLoneType() {
		if p.Name = r.label(); p.Mode == ast.InMode {
			p.Mode = r.parameterMode()
		}
	}
	if p.Type = r.typeSource(); r.acceptAny("default", "=") != "" {
		p.Default = r.storedExpr(anyExpr)
	}
	return p
}

func (r *reader) parameterMode() ast.ParameterMode {
	switch {
	case r.accept("inout"), r.accept("in", "out"):
		return ast.InOutMode
	case r.accept("out"):
		return ast.OutMode
	case r.accept("variadic"):
		return ast.VariadicMode
	}
	r.accept("in")
	return ast.InMode
}

// seesLoneType tells a type of several words, such as double precision, from a name and a type.
func (r *reader) seesLoneType() (isLone bool) {
	var notAType error
	defer sqlerr.Catch(&notAType)
	trial := *r
	trial.typeName()
	return trial.peek().isAny(",", ")", "default", "=", "%")
}

func (r *reader) typeSource() ast.TypeSource {
	start, name := r.pos(), r.typeName()
	if r.sees("%") {
		unsupported(r.pos(), "%TYPE")
	}
	return ast.TypeSource{TypeName: name, Text: r.sourceSince(start)}
}
