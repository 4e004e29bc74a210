// Package explain shows how a query is cut into stages, why, and at what cost. It is an
// engine part, not supported API.
//
// [NewGraph] describes the stages that the scheduler really cuts from a plan's lineage.
// Every format is drawn from that one [Graph].
package explain

import (
	"encoding/json"
	"strings"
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
