package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/display"
)

// comparison is two runs side by side.
type comparison struct {
	frame
	Sides   [2]side
	Figures []figure
	Pairs   []pair
}

type side struct {
	*run
	Title    string
	Graphs   []drawnPlan
	Timeline timeline
}

// figure is one measure of both runs.
type figure struct {
	Name   string
	Values [2]string
	// Change goes from the first to the second. Class is "good" or "warn" if it is large enough to mean something.
	Change, Class string
}

// pair is a stage of each run that do the same work. One is nil if its run has no such stage.
type pair struct {
	Stages [2]*stage
	Work   string
	// Time and Written compare them.
	Time, Written figure
}

// Compare writes the page that sets two entries side by side.
func (s Site) Compare(w io.Writer, a, b *history.Entry) error {
	title := fmt.Sprintf("%s and %s", titleOf(a), strings.ToLower(titleOf(b)))
	c := comparison{frame: s.frame(title, "./", a.State == history.Running || b.State == history.Running)}
	for i, e := range [...]*history.Entry{a, b} {
		r := newRun(e, "ab"[i:i+1]+"-")
		c.Sides[i] = side{r, titleOf(e), drawPlans(r, halfWidth), drawTimeline(r, max(a.Duration(), b.Duration()))}
	}
	c.Figures = []figure{
		compare("Time", a.Duration(), b.Duration(), duration),
		compare("Task time", a.Totals.TaskTime, b.Totals.TaskTime, duration),
		compare("Stages", int64(len(a.Stages)), int64(len(b.Stages)), display.Count),
		compare("Rows read", a.Progress().RowsDone, b.Progress().RowsDone, display.Count),
		compare("Shuffled", a.Totals.Shuffled, b.Totals.Shuffled, display.Bytes),
		compare("Spilled", a.Totals.Spilled, b.Totals.Spilled, display.Bytes),
	}
	if a.Rows >= 0 && b.Rows >= 0 {
		rows := compare("Rows", a.Rows, b.Rows, display.Count)
		rows.Class = "" // Fewer are no better.
		c.Figures = append(c.Figures, rows)
	}
	c.Pairs = pairStages(c.Sides[0].Stages, c.Sides[1].Stages)
	return templates().ExecuteTemplate(w, "compare.html", &c)
}

func compare[T ~int64](name string, a, b T, spell func(T) string) figure {
	f := figure{Name: name, Values: [2]string{spell(a), spell(b)}}
	switch x, y := float64(a), float64(b); {
	case f.Values[0] == f.Values[1]:
		f.Change = "same"
		return f
	case b == 0:
		f.Change = "gone"
	case a == 0:
		f.Change = "new"
	case y >= 2*x:
		f.Change = times(y, x) + " more"
	case x >= 2*y:
		f.Change = times(x, y) + " less"
	default:
		f.Change = fmt.Sprintf("%+.0f%%", 100*(y-x)/x)
	}
	const meaningful = 1.2
	if float64(b) > meaningful*float64(a) {
		f.Class = "warn"
	} else if float64(a) > meaningful*float64(b) {
		f.Class = "good"
	}
	return f
}

// pairStages matches stages by what they do, since their numbers shift when a cut goes.
func pairStages(first, second []*stage) (pairs []pair) {
	unpaired := map[string][]int{}
	for i, s := range first {
		pairs = append(pairs, pair{Stages: [2]*stage{s}, Work: workOf(s)})
		unpaired[pairs[i].Work] = append(unpaired[pairs[i].Work], i)
	}
	for _, s := range second {
		if work := workOf(s); len(unpaired[work]) == 0 {
			pairs = append(pairs, pair{Stages: [2]*stage{1: s}, Work: work})
		} else {
			pairs[unpaired[work][0]].Stages[1], unpaired[work] = s, unpaired[work][1:]
		}
	}
	for i := range pairs {
		pairs[i].measure()
	}
	return pairs
}

func (p *pair) measure() {
	var totals [2]history.Totals
	for i, s := range p.Stages {
		if s != nil {
			totals[i] = s.Totals()
		}
	}
	p.Time = compare("", totals[0].TaskTime, totals[1].TaskTime, duration)
	p.Written = compare("", totals[0].Shuffled, totals[1].Shuffled, display.Bytes)
}

// minorSteps come and go with a run's constants and sizes.
var minorSteps = []string{"Exchange", "ShuffleRead", "BroadcastRead", "KeyFilter", "Project", "Filter"}

// workOf sums a stage up, without anything that a constant in the query would change.
func workOf(s *stage) string {
	var parts []string
	for _, step := range s.Steps {
		if table, _, _ := strings.Cut(step.Detail, " ["); strings.HasSuffix(step.Name, "Scan") {
			parts = append(parts, step.Name+" "+table)
		} else if !slices.Contains(minorSteps, step.Name) {
			parts = append(parts, step.Name)
		}
	}
	return strings.Join(append(parts, s.Output()), " → ")
}
