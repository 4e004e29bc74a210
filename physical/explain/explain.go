// Package explain shows how a query is cut into stages, why, and at what cost. It is an
// engine part, not supported API.
//
// [NewGraph] describes the stages that the scheduler really cuts from a plan's lineage.
// Every format is drawn from that one [Graph].
package explain

import (
	"encoding/json"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/physical/exec"
)

// Format is a way to show a Graph.
type Format uint8

// The formats.
const (
	Text    Format = iota // each stage's operators
	JSON                  // the whole Graph, on one line
	Lineage               // each stage's RDDs and their dependencies
	DOT                   // a drawing for Graphviz
	Mermaid               // a drawing for Markdown
)

// Plan returns the lines that show a plan as it runs without adaptive execution. It runs nothing.
func Plan(plan *exec.Plan, format Format) ([]string, error) {
	return NewGraph(plan.Tree(), nil).Lines(format)
}

// Analyze returns the lines that show a measured execution, whose result has been read.
func Analyze(execution *exec.Execution, format Format) ([]string, error) {
	root := execution.Tree()
	if root == nil {
		return nil, sqlerr.New(sqlerr.InternalError, "cannot analyze a query that has not run")
	}
	return NewGraph(root, execution.Metrics()).Lines(format)
}

// Lines shows the graph in a format.
func (g *Graph) Lines(format Format) ([]string, error) {
	switch format {
	case JSON:
		return g.json()
	case Lineage:
		return g.text((*page).rdds), nil
	case DOT:
		return g.dot(), nil
	case Mermaid:
		return g.mermaid(), nil
	}
	return g.text((*page).operators), nil
}

func (g *Graph) json() ([]string, error) {
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(g); err != nil {
		return nil, err
	}
	return []string{strings.TrimSuffix(line.String(), "\n")}, nil
}
