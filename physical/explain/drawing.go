package explain

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// The widths of the text in a stage's box, and beside an arrow.
const (
	boxWidth   = 80
	arrowWidth = 36
)

// box returns the text that a drawing shows for a stage. Its cut is explained on the arrows that leave it.
func (s *Stage) box() []string {
	p := &page{width: boxWidth}
	if s.StageRun != nil {
		p.width = textWidth
	}
	p.write(0, s.title())
	p.run(s.StageRun)
	p.operators(&Stage{Plan: s.Plan})
	return p.lines
}

// arrow leads from a stage to one that waits for it.
type arrow struct {
	from, to int
	label    []string
	// dashed marks a wait for a key filter alone.
	dashed bool
}

func (g *Graph) arrows() iter.Seq[arrow] {
	return func(yield func(arrow) bool) {
		for _, s := range g.Stages {
			for _, parent := range s.Parents {
				p, dashed := page{width: arrowWidth}, slices.Contains(s.KeyFilterParents, parent)
				if exchange := g.Stages[parent].Exchange; dashed {
					p.write(0, "key filter")
				} else {
					p.write(0, exchange.Kind+" shuffle")
					p.write(0, exchange.Reason)
				}
				if !yield(arrow{from: parent, to: s.ID, label: p.lines, dashed: dashed}) {
					return
				}
			}
		}
	}
}

var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `&`, `&amp;`, "\n", `\l`)

// dotLabel returns lines as a quoted string that Graphviz sets flush left.
func dotLabel(lines []string) string {
	return `"` + dotEscapes.Replace(strings.Join(lines, "\n")+"\n") + `"`
}

func (g *Graph) dot() []string {
	lines := []string{"digraph stages {", `  node [shape=box, fontname="monospace"];`}
	for _, s := range g.Stages {
		lines = append(lines, fmt.Sprintf("  stage%d [label=%s];", s.ID, dotLabel(s.box())))
	}
	for a := range g.arrows() {
		style := "solid"
		if a.dashed {
			style = "dashed"
		}
		lines = append(lines,
			fmt.Sprintf("  stage%d -> stage%d [style=%s, label=%s];", a.from, a.to, style, dotLabel(a.label)))
	}
	return append(lines, "}")
}

// mermaidMarkup matches whatever Mermaid, or the Markdown and HTML inside its labels, might act on.
var mermaidMarkup = regexp.MustCompile(`[^\pL\pN ,.=()\[\]'_+/-]|\b_+|_+\b|\]\(`)

func mermaidLabel(lines []string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = mermaidMarkup.ReplaceAllStringFunc(line, func(markup string) string {
			var codes strings.Builder
			for _, r := range markup {
				fmt.Fprintf(&codes, "#%d;", r)
			}
			return codes.String()
		})
		// HTML would shrink a run of ordinary spaces to one.
		escaped[i] = strings.ReplaceAll(escaped[i], "  ", "\u00a0\u00a0")
	}
	return `"` + strings.Join(escaped, "<br/>") + `"`
}

func (g *Graph) mermaid() []string {
	lines := []string{"flowchart TD", "  classDef default text-align:left,font-family:monospace,white-space:nowrap"}
	for _, s := range g.Stages {
		lines = append(lines, fmt.Sprintf("  stage%d[%s]", s.ID, mermaidLabel(s.box())))
	}
	for a := range g.arrows() {
		link := "-->"
		if a.dashed {
			link = "-.->"
		}
		lines = append(lines, fmt.Sprintf("  stage%d %s|%s| stage%d", a.from, link, mermaidLabel(a.label), a.to))
	}
	return lines
}
