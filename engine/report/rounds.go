package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stagecut/stagecut/fragment/history"
)

// rounds is a recursion: a bar for each round, and the stages of two of them.
type rounds struct {
	*history.Recursion
	Stage *stage
	// Name is the CTE's.
	Name     string
	Rows     int64
	ByRows   []bar
	ByTime   []bar
	MostRows int64
	Longest  time.Duration
	Samples  []sample
}

type sample struct {
	Heading string
	Graph   graph
}

func drawRounds(r *run) (all []rounds) {
	for _, s := range r.Stages {
		for i := range s.Recursions {
			drawn := rounds{Recursion: &s.Recursions[i], Stage: s, Name: recursionName(s)}
			drawn.drawBars()
			for _, kept := range [...]history.Sample{drawn.First, drawn.Later} {
				if kept.Round > 0 {
					drawn.addSample(kept, fmt.Sprint(s.Anchor, "-", i))
				}
			}
			all = append(all, drawn)
		}
	}
	return all
}

// recursionName names the CTEs that a stage runs. Which of its tasks runs which is not known.
func recursionName(s *stage) string {
	var names []string
	for _, step := range s.Steps {
		if name, _, _ := strings.Cut(step.Detail, " ["); step.Name == "Recursion" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, " or ")
}

func (r *rounds) drawBars() {
	rows, nanos := make([]int64, len(r.Rounds)), make([]int64, len(r.Rounds))
	for i, round := range r.Rounds {
		count := int64(round.Last - round.First + 1)
		rows[i], nanos[i], r.Rows = round.Rows/count, int64(round.End.Sub(round.Start))/count, r.Rows+round.Rows
	}
	r.MostRows, r.Longest = slices.Max(rows), time.Duration(slices.Max(nanos))
	chart := func(values []int64) (bars []bar) {
		pitch, most := min(roundsWidth/float64(len(values)), 40), float64(max(slices.Max(values), 1))
		for i, value := range values {
			bars = append(bars, newBar(i, pitch, float64(value)/most, roundsHeight, describeRound(&r.Rounds[i])))
		}
		return bars
	}
	r.ByRows, r.ByTime = chart(rows), chart(nanos)
}

// The size of a chart of rounds, as query.html has it.
const roundsWidth, roundsHeight = 600, 64

func describeRound(round *history.Round) string {
	return fmt.Sprintf("%s: %s in %s", numbered("Round", round.First, round.Last), counted(round.Rows, "row"),
		duration(round.End.Sub(round.Start)))
}

func (r *rounds) addSample(kept history.Sample, anchor string) {
	stages := newStages(kept.Stages, r.Stage.state)
	for i, s := range stages {
		s.Number, s.Anchor, s.Colour = fmt.Sprint(i), fmt.Sprint(anchor, "-round-", kept.Round, "-", i), r.Stage.Colour
	}
	heading := fmt.Sprintf("Round %d, the longest of the later ones", kept.Round)
	switch {
	case r.Stage.failed && blame(stages) != nil:
		heading = fmt.Sprintf("Round %d, which failed", kept.Round)
	case kept.Round == 1:
		heading = "Round 1, the part before UNION"
	}
	r.Samples = append(r.Samples, sample{heading, drawGraph(stages, halfWidth)})
}
