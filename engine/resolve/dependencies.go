package resolve

import (
	"slices"

	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// Dependencies are the names that a kept plan was bound with. The plan holds a stand-in for each table, and
// so no rows. A later run looks each name up again, and may use the plan if they all mean the like.
type Dependencies struct {
	lookups []lookup
	// IsComplete is unset if the plan rests on something that cannot be looked up again.
	IsComplete bool
	standIns   map[storage.Table]*standIn
}

// lookup is one question of the binder's, and its answer.
type lookup struct {
	// Either call or name is set. View is the view in whose text the name stands, or nil.
	call *bind.FileCall
	name ast.TableName
	view *catalog.Relation

	answer bind.Relation
}

// standIn is a table in a kept plan. It has the table itself only until the plan is optimized.
type standIn struct {
	storage.Table
	columns []storage.Column
	rows    float64
}

// maxDrift is by what factor a table's size may change before its plans are made anew.
const maxDrift = 2

// Record returns a catalog that notes all that it is asked.
func (r *Resolver) Record() (bind.Catalog, *Dependencies) {
	d := &Dependencies{IsComplete: true, standIns: map[storage.Table]*standIn{}}
	return recorder{r, d, nil}, d
}

// Detach lets go of the tables.
func (d *Dependencies) Detach() {
	for _, table := range d.standIns {
		table.Table = nil
	}
	d.standIns = nil
}

type recorder struct {
	*Resolver
	into *Dependencies
	view *catalog.Relation
}

func (r recorder) Relation(name ast.TableName) (bind.Relation, error) {
	return r.record(lookup{name: name, view: r.view})
}

func (r recorder) Files(call bind.FileCall) (storage.Table, error) {
	answer, err := r.record(lookup{call: &call, view: r.view})
	return answer.Table, err
}

func (r recorder) record(l lookup) (bind.Relation, error) {
	answer, err := l.ask(r.Resolver)
	if err != nil {
		return answer, err
	}
	// The rows of a system relation are made for one statement.
	r.into.IsComplete = r.into.IsComplete && !r.Reads.System
	if table := answer.Table; table != nil && r.into.IsComplete {
		if r.into.standIns[table] == nil {
			r.into.standIns[table] = &standIn{table, table.Columns(), table.Statistics().Rows}
		}
		answer.Table = r.into.standIns[table]
	}
	l.answer = answer
	l.answer.Lock, l.answer.Defaults = nil, nil // They refer to this run's state of the table.
	if inside, isView := answer.Catalog.(viewResolver); isView {
		l.answer.Catalog, answer.Catalog = viewResolver{view: inside.view}, recorder{r.Resolver, r.into, inside.view}
	}
	r.into.lookups = append(r.into.lookups, l)
	return answer, nil
}

func (l *lookup) ask(r *Resolver) (answer bind.Relation, err error) {
	switch {
	case l.call != nil && l.view != nil:
		answer.Table, err = viewResolver{r, l.view}.Files(*l.call)
		return answer, err
	case l.call != nil:
		answer.Table, err = r.Files(*l.call)
		return answer, err
	case l.view != nil:
		return viewResolver{r, l.view}.Relation(l.name)
	}
	return r.Relation(l.name)
}

// Reopen returns the present table for each stand-in. It reports false if the plan does not suit them.
func (r *Resolver) Reopen(d *Dependencies) (tables map[storage.Table]storage.Table, suits bool) {
	tables = make(map[storage.Table]storage.Table, len(d.lookups))
	for _, l := range d.lookups {
		now, err := l.ask(r)
		if err != nil || r.Reads.System || !isLike(l.answer, now) {
			return nil, false // Binding anew reports the error in its place.
		}
		tables[l.answer.Table] = now.Table
	}
	return tables, true
}

func isLike(then, now bind.Relation) bool {
	if then.Schema != now.Schema || then.FromFiles != now.FromFiles || (then.Table == nil) != (now.Table == nil) ||
		!slices.Equal(then.Names, now.Names) || !slices.EqualFunc(then.Keys, now.Keys, slices.Equal) {
		return false
	}
	if table, isTable := then.Table.(*standIn); isTable {
		rows := now.Table.Statistics().Rows
		return slices.Equal(table.columns, now.Table.Columns()) && rows <= maxDrift*table.rows &&
			table.rows <= maxDrift*rows
	}
	thenView, _ := then.Catalog.(viewResolver)
	nowView, _ := now.Catalog.(viewResolver)
	return thenView.view == nowView.view && then.View == now.View && slices.Equal(then.ViewColumns, now.ViewColumns)
}
