package exec

import (
	"errors"
	"io"
	"maps"
	"math/rand/v2"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/plan"
)

// workTables holds the last round's rows of each recursion under way.
type workTables map[*logical.WorkTable]*vector.Batch

// recursion runs a recursive CTE. Its one task runs a job per round, and emits each
// round's rows as they come, so a LIMIT can end a recursion that would not end by itself.
type recursion struct {
	plan.Anywhere
	*logical.Recursion
	outer *translator
}

func (t *translator) recursion(n *logical.Recursion) *plan.Node {
	return t.node(n, &recursion{Recursion: n, outer: t}, n.Output)
}

func (r *recursion) Describe(*plan.Node) string {
	return "Recursion " + r.Table.Name + " [" + expr.List(r.Output) + "], one job per round"
}

func (r *recursion) Gives(*plan.Node) plan.Distribution {
	return plan.Distribution{Kind: exchange.Single}
}

func (r *recursion) Lower(n *plan.Node, l *plan.Lowering) *plan.RDD {
	return l.NewRDD(n, 1, nil, func(task *plan.Task, emit vector.Emit) error {
		tables, reservation := workTables{}, task.Reserve("Recursion")
		maps.Copy(tables, r.outer.workTables)
		seen := hashtable.NewTable(expr.Types(r.Output))
		seen.MoveTo(task.Env.Memory)
		seeds := rand.NewPCG(task.Env.Seed, 0)
		for round, from := r.Anchor, r.AnchorFrom; ; round, from = r.Step, r.StepFrom {
			// The statement's own allocator belongs to its session's goroutine. With its seed, each round would get the
			// same numbers of random() and nextval().
			planning := *r.outer.env
			planning.Memory, planning.Seed = task.Env.Memory, seeds.Uint64()
			p, err := newTranslator(r.outer.settings, &planning, tables).plan(round, from)
			if err != nil {
				return err
			}
			fresh := vector.NewBatch(expr.Types(r.Output))
			err = runWithin(task, p, l.Scheduler, func(batch *vector.Batch) error {
				if r.Distinct {
					batch = unseen(batch, seen)
				}
				fresh.Append(batch)
				if err := reservation.Resize(fresh.Size() + seen.ShortcutSize()); err != nil || batch.Count() == 0 {
					return err
				}
				return emit(batch)
			})
			if err != nil || fresh.Len == 0 {
				return err
			}
			tables[r.Table] = fresh
		}
	})
}

// unseen adds a dense batch's rows to seen, and returns those that were not there.
func unseen(batch *vector.Batch, seen *hashtable.Table) *vector.Batch {
	known := seen.Len()
	seen.Insert(batch.Columns, make([]int32, batch.Len))
	rows := make([]int32, seen.Len()-known)
	for i := range rows {
		rows[i] = int32(known + i)
	}
	fresh := vector.NewBatch(batch.Types())
	fresh.Gather(seen.Keys(), rows)
	return fresh
}

// runWithin runs a plan as a job of its own, for which a task gives up its slot.
func runWithin(task *plan.Task, p *Plan, scheduler *fragment.Scheduler, emit vector.Emit) error {
	execution := p.Start(task.Context(), scheduler, false)
	defer func() { _ = task.Block(execution.Close) }()
	for {
		var batch *vector.Batch
		var err error
		if stopped := task.Block(func() { batch, err = execution.Next() }); stopped != nil {
			return stopped
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = emit(batch)
		}
		if err != nil {
			return err
		}
	}
}

// workTableRead gives the rows of a recursion's last round.
type workTableRead struct {
	plan.Anywhere
	rows *vector.Batch
}

func (t *translator) workTableRead(n *logical.WorkTableRead) *plan.Node {
	rows := t.workTables[n.Table]
	return &plan.Node{Op: &workTableRead{rows: rows}, Columns: n.Output, Rows: float64(rows.Len)}
}

func (w *workTableRead) Describe(*plan.Node) string { return "WorkTable" }

func (w *workTableRead) Gives(*plan.Node) plan.Distribution {
	return plan.Distribution{Kind: exchange.Single}
}

func (w *workTableRead) Lower(n *plan.Node, l *plan.Lowering) *plan.RDD {
	return l.NewRDD(n, 1, nil, func(task *plan.Task, emit vector.Emit) error {
		return task.EmitRows(w.rows, w.rows.Rows(), emit)
	})
}
