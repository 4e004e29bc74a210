package aggregate

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/physical/plan"
)

// aggregate groups an input that has been split depth times. If the groups do not fit
// it gives them up, splits the input on disk by its keys, and groups each part on its own.
func (a *Aggregate) aggregate(task *plan.Task, columns []*expr.Column, input plan.Rows, memory *groups, depth int,
	emit vector.Emit,
) error {
	// A volatile key would not have the same value again.
	keys := slices.DeleteFunc(expr.Sources(a.Keys), expr.IsVolatile)
	g := newGrouper(a, columns, memory, task, emit)
	defer g.close()
	g.splittable = len(keys) > 0 && depth < plan.MaxSplits
	all, err := plan.WhileRoom(input, func(batch *vector.Batch) (bool, error) {
		err := g.add(batch)
		return !g.overflowed, err
	})
	if err != nil {
		return err
	}
	if all {
		return g.flush()
	}
	*memory, g.calls = *newGroups(a, task), nil
	g.close()

	split := task.NewSplit(expr.Types(columns), "Aggregate", depth)
	scope := task.Scope("Aggregate")
	err = split.Fill(input, expr.NewEvaluator(keys, columns, scope.Env).Eval)
	if scope.Env.Memory.Release(); err != nil {
		return err
	}
	// There are rows, so every seed's group is among them.
	unseeded := *a
	unseeded.Seeds = nil
	for _, part := range split.Parts {
		if part.Rows == 0 {
			continue
		}
		if err := unseeded.aggregate(task, columns, part.Each, newGroups(a, task), depth+1, emit); err != nil {
			return err
		}
	}
	return nil
}

// relieve deals with a final aggregation that has been refused memory.
func (g *grouper) relieve() error {
	var spillable int64
	for _, call := range g.calls {
		if call.canSpill() {
			spillable += call.size()
		}
	}
	switch {
	case 2*spillable > max(g.held.Used(), g.reported()):
		for _, call := range g.calls {
			if !call.canSpill() {
				continue
			}
			if err := call.spill(); err != nil {
				return err
			}
		}
	case g.splittable && g.len() > 1 && g.rows > g.task.BatchRows:
		g.overflowed = true
		return nil
	}
	return g.held.Report(g.reported())
}

// canSpill reports whether the call holds rows back that its accumulator will not keep.
func (c *runningCall) canSpill() bool { return c.heldBack() != nil && !c.Func.Collects }

// spill moves the rows that are held back to disk: as a sorted run, or so that equal ones meet again in one part.
func (c *runningCall) spill() error {
	held := c.heldBack()
	if c.forget(); c.seen == nil {
		return c.passOn(held)
	}
	if c.spilled == nil {
		c.spilled = c.task.NewSplit(held.Types(), "Aggregate", 0)
	}
	return c.task.EmitRows(held, held.Rows(), func(batch *vector.Batch) error {
		return c.spilled.Add(batch, batch.Columns)
	})
}

func (c *runningCall) forget() {
	if c.seen != nil {
		c.seen = hashtable.NewTable(c.seen.Keys().Types())
	} else {
		c.held = vector.NewBatch(c.held.Types())
	}
}

// passOn takes some of the rows that the accumulator is to get.
func (c *runningCall) passOn(tagged *vector.Batch) error {
	if c.runs == nil {
		return c.task.EmitRows(tagged, tagged.Rows(), c.update)
	}
	if err := c.count(tagged); err != nil {
		return err
	}
	return c.runs.Add(tagged)
}

// finishSpilled passes on the distinct values of a call that has spilled.
func (c *runningCall) finishSpilled(freed func()) error {
	if err := c.spill(); err != nil {
		return err
	}
	if err := c.spilled.Close(); err != nil {
		return err
	}
	freed()
	return c.passOnDistinct(c.spilled, 1)
}

func (c *runningCall) passOnDistinct(split *plan.Split, depth int) error {
	reservation := c.task.Reserve("Aggregate")
	defer reservation.Release()
	columnTypes := c.seen.Keys().Types()
	for _, part := range split.Parts {
		if part.Rows == 0 {
			continue
		}
		seen := hashtable.NewTable(columnTypes)
		all, err := plan.WhileRoom(part.Each, func(batch *vector.Batch) (bool, error) {
			c.ids = vector.Resize(c.ids, batch.Len)
			seen.Insert(batch.Columns, c.ids)
			bytes := seen.Size() + c.sortBytes(seen.Len())
			if seen.Len() <= c.task.BatchRows || depth == plan.MaxSplits {
				return true, reservation.Resize(bytes)
			}
			return reservation.TryResize(bytes), nil
		})
		if err == nil && all {
			err = c.passOn(seen.Keys())
		} else if err == nil {
			reservation.Release()
			again := c.task.NewSplit(columnTypes, "Aggregate", depth)
			err = again.Fill(part.Each, func(batch *vector.Batch) ([]*vector.Vector, error) {
				return batch.Columns, nil
			})
			if err == nil {
				err = c.passOnDistinct(again, depth+1)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
