package engine

import (
	"errors"
	"io"
	"strings"
	"time"

	"github.com/stagecut/stagecut/engine/report"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/exec"
	"github.com/stagecut/stagecut/physical/explain"
	"github.com/stagecut/stagecut/sql/ast"
)

var explainFormats = map[string]explain.Format{"text": explain.Text, "json": explain.JSON, "dot": explain.DOT, "mermaid": explain.Mermaid}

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
				err = sqlerr.Unsupported("EXPLAIN format \"%s\"", value).WithHint("The formats are TEXT, JSON, DOT, MERMAID and HTML.")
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
	options, err := readExplainOptions(node.Options)
	if err != nil {
		return nil, err
	}
	for _, name := range options.unmet {
		s.warn(sqlerr.Warning, "EXPLAIN option "+name+" has no effect")
	}
	query, c, err := s.bindExplained(node.Statement)
	if err != nil {
		return nil, err
	}
	var lines []string
	began := time.Now()
	report := func(execution *exec.Execution) (err error) {
		if options.html {
			lines, err = s.drawPage(history.Finished, began, outline(execution))
		} else {
			lines, err = explain.Analyze(execution, options.format)
		}
		return err
	}
	switch {
	case c == nil && s.onSpark(query), c != nil && s.changeOnSpark(c):
		lines, err = s.explainOnSpark(query, options)
	case !options.analyze:
		var plan *exec.Plan
		if plan, err = s.plan(query); err == nil && options.html {
			lines, err = s.drawPage(history.Planned, began, explain.Outline(plan.Tree(), nil))
		} else if err == nil {
			lines, err = explain.Plan(plan, options.format)
		}
	case c == nil:
		err = s.measure(query, report)
	default:
		if err = s.checkWritable(node.Statement); err == nil {
			_, err = s.apply(c, report)
		}
	}
	if err != nil {
		return nil, err
	}
	rows := make([][]string, len(lines))
	for i := range lines {
		rows[i] = lines[i : i+1]
	}
	return textResult("EXPLAIN", options.columns(), rows), nil
}

// drawPage returns, as one value, the page that shows the statement's stages.
func (s *statement) drawPage(state history.State, began time.Time, stages []history.Stage) ([]string, error) {
	entry := history.Entry{
		Origin: s.session.origin(), State: state, Start: began, End: time.Now(),
		Rows: history.NoRows, Threads: s.db.scheduler.Threads(),
	}
	entry.Add(stages)
	var page strings.Builder
	err := report.File(&page, &entry)
	return []string{strings.TrimSpace(page.String())}, err
}

// bindExplained returns the query that a statement runs and, if it writes, its change.
func (s *statement) bindExplained(node ast.Statement) (logical.Query, *change, error) {
	if query, ok := node.(*ast.Query); ok {
		bound, err := s.bound(s.binder.Query(query))
		return bound, nil, err
	}
	c, err := s.planChange(node)
	if err != nil {
		return logical.Query{}, nil, err
	}
	if c.query.Root == nil {
		return c.query, nil, sqlerr.Unsupported("EXPLAIN of a statement that runs no query")
	}
	return c.query, c, nil
}

// measure runs a query, drops its rows, and lets inspect see how it went.
func (s *statement) measure(query logical.Query, inspect func(*exec.Execution) error) error {
	plan, err := s.plan(query)
	if err != nil {
		return err
	}
	execution := s.launch(plan, true)
	defer execution.Close()
	// The rows are read as a client reads them, so that the plan is the same.
	for err == nil {
		_, err = execution.Next()
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	return inspect(execution)
}
