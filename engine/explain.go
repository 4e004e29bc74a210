package engine

import (
	"strings"

	"github.com/stagecut/stagecut/engine/backend"
	"github.com/stagecut/stagecut/engine/copy"
	"github.com/stagecut/stagecut/engine/dml"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/physical/explain"
	"github.com/stagecut/stagecut/sql/ast"
)

var explainFormats = map[string]explain.Format{
	"text": explain.Text, "json": explain.JSON, "dot": explain.DOT, "mermaid": explain.Mermaid,
}

type explainOptions struct {
	analyze bool
	format  explain.Format
	// unmet are the options that ask for other details than are shown.
	unmet []string
	// html asks for the web page's view instead of any format.
	html bool
}

func readExplainOptions(options []ast.Option) (explainOptions, error) {
	chosen, lineage := explainOptions{format: explain.Text}, false
	for _, option := range options {
		var err error
		switch value := strings.ToLower(strings.Join(option.Values, ",")); option.Name {
		case "analyze", "analyse":
			chosen.analyze, err = switchedOn(option)
		case "lineage":
			lineage, err = switchedOn(option)
		case "format":
			format, known := explainFormats[value]
			if chosen.format, chosen.html = format, value == "html"; !known && !chosen.html {
				err = sqlerr.Unsupported("EXPLAIN format \"%s\"", value).
					WithHint("The formats are TEXT, JSON, DOT, MERMAID and HTML.")
			}
		case "verbose", "costs", "buffers", "settings", "summary", "timing", "wal":
			// These choose among PostgreSQL's details. Of those, times are always shown and the rest never.
			var on bool
			if on, err = switchedOn(option); on != (option.Name == "timing") {
				chosen.unmet = append(chosen.unmet, strings.ToUpper(option.Name))
			}
		default:
			err = sqlerr.New(sqlerr.SyntaxError, "unrecognized EXPLAIN option \"%s\"", option.Name)
		}
		if err != nil {
			return chosen, sqlerr.From(err).At(option.Offset())
		}
	}
	if lineage {
		if chosen.format != explain.Text || chosen.html {
			return chosen, sqlerr.Unsupported("EXPLAIN (LINEAGE) in a format other than TEXT")
		}
		chosen.format = explain.Lineage
	}
	return chosen, nil
}

func switchedOn(option ast.Option) (bool, error) {
	if len(option.Values) == 0 {
		return true, nil
	}
	on, err := types.ParseBool(strings.Join(option.Values, ","))
	if err != nil {
		return false, sqlerr.New(sqlerr.SyntaxError, "%s requires a Boolean value", option.Name)
	}
	return on, nil
}

func (o explainOptions) columns() []Column {
	if o.format == explain.JSON {
		return []Column{{"QUERY PLAN", types.Of(types.JSON)}}
	}
	return []Column{{"QUERY PLAN", types.Of(types.Text)}}
}

func (s *statement) explain(node *ast.Explain) (*Result, error) {
	if execute, ok := node.Statement.(*ast.Execute); ok {
		return s.executePrepared(execute, node)
	}
	options, err := readExplainOptions(node.Options)
	if err != nil {
		return nil, err
	}
	for _, name := range options.unmet {
		s.notices.Warn(sqlerr.Warning, "EXPLAIN option %s has no effect", name)
	}
	asked := backend.Explain{Analyze: options.analyze, Format: options.format}
	if options.html {
		asked.Page = new(s.session.origin())
	}
	plan, err := s.planExplained(node.Statement)
	if err == nil && options.analyze {
		err = s.checkWritable(node.Statement)
	}
	if err != nil {
		return nil, err
	}
	query, runner, err := s.optimizeFor(plan.Query, plan.IsLocal)
	if err != nil {
		return nil, err
	}
	lines, err := runner.Explain(s.request(query), asked)
	if err != nil {
		return nil, err
	}
	rows := make([][]string, len(lines))
	for i := range lines {
		rows[i] = lines[i : i+1]
	}
	return textResult("EXPLAIN", options.columns(), rows), nil
}

// planExplained binds the statement that EXPLAIN shows.
func (s *statement) planExplained(node ast.Statement) (plan dml.Plan, err error) {
	switch node := node.(type) {
	case *ast.Query:
		plan.Query, err = s.bind(node)
	case *ast.Copy:
		plan, err = copy.Explained(s.planner(), node)
	default:
		if plan, err = s.planner().Plan(node); err == nil && plan.Query.Root == nil {
			err = sqlerr.Unsupported("EXPLAIN of a statement that runs no query")
		}
	}
	return plan, err
}
