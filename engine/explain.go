package engine

import (
	"cmp"
	"strings"

	"github.com/stagecut/stagecut/engine/advise"
	"github.com/stagecut/stagecut/engine/backend"
	"github.com/stagecut/stagecut/engine/copy"
	"github.com/stagecut/stagecut/engine/dml"
	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/display"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/explain"
	physical "github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage"
)

var explainFormats = map[string]explain.Format{
	"text": explain.Text, "json": explain.JSON, "dot": explain.DOT, "mermaid": explain.Mermaid,
}

type explainOptions struct {
	analyze, advise bool
	format          explain.Format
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
		case "advise":
			chosen.advise, err = switchedOn(option)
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
	if chosen.advise && (chosen.format == explain.DOT || chosen.format == explain.Mermaid) {
		return chosen, sqlerr.Unsupported("EXPLAIN (ADVISE) as a drawing")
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
	if options.advise {
		s.node, s.names.Origins = node.Statement, map[storage.Table]resolve.Origin{}
	}
	plan, err := s.planExplained(node.Statement)
	if err == nil && options.analyze {
		err = s.checkWritable(node.Statement)
	}
	if err != nil {
		return nil, err
	}
	lines, err := s.explainAll(plan, asked)
	if err != nil {
		return nil, err
	}
	if usage := &s.names.Listed.Usage; options.analyze && options.format == explain.Text && !options.html &&
		usage.Requests.Load() > 0 {
		lines = append(lines, "", "Planning: "+display.Counted(int(usage.Requests.Load()),
			"request")+" fetched "+display.Bytes(usage.Bytes.Load()))
	}
	rows := make([][]string, len(lines))
	for i := range lines {
		rows[i] = lines[i : i+1]
	}
	return textResult("EXPLAIN", options.columns(), rows), nil
}

// explainAll returns the lines of a statement's own plan and, in a format of lines, those of its steps and sequels.
func (s *statement) explainAll(own dml.Plan, asked backend.Explain) (lines []string, err error) {
	showsAll := asked.Page == nil && (asked.Format == explain.Text || asked.Format == explain.Lineage)
	defer func() { s.runner.Execute, s.runner.IsDry = s.execute, false }()
	s.runner.IsDry = !asked.Analyze
	s.runner.Execute = func(plan dml.Plan) (int64, error) {
		query, runner, err := s.optimizeFor(plan.Query, plan.IsLocal)
		var shown []string
		if asked.Advise = nil; s.names.Origins != nil && plan.Purpose == "" {
			asked.Advise = func(root *physical.Node, metrics fragment.Metrics) ([]history.Advice, error) {
				survey := advise.NewSurvey(root, metrics, s.session.db.shared.Memory.Limit())
				return s.adviceFor(plan.Query, survey, asked.Analyze)
			}
		}
		if s.record.Announce(plan.Purpose); err == nil {
			shown, err = runner.Explain(s.request(query), asked)
		}
		if showsAll && lines != nil {
			lines = append(lines, "")
		}
		if showsAll && lines != nil || showsAll && plan.Purpose != "" {
			lines = append(lines, cmp.Or(plan.Purpose, "Then the statement itself")+":", "")
		}
		if showsAll || plan.Purpose == "" {
			lines = append(lines, shown...)
		}
		return 0, err
	}
	if _, isWrite := own.Query.Root.(*logical.Write); isWrite {
		_, err = s.runner.Run(own)
	} else if s.runner.HasSteps() {
		_, err = s.runner.Run(s.runner.Keep(own.Query))
	} else {
		_, err = s.runner.Execute(own)
	}
	return lines, err
}

// planExplained binds the statement that EXPLAIN shows.
func (s *statement) planExplained(node ast.Statement) (plan dml.Plan, err error) {
	switch node := node.(type) {
	case *ast.Query:
		plan.Query, err = s.bind(node)
	case *ast.Copy:
		plan, err = copy.Explained(&s.runner, node)
	default:
		if plan, err = s.planWrite(node); err == nil && plan.Query.Root == nil {
			err = sqlerr.Unsupported("EXPLAIN of a statement that runs no query")
		}
	}
	return plan, err
}
