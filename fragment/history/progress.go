package history

import "github.com/stagecut/stagecut/internal/column/vector"

// almost is as far as anything that still runs has come: a sort, for one, goes on after its last row of input.
const almost = 0.98

// Progress is how much of an entry's work is done.
type Progress struct {
	Stages, StagesDone int
	// Tasks counts those of the stages whose size is settled.
	Tasks, TasksDone int
	// Rows is how many the stages are expected to take from tables and shuffles. It is 0 for an RDD job.
	Rows, RowsDone int64
	// Round is that of a recursion under way, or 0. Nothing then tells how much is left.
	Round int
	// Share is from 0 to 1. A stage weighs as much as its rows.
	Share float64
}

// Progress returns how far the entry has come.
func (e *Entry) Progress() Progress {
	p := Progress{Stages: len(e.Stages)}
	var whole, done float64
	for i := range e.Stages {
		s := &e.Stages[i]
		expected, share := s.ExpectedRows(), s.Share()
		p.Tasks, p.TasksDone = p.Tasks+s.Wanted, p.TasksDone+s.Done
		p.Rows, p.RowsDone = min(p.Rows+expected, MaxExpected), p.RowsDone+s.InputRows
		// A task is some work even if its filter passes nothing.
		weight := float64(max(expected, int64(max(s.Wanted, 1)*vector.BatchRows)))
		if whole, done = whole+weight, done+weight*share; share == 1 {
			p.StagesDone++
		}
		if len(s.Running) > 0 && len(s.Recursions) > 0 {
			p.Round = s.Recursions[len(s.Recursions)-1].Count
		}
	}
	if e.State == Finished {
		p.StagesDone, p.Share = p.Stages, 1 // A LIMIT may have needed only some of the tasks.
	} else if whole > 0 {
		p.Share = min(done/whole, almost)
	}
	return p
}

// MaxExpected bounds estimates, so that they can be added.
const MaxExpected = 1 << 61

// ExpectedRows returns the best figure there is for the input rows of the whole stage.
func (s *Stage) ExpectedRows() int64 {
	switch {
	case s.Skipped || s.Wanted > 0 && s.Done == s.Wanted:
		return s.InputRows
	case s.Done > 0 && (s.IsGuess || s.InputRows > s.Expected):
		// The tasks that are done know better than the planner.
		ended := s.InputRows
		for i := range s.Running {
			ended -= s.Running[i].InputRows
		}
		return max(ended*int64(s.Wanted)/int64(s.Done), s.InputRows)
	}
	return max(s.Expected, s.InputRows)
}

// Share returns the part of the stage's work that is done.
func (s *Stage) Share() float64 {
	if s.Skipped {
		return 1
	}
	wanted := float64(max(s.Wanted, 1))
	least, most := float64(s.Done)/wanted, (float64(s.Done)+almost*float64(len(s.Running)))/wanted
	expected := s.ExpectedRows()
	if expected == 0 || s.Done == 0 && s.InputRows > s.Expected {
		return least // The rows tell nothing.
	}
	return max(least, min(float64(s.InputRows)/float64(expected), most))
}
