package report

import (
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/stagecut/stagecut/fragment/history"
)

// span is when a stage ran.
type span struct {
	*stage
	start, end time.Time
}

// spansOf returns those of the stages that ran, in the order of their ends.
func spansOf(stages []*stage) (spans []span) {
	for _, s := range stages {
		var start time.Time
		for _, t := range s.tasks() {
			if start.IsZero() || t.Start.Before(start) {
				start = t.Start
			}
		}
		if !start.IsZero() {
			spans = append(spans, span{s, start, start.Add(s.WallTime)})
		}
	}
	slices.SortStableFunc(spans, func(a, b span) int { return a.end.Compare(b.end) })
	return spans
}

// criticalPath marks the stage that ended last, the one that it had waited for, and so on back. It divides all of
// the entry's time among them and the gaps between. It goes by the clock and not by the arrows, since a stage may
// also wait for a worker, for the size of a join's other side, or for an earlier plan.
func criticalPath(r *run) (path []share) {
	spans := spansOf(r.Stages)
	if len(spans) == 0 || r.Duration() <= 0 {
		return path
	}
	var chain []span
	for rest := spans; len(rest) > 0; {
		chain = append(chain, rest[len(rest)-1])
		rest = rest[:awaited(rest, max(r.Duration()/50, time.Millisecond))+1]
	}
	at := r.Start
	reach := func(to time.Time, s *stage, name string) {
		if to.After(r.End) {
			to = r.End
		}
		if took := to.Sub(at); took > 0 {
			path = appendShare(path, s, name, took, r.Duration(), "time")
			at = to
		}
	}
	reach(slices.MinFunc(spans, func(a, b span) int { return a.start.Compare(b.start) }).start, nil, "Planning")
	for _, link := range slices.Backward(chain) {
		reach(link.start, nil, "Waiting")
		link.Critical, link.PathShare = true, int(100*link.end.Sub(at)/r.Duration())
		reach(link.end, link.stage, "Stage "+link.Number)
	}
	reach(r.End, nil, ending(r))
	return path
}

// awaited returns the span that the last one had waited for, or -1. That is the last to end before it started,
// unless more than a moment lies between. Then it waited for a worker, which a stage that was under way gave up.
func awaited(spans []span, moment time.Duration) int {
	start, earlier := spans[len(spans)-1].start, spans[:len(spans)-1]
	ended := sort.Search(len(earlier), func(i int) bool { return earlier[i].end.After(start) })
	if ended > 0 && start.Sub(earlier[ended-1].end) <= moment {
		return ended - 1
	}
	for i := ended; i < len(earlier); i++ {
		if start.Sub(earlier[i].start) > moment {
			return i
		}
	}
	return ended - 1
}

// ending names what an entry did after its last task.
func ending(r *run) string {
	switch {
	case r.State.IsTrouble() || r.RDD:
		return "Ending"
	case r.Last().Writes != "":
		return "Committing"
	}
	return "Sending rows"
}

// share is a part of a bar. Stage is nil for one that belongs to none.
type share struct {
	Stage       *stage
	From, Width float64
	Tip, Label  string
}

func appendShare(shares []share, s *stage, name string, part, whole time.Duration, of string) []share {
	added := share{Stage: s, Width: float64(part) / float64(whole)}
	if len(shares) > 0 {
		added.From = shares[len(shares)-1].From + shares[len(shares)-1].Width
	}
	added.Tip = fmt.Sprintf("%s: %s, %.0f%% of the %s", name, duration(part), 100*added.Width, of)
	if added.Width > namedShare {
		added.Label = name + " · " + duration(part)
	} else if added.Width > labelledShare && s != nil {
		added.Label = s.Number
	}
	return append(shares, added)
}

// TaskShares divides the task time among the stages. A full bar would pass for progress, so a running entry has none.
func (r *run) TaskShares() (shares []share) {
	for _, s := range r.Stages {
		if part := s.Totals().TaskTime; part > 0 && r.State != history.Running {
			shares = appendShare(shares, s, "Stage "+s.Number, part, r.Totals.TaskTime, "task time")
		}
	}
	return shares
}
