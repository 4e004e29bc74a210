// Package dml runs the statements that write rows to tables. It is an engine part, not supported API.
//
// A statement is some plans that run one after another, each as any query does:
//
//	its steps      the changes inside WITH, and the queries with FOR UPDATE
//	its own plan   a query under a [logical.Write]
//	its sequels    the actions of foreign keys, and a query for each constraint that could be broken
package dml

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/engine/session"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
	"github.com/stagecut/stagecut/storage/scratch"
)

// Plan is one that writes, bound but not run.
type Plan struct {
	// Tag is the command tag, which the number of rows follows if there is a query.
	Tag string
	// Query has a [logical.Write] as its root. If that is nil, only Instead is called, unless it is nil too.
	Query   logical.Query
	Instead func() error
	// Result, if not nil, then has the rows for the client.
	Result *scratch.Table
	// IsLocal keeps the plan from any other backend.
	IsLocal bool
	// Purpose is empty for a statement's own plan, and else is its heading in EXPLAIN.
	Purpose string
}

// Runner runs one statement's plans. The caller must close it, once nothing reads their rows.
type Runner struct {
	Names   *resolve.Resolver
	Binder  *bind.Binder
	Notices *session.Notices
	// Execute runs one plan, or only explains it if IsDry is set.
	Execute func(Plan) (rows int64, err error)
	IsDry   bool
	// ActAs gives the statement's functions the privileges of a role, until what it returns is called.
	ActAs func(role uint64) (restore func())

	steps   []bind.Step
	scratch []*scratch.Table
	// written are the changes whose sequels have not run.
	written []*tableSink
}

// Close frees the rows that the plans have kept.
func (r *Runner) Close() {
	for _, table := range r.scratch {
		table.Free()
	}
	r.steps, r.scratch, r.written = nil, nil, nil
}

// Bound takes what the binder returned. It passes on the warnings and the types of the parameters, and keeps the steps.
func (r *Runner) Bound(plan *bind.Plan, err error) (logical.Query, error) {
	if err != nil {
		return logical.Query{}, err
	}
	if r.Binder.Describe {
		r.Binder.ParamTypes = plan.ParamTypes
	}
	for _, warning := range plan.Warnings {
		r.Notices.Add(session.Warning, warning)
	}
	r.steps = append(r.steps, plan.Steps...)
	return plan.Query, nil
}

// HasSteps reports whether what has been bound cannot run by itself.
func (r *Runner) HasSteps() bool { return len(r.steps) > 0 }

// DropSteps forgets them, for a query that is not to run. It reports whether any would change a table.
func (r *Runner) DropSteps() (hadChanges bool) {
	hadChanges = slices.ContainsFunc(r.steps, func(step bind.Step) bool { return step.Write != nil })
	r.steps = nil
	return hadChanges
}

// Change plans an INSERT, UPDATE, DELETE or MERGE.
func (r *Runner) Change(node ast.Changing) (Plan, error) { return r.own(r.Binder.Change(node)) }

// Append plans the adding of rows to a table. Their columns have the types of those at some positions.
func (r *Runner) Append(table *catalog.Relation, rows logical.Query, positions []int) (Plan, error) {
	return r.AppendTo(r.Names.TargetOf(table), rows, positions)
}

// AppendTo is Append for any target.
func (r *Runner) AppendTo(target *bind.Target, rows logical.Query, positions []int) (Plan, error) {
	return r.own(r.Binder.Append(target, rows, positions))
}

// own takes the last step of a change as the statement's own plan.
func (r *Runner) own(bound *bind.Plan, err error) (Plan, error) {
	if _, err := r.Bound(bound, err); err != nil {
		return Plan{}, sqlerr.From(err)
	}
	last := r.steps[len(r.steps)-1]
	r.steps = r.steps[:len(r.steps)-1]
	plan := r.planOf(last)
	plan.Tag, plan.Result, plan.Purpose = last.Write.Command, last.Kept, ""
	if plan.Tag == "INSERT" {
		plan.Tag = "INSERT 0"
	}
	return plan, nil
}

// Keep plans a query whose rows are kept for the client.
func (r *Runner) Keep(query logical.Query) Plan {
	rows := r.hold(scratch.New("the result", query.Columns()))
	return Plan{Tag: "SELECT", Query: logical.Into(rows, query), Result: rows, IsLocal: true}
}

// hold makes a table the runner's own. It may be nil.
func (r *Runner) hold(table *scratch.Table) *scratch.Table {
	if table != nil {
		table.Charge(r.Names.Session.Shared.Memory)
		r.scratch = append(r.scratch, table)
	}
	return table
}

func (r *Runner) planOf(step bind.Step) Plan {
	kept, w := r.hold(step.Kept), step.Write
	if w == nil {
		return Plan{Query: logical.Into(kept, step.Query), IsLocal: true, Purpose: "Keep " + kept.Name()}
	}
	r.hold(w.Changed)
	var sink storage.Sink
	if target := r.Names.DeltaOf(w.Target); target != nil {
		sink = r.newDeltaSink(target, w, kept)
	} else {
		sink = r.newSink(r.Names.Tx.ByID(w.Target.ID), w, kept)
	}
	isLocal := !isPortable(w) || r.HasSteps() || !r.Names.Reads.User
	return Plan{Query: logical.Into(sink, step.Query), IsLocal: isLocal, Purpose: "First " + sink.String()}
}

// isPortable reports whether another backend can give the rows of a change. It has no row IDs, and nothing that a table
// itself may add to a plain INSERT: checks, sequences and created types.
func isPortable(w *bind.Write) bool {
	return !w.IsUpsert && w.Ways == bind.Ways{Inserts: true} && len(w.Target.Checks) == 0 && !w.Draws &&
		!slices.ContainsFunc(w.Target.Columns, func(c storage.Column) bool { return catalog.TypesIn(c.Type) != nil }) &&
		!slices.ContainsFunc(w.Target.Fillings, func(f bind.Filling) bool { return f.Domains != nil })
}

// Run runs a statement's own plan, between its steps and its sequels.
func (r *Runner) Run(plan Plan) (rows int64, err error) {
	if plan.Query.Root == nil {
		if plan.Instead != nil {
			err = plan.Instead()
		}
		return 0, err
	}
	if err := r.runSteps(); err != nil {
		return 0, err
	}
	if rows, err = r.execute(plan); err == nil {
		err = r.runSequels()
	}
	return rows, err
}

func (r *Runner) runSteps() error {
	// All are planned first, since their row IDs refer to the tables as they are now.
	plans := make([]Plan, len(r.steps))
	for i, step := range r.steps {
		plans[i] = r.planOf(step)
	}
	steps := r.steps
	r.steps = nil
	for i, step := range steps {
		if _, err := r.execute(plans[i]); err != nil {
			return err
		}
		if err := r.lock(step); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) execute(plan Plan) (rows int64, err error) {
	if sink, ok := plan.Query.Root.(*logical.Write).Sink.(*deltaSink); ok {
		return r.executeDelta(plan, sink)
	}
	if sink, ok := plan.Query.Root.(*logical.Write).Sink.(*tableSink); ok {
		if err := r.checkWritable(sink.write.Command); err != nil {
			return 0, err
		}
		r.written = append(r.written, sink)
	}
	return r.Execute(plan)
}

func (r *Runner) checkWritable(command string) error {
	if r.IsDry || !r.Names.Tx.Settings.ReadOnly() {
		return nil
	}
	return ReadOnly(command)
}

// ReadOnly is the error for a command that a read-only transaction cannot run.
func ReadOnly(command string) error {
	return sqlerr.New(sqlerr.ReadOnlySQLTransaction, "cannot execute %s in a read-only transaction", command)
}

// lock locks the rows that a step has kept.
func (r *Runner) lock(step bind.Step) error {
	if step.Lockers == nil || r.IsDry {
		return nil
	}
	err := cmp.Or(r.checkWritable("SELECT FOR UPDATE"),
		vector.Drain(step.Kept.Stream(), func(batch *vector.Batch) error {
			for i, ids := range batch.Columns[len(batch.Columns)-len(step.Lockers):] {
				step.Lockers[i].Add(ids.Ints(), batch.Rows())
			}
			return nil
		}))
	for i := 0; i < len(step.Lockers) && err == nil; i++ {
		err = step.Lockers[i].Acquire()
	}
	return err
}
