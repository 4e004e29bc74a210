package report

import (
	"image"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/rivo/uniseg"

	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/fragment/history"
)

func randomEntry(random *rand.Rand) *history.Entry {
	e := &history.Entry{State: history.Planned}
	var stages []history.Stage
	var advice []history.Advice
	for id := range 1 + random.IntN(60) {
		s := history.Stage{Cut: &history.Cut{Keys: strings.Repeat("key, ", random.IntN(20)), Reason: "a reason"}}
		for range 1 + random.IntN(5) {
			step := history.Step{
				Name: "Step", Detail: strings.Repeat("漢字 word ", random.IntN(12)), KeysOnly: random.IntN(8) == 0,
			}
			for id > 0 && random.IntN(3) == 0 {
				step.Reads = append(step.Reads, id-1-random.IntN(min(id, 6)))
			}
			s.Steps = append(s.Steps, step)
		}
		s.ID = id
		if stages = append(stages, s); random.IntN(6) == 0 {
			advice = append(advice, history.Advice{Stage: id, Why: s.Cut.Keys, SQL: s.Steps[0].Detail})
		}
	}
	e.Add(stages)
	e.Advice = func() []history.Advice { return advice }
	return e
}

func TestBoxesKeepApartAndArrowsArrive(t *testing.T) {
	for seed := range uint64(200) {
		g := newQueryPage(frame{}, randomEntry(rand.New(rand.NewPCG(seed, 0)))).Graphs[0].Graph
		if g.Width > 5*(minBoxWidth+gutter) {
			t.Fatalf("seed %d: the graph is %d wide", seed, g.Width)
		}
		var taken []image.Rectangle
		take := func(what string, b *box, area image.Rectangle) {
			for _, other := range taken {
				if area.Overlaps(other) {
					t.Fatalf("seed %d: the %s of stage %d, %v, overlaps %v", seed, what, b.ID, area, other)
				}
			}
			if taken = append(taken, area); !area.In(image.Rect(0, 0, g.Width, g.Height)) {
				t.Fatalf("seed %d: the %s of stage %d is outside the graph", seed, what, b.ID)
			}
		}
		for _, b := range g.Boxes {
			take("box", b, image.Rect(b.X, b.Y, b.X+b.Width, b.Y+b.Whole()))
			if a := b.above; a != nil {
				take("arrow", a, image.Rect(a.X, a.Y+a.Whole(), a.X+1, b.Y))
				arrives := a.Y+a.Whole()+a.Arrow.Down == b.Y ||
					a.Y+a.Height+a.Label.Height/2+a.Arrow.Around == b.Y+b.fed.Y+portOffset
				if a.X != b.X || !arrives {
					t.Fatalf("seed %d: the arrow from %d misses %d", seed, a.ID, b.ID)
				}
			}
			checkRows(t, seed, b)
		}
	}
}

func checkRows(t *testing.T, seed uint64, b *box) {
	for _, r := range b.Rows {
		if n := len(r.beside); n > 0 &&
			r.beside[0].Y+r.beside[0].Height+r.beside[0].Label.Height/2 != b.Y+r.Y+portOffset {
			t.Fatalf("seed %d: the arrow from %d misses its operator in %d", seed, r.beside[0].ID, b.ID)
		}
		for _, l := range r.Lines {
			if uniseg.StringWidth(l.Lead+l.Text) > columnsIn(b.Width-r.X) {
				t.Fatalf("seed %d: %q is too long", seed, l.Text)
			}
		}
	}
}

func TestTimelineOfManyTasksIsBounded(t *testing.T) {
	const tasks = 50_000
	start := time.Now()
	e := &history.Entry{
		Start: start, End: start.Add(tasks * time.Millisecond), Threads: 2, Stages: make([]history.Stage, 1),
	}
	s := &e.Stages[0]
	for s.Wanted = tasks; len(s.Tasks) < tasks; start = start.Add(time.Millisecond) {
		turn := fragment.Turn{Start: start, End: start.Add(time.Millisecond), Held: time.Millisecond}
		s.Tasks = append(s.Tasks, fragment.TaskMetrics{Turns: []fragment.Turn{turn}, Retried: len(s.Tasks) == 777})
	}
	drawn, failed := drawTimeline(newRun(e, ""), e.Duration()), 0
	for _, m := range drawn.Lanes[0].Marks {
		if m.Trouble == "failed" {
			failed++
		}
	}
	if marks := len(drawn.Lanes[0].Marks); marks > maxMarks || failed != 1 || drawn.Busy != 50 {
		t.Errorf("%d marks, %d failed, %d%% busy", marks, failed, drawn.Busy)
	}
}
