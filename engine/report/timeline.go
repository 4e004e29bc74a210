package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/fragment/history"
)

const (
	// maxMarks bounds the page. Past it, a worker's short tasks are drawn together.
	maxMarks = 4000
	// labelledShare is the least of the timeline in which a stage's number fits, and namedShare its name and time.
	labelledShare, namedShare = 0.018, 0.2
)

// timeline shows who held each of the scheduler's slots, which the page calls workers.
// Positions are shares of its length.
type timeline struct {
	Lanes []lane
	Ticks []tick
	// Busy is the percentage of all workers' time that the query's tasks had.
	Busy int
	// Path is the critical path, to the same scale.
	Path []share
}

type lane struct {
	Marks []mark
	Busy  int
}

type mark struct {
	Stage    *stage
	From, To float64
	// Trouble is as a task's.
	Trouble    string
	Label, Tip string
	tasks      int
}

// Width is never too small to be seen.
func (m mark) Width() float64 { return max(m.To-m.From, 0.0015) }

// Labelled reports whether the stage's number fits.
func (m mark) Labelled() bool { return m.Width() > labelledShare }

type tick struct {
	At    float64
	Label string
}

// drawTimeline draws a run on a line of some length, which is longer than the run if it stands beside another.
func drawTimeline(r *run, length time.Duration) (t timeline) {
	total := r.Duration()
	if r.Progress().Tasks == 0 || total <= 0 {
		return t
	}
	t.Lanes, t.Ticks = make([]lane, r.Threads), ticks(length)
	held := make([]time.Duration, r.Threads)
	at := func(moment time.Time) float64 { return min(float64(moment.Sub(r.Start))/float64(length), 1) }
	add := func(s *stage, turns []fragment.Turn, trouble, label, tip string) {
		for _, turn := range turns {
			l := &t.Lanes[turn.Slot]
			l.Marks = append(l.Marks, mark{s, at(turn.Start), at(turn.End), trouble, label, tip, 1})
			held[turn.Slot] += turn.Held
		}
	}
	for _, s := range r.Stages {
		for _, task := range s.tasks() {
			turns := task.Turns
			// The task of a recursion comes and goes between its rounds, and would hide them.
			isIts := func(r history.Recursion) bool { return r.Partition == task.Partition }
			if slices.ContainsFunc(s.Recursions, isIts) {
				turns = alone(turns)
			}
			add(s, turns, task.Trouble(), s.Number, task.Tip())
		}
		for i := range s.Recursions {
			for _, round := range s.Recursions[i].Rounds {
				label := ""
				if round.First == round.Last {
					label = fmt.Sprint("r", round.First)
				}
				add(s, round.Turns, "", label, "Stage "+s.Number+". "+describeRound(&round))
			}
		}
	}
	var all time.Duration
	for i := range t.Lanes {
		t.Lanes[i].Busy, all = int(100*held[i]/total), all+held[i]
		t.Lanes[i].thin(max(maxMarks/r.Threads, 20))
	}
	t.Busy = int(100 * all / total / time.Duration(r.Threads))
	t.Path = scaled(r.Path, float64(total)/float64(length))
	return t
}

// scaled returns shares of a longer whole, with the labels that still fit.
func scaled(shares []share, scale float64) []share {
	shares = slices.Clone(shares)
	for i := range shares {
		part := &shares[i]
		switch part.From, part.Width = part.From*scale, part.Width*scale; {
		case part.Width > namedShare:
		case part.Width > labelledShare && part.Stage != nil:
			part.Label = part.Stage.Number
		default:
			part.Label = ""
		}
	}
	return shares
}

// alone returns turns without the gaps in them.
func alone(turns []fragment.Turn) []fragment.Turn {
	turns = slices.Clone(turns)
	for i := range turns {
		turns[i].Start = turns[i].End.Add(-turns[i].Held)
	}
	return turns
}

// thin puts the marks in order and, if they are more than limit, joins neighbours that together are short.
func (l *lane) thin(limit int) {
	slices.SortFunc(l.Marks, func(a, b mark) int { return cmp.Compare(a.From, b.From) })
	if len(l.Marks) <= limit {
		return
	}
	kept := l.Marks[:1]
	for _, m := range l.Marks[1:] {
		last := &kept[len(kept)-1]
		if m.To-last.From > 2/float64(limit) {
			kept = append(kept, m)
			continue
		}
		if last.To, last.tasks = m.To, last.tasks+1; m.Trouble != "" && last.Trouble != "failed" {
			last.Trouble = m.Trouble
		}
		last.Tip = fmt.Sprintf("%d short tasks, the first of stage %s", last.tasks, last.Stage.Number)
	}
	l.Marks = kept
}

// ticks marks up to ten round times.
func ticks(total time.Duration) (marks []tick) {
	step := time.Microsecond
	for i := 0; total/step >= 10; i++ {
		step = step * [...]time.Duration{4, 5, 4}[i%3] / 2
	}
	for at := time.Duration(0); at < total-total/20; at += step {
		marks = append(marks, tick{float64(at) / float64(total), at.String()})
	}
	return marks
}
