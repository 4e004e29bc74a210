package aggregate

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/hashtable"
	"github.com/stagecut/stagecut/internal/vector"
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
	defer g.reservation.Release()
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
	g.reservation.Release()

	split := task.NewSplit(expr.Types(columns), "Aggregate", depth)
	if err := split.Fill(input, expr.NewEvaluator(keys, columns, task.Env).Eval); err != nil {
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

// relieve deals with a final aggregation that has been refused memory, of which its calls hold so much.
func (g *grouper) relieve(held int64) error {
	var distinct int64
	for _, call := range g.calls {
		if call.canSpill() {
			distinct += call.size()
		}
	}
	switch {
	case 2*distinct > g.size()+held:
		for _, call := range g.calls {
			if !call.canSpill() {
				continue
			}
			if err := call.spillSeen(); err != nil {
				return err
			}
		}
		held -= distinct
	case g.splittable && g.len() > 1 && g.rows > g.task.BatchRows:
		g.overflowed = true
		return nil
	}
	return g.reservation.Resize(g.size() + held)
}

// canSpill reports whether the call is DISTINCT and takes its values in any order.
func (c *runningCall) canSpill() bool { return c.seen != nil && len(c.OrderBy) == 0 }

// spillSeen moves the distinct values so far to disk. Equal ones meet again in one part.
func (c *runningCall) spillSeen() error {
	seen := c.seen.Keys()
	if c.spilled == nil {
		c.spilled = c.task.NewSplit(seen.Types(), "Aggregate", 0)
	}
	c.seen = hashtable.NewTable(seen.Types())
	return c.task.EmitRows(seen, seen.Rows(), func(batch *vector.Batch) error { return c.spilled.Add(batch, batch.Columns) })
}

// finishSpilled gives the accumulator the distinct values of a call that has spilled.
func (c *runningCall) finishSpilled() error {
	if err := c.spillSeen(); err != nil {
		return err
	}
	if err := c.spilled.Close(); err != nil {
		return err
	}
	return c.updateDistinct(c.spilled, 1)
}

func (c *runningCall) updateDistinct(split *plan.Split, depth int) error {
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
			if seen.Insert(batch.Columns, c.ids); seen.Len() <= c.task.BatchRows || depth == plan.MaxSplits {
				return true, reservation.Resize(seen.Size())
			}
			return reservation.TryResize(seen.Size()), nil
		})
		if err == nil && all {
			err = c.update(seen.Keys(), seen.Keys().Rows())
		} else if err == nil {
			reservation.Release()
			again := c.task.NewSplit(columnTypes, "Aggregate", depth)
			if err = again.Fill(part.Each, func(batch *vector.Batch) ([]*vector.Vector, error) { return batch.Columns, nil }); err == nil {
				err = c.updateDistinct(again, depth+1)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
