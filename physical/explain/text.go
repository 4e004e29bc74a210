package explain

import (
	"fmt"
	"strings"

	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/display"
)

const (
	textWidth = 100
	// figures lays out an operator's rows, estimate and time, in figuresWidth columns.
	figures      = "%12s%12s%10s"
	figuresWidth = 34
	// maxDepth is the deepest that operators are indented. Deeper ones are marked with their depth.
	maxDepth = 20
)

// text shows each stage as a heading and a body.
func (g *Graph) text(body func(*page, *Stage)) []string {
	p := &page{width: textWidth}
	for _, s := range g.Stages {
		if s.ID > 0 {
			p.lines = append(p.lines, "")
		}
		p.write(0, s.title()+s.waits())
		p.run(s.StageRun)
		body(p, s)
	}
	if g.Advice != nil {
		p.advice(g.Advice)
	}
	return p.lines
}

func (p *page) advice(all []history.Advice) {
	if len(all) == 0 {
		p.lines = append(p.lines, "", "Advice: none")
	}
	for _, advice := range all {
		heading := fmt.Sprintf("Advice for stage %d: saves %s", advice.Stage, display.Bytes(advice.SavesBytes))
		if advice.RewritesBytes > 0 {
			heading += " a run, and rewrites " + display.Bytes(advice.RewritesBytes) + " once"
		}
		p.lines = append(p.lines, "", heading)
		for line, rest := "", display.Printable(advice.Why); rest != ""; {
			line, rest = display.CutLine(rest, p.width-2)
			p.lines = append(p.lines, "  "+line)
		}
		// SQL is not wrapped, so that it can be pasted.
		for statement := range strings.Lines(advice.SQL) {
			p.lines = append(p.lines, "    "+display.Printable(strings.TrimSuffix(statement, "\n")))
		}
	}
}

func (s *Stage) title() string {
	return fmt.Sprintf("Stage %d  %s  %s", s.ID, s.Kind, display.Counted(s.Partitions, "partition"))
}

func (s *Stage) waits() (text string) {
	if len(s.Parents) > 0 {
		text = "  after " + numbers(s.Parents)
	}
	if len(s.KeyFilterParents) > 0 {
		text += "  (" + numbers(s.KeyFilterParents) + " only for a key filter)"
	}
	return text
}

func (p *page) run(r *StageRun) {
	if r == nil {
		return
	}
	p.write(2, fmt.Sprintf("%s in %s (%s of task time), rows out %s, skew %.1f",
		display.Counted(r.Tasks, "task"), display.Millis(r.Millis), display.Millis(r.TaskMillis),
		display.Count(r.Rows), r.Skew))
	p.write(2, fmt.Sprintf("shuffle read %s, shuffle write %s, spill %s, peak memory %s",
		display.Bytes(r.ShuffleReadBytes), display.Bytes(r.ShuffleWriteBytes), display.Bytes(r.SpillBytes),
		display.Bytes(r.PeakMemoryBytes)))
	if r.Requests > 0 {
		p.write(2, display.Counted(int(r.Requests), "request")+" fetched "+display.Bytes(r.FetchedBytes))
	}
	if r.Retried+r.Recomputed > 0 {
		p.write(2, fmt.Sprintf("%s retried, %d recomputed", display.Counted(r.Retried, "task"), r.Recomputed))
	}
}

func (p *page) operators(s *Stage) {
	if s.Plan.OperatorRun != nil {
		p.lines = append(p.lines,
			padded("", p.width-figuresWidth)+fmt.Sprintf(figures, "rows", "estimated", "own time"))
	}
	var reason string
	if s.Exchange != nil {
		reason = s.Exchange.Reason
	}
	p.operator(s.Plan, 1, reason)
}

func (p *page) operator(o *Operator, depth int, cut string) {
	indent, text := 2*min(depth, maxDepth), o.String()
	if depth > maxDepth {
		text = fmt.Sprintf("[depth %d] %s", depth, text)
	}
	if first, room := len(p.lines), p.width-figuresWidth; o.OperatorRun == nil {
		p.write(indent, text)
	} else {
		p.wrap(indent, text, room)
		p.lines[first] = padded(p.lines[first], room) +
			fmt.Sprintf(figures, display.Count(o.Rows), display.Count(o.EstimatedRows), display.Millis(o.Millis))
	}
	var skipped string
	if o.OperatorRun != nil && o.SkippedRows > 0 {
		skipped = fmt.Sprintf("%s of %s rows, by their bounds", display.Count(o.SkippedRows),
			display.Count(o.TableRows))
	}
	for _, note := range [][2]string{{"cut", cut}, {"narrow", o.Narrow}, {"adapted", o.Adapted}, {"skipped", skipped}} {
		if note[1] != "" {
			p.note(indent, note[0]+": "+note[1])
		}
	}
	for _, input := range o.Inputs {
		p.operator(input, depth+1, "")
	}
}

// String returns the operator's line, without its notes and figures.
func (o *Operator) String() string {
	switch {
	case o.From != nil && o.Detail != "":
		return fmt.Sprintf("%s %s from stage %d", o.Name, o.Detail, *o.From)
	case o.From != nil:
		return fmt.Sprintf("%s stage %d", o.Name, *o.From)
	case o.Detail != "":
		return o.Name + " " + o.Detail
	}
	return o.Name
}

func (p *page) rdds(s *Stage) {
	const dependencyColumn = 52
	for _, rdd := range s.RDDs {
		text := fmt.Sprintf("  RDD %-3d %-17s %s", rdd.ID, rdd.Name, display.Counted(rdd.Partitions, "partition"))
		if rdd.Partitioner != "" {
			text += " by " + rdd.Partitioner
		}
		if len(rdd.Dependencies) == 0 {
			p.lines = append(p.lines, text)
		}
		for _, d := range rdd.Dependencies {
			p.write(0, padded(text+" ", dependencyColumn)+d.String())
			text = ""
		}
	}
}

func (d Dependency) String() string {
	if d.Stage == nil {
		return fmt.Sprintf("narrow: %s on RDD %d", d.Kind, d.RDD)
	}
	return fmt.Sprintf("wide: %s of RDD %d, stage %d", d.Kind, d.RDD, *d.Stage)
}

func numbers(ids []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(ids), "[]"), " ", ", ")
}
