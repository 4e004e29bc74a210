package dml

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/engine/session"
	"github.com/stagecut/stagecut/engine/spell"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// maxUpdatesInChain ends the actions of foreign keys that swap two keys back and forth.
const maxUpdatesInChain = 100

// runSequels has foreign keys act on what the statement has written, and on what they write in turn, and checks all
// of it.
func (r *Runner) runSequels() error {
	tx, own := r.Names.Tx, len(r.written)
	inspect := func(sink *tableSink) *inspection {
		in := &inspection{Runner: r, state: sink.tables.View(), Delta: sink.delta, Touch: sink.touch()}
		in.wants = func(c *catalog.Constraint, _ *catalog.Relation) bool { return !tx.Postpones(c) }
		if sink.write.Arbiter != "" {
			in.arbiter = sink
		}
		return in
	}
	r.written = slices.DeleteFunc(r.written, func(sink *tableSink) bool { return sink.create != nil })
	for i := 0; i < len(r.written); i++ { //nolint:intrange // The actions add to the list.
		sink := r.written[i]
		if err := inspect(sink).checkKeys(); err != nil {
			return err
		}
		// A plan that is only explained has no rows that would end a cycle of actions.
		if r.IsDry && i >= own {
			continue
		}
		known := len(r.written)
		if err := r.act(sink); err != nil {
			return err
		}
		for _, next := range r.written[known:] {
			if next.updates = sink.updates + vector.Count(next.write.Updates); next.updates > maxUpdatesInChain {
				return sqlerr.New(sqlerr.StatementTooComplex, "foreign keys update table \"%s\" in a cycle",
					next.table.Name.Name)
			}
		}
	}
	for _, sink := range r.written {
		if err := inspect(sink).checkLinks(); err != nil {
			return err
		}
	}
	for _, sink := range r.written {
		tx.Touch(sink.table.ID, sink.touch())
		if err := sink.tables.CompactOwn(r.Names.Context, sink.table.ID); err != nil {
			return err
		}
	}
	r.written = nil
	return nil
}

// act runs the actions of the foreign keys that refer to a table that has been changed.
func (r *Runner) act(sink *tableSink) error {
	w := sink.write
	if w.Changed == nil || w.Changed.Rows() == 0 && !r.IsDry {
		return nil
	}
	for _, link := range sink.tables.View().LinksTo(sink.table) {
		var olds, news []int
		for _, position := range sink.table.Positions(link.ParentFields) {
			at := slices.Index(w.Target.Referenced, position)
			olds, news = append(olds, at), append(news, len(w.Target.Referenced)+at)
		}
		a := action{Runner: r, link: link, changed: w.Changed, olds: numbered(olds...)}
		stays := "changed." + numbered(2 * len(w.Target.Referenced))[0]
		if w.Deletes {
			if err := a.run(link.OnDelete, "NOT "+stays, nil); err != nil {
				return err
			}
		}
		if sink.touch().Sets(link.ParentFields) {
			differs := each("changed.$1 IS DISTINCT FROM changed.$2", " OR ", a.olds, numbered(news...))
			if err := a.run(link.OnUpdate, stays+" AND ("+differs+")", numbered(news...)); err != nil {
				return err
			}
		}
	}
	return nil
}

// action is what one foreign key does about its parent's changed keys, which were the columns olds.
type action struct {
	*Runner
	link    catalog.Link
	changed storage.Table
	olds    []string
}

// run acts on the keys that pass a condition. They have become the columns news or, if that is nil, are gone.
func (a action) run(what catalog.Action, condition string, news []string) error {
	link := a.link
	link.Child = a.Names.Tx.ByID(link.Child.ID)
	if what == catalog.NoAction || link.Child.Rows() == 0 && !a.IsDry {
		return nil
	}
	own, _ := linkColumns(link)
	p := &private{
		target: link.Child, tables: map[string]*catalog.Relation{"child": link.Child},
		others: map[string]bind.Relation{"changed": {Table: a.changed}},
	}
	match, purpose := each("child.$1 = changed.$2", " AND ", own, a.olds), "Then follow "+link.Name
	if news == nil && link.SetFields != nil {
		own = spell.Columns(link.Child.Definition, link.SetFields)
	}
	if err := a.Names.Use(link.Child, catalog.RowExclusive); err != nil {
		return err
	}
	var set string
	switch {
	case what == catalog.Restrict:
		key, err := a.firstRow(purpose, "SELECT "+each("$1", ", ", a.olds)+" FROM changed WHERE "+condition+
			" AND EXISTS (SELECT FROM child WHERE "+match+")", p)
		return cmp.Or(err, a.stillReferenced(link, key))
	case what == catalog.Cascade && news == nil:
		return a.changePrivately(purpose, "DELETE FROM child AS child USING changed WHERE "+condition+" AND "+match, p)
	case what == catalog.Cascade:
		set = each("$1 = changed.$2", ", ", own, news)
	case what == catalog.SetNull:
		set = each("$1 = NULL", ", ", own)
	default:
		set = each("$1 = DEFAULT", ", ", own)
	}
	return a.changePrivately(purpose,
		"UPDATE child AS child SET "+set+" FROM changed WHERE "+condition+" AND "+match, p)
}

// CheckPostponed makes the checks that statements have left for the commit, or only those that are no longer deferred.
func (r *Runner) CheckPostponed(isCommit bool) error {
	tx := r.Names.Tx
	if len(tx.Postponed) == 0 {
		return nil
	}
	wants := func(c *catalog.Constraint, _ *catalog.Relation) bool {
		return c != nil && tx.Postponed[c.ID] && (isCommit || !tx.IsDeferred(c))
	}
	for _, tables := range [...]*catalog.Transaction{tx.Stored, tx.Temp} {
		if err := r.checkStep(tables.Base(), tables.View(), wants,
			func(_ *inspection, err error) error { return err }); err != nil {
			return err
		}
	}
	return nil
}

// CheckMerged is [catalog.CommitOptions.Check]. A constraint is checked again only if others have changed a table
// that it reads.
func (r *Runner) CheckMerged(current, next *catalog.State) error {
	base := r.Names.Tx.Stored.Base()
	wants := func(_ *catalog.Constraint, other *catalog.Relation) bool {
		return base.ByID(other.ID).DiffersFrom(current.ByID(other.ID))
	}
	return r.checkStep(current, next, wants, func(in *inspection, err error) error {
		switch broken := sqlerr.From(err); {
		case broken.Code == sqlerr.UniqueViolation && in.IsUpsert:
			return catalog.ConflictOn(in.After) // Had the statement seen the key, it would have done something else.
		case broken.Constraint != "":
			return catalog.AsConflict(broken, in.After.ID)
		}
		return err
	})
}

// checkStep checks some constraints of every table that differs between two states. Blame may replace an error.
func (r *Runner) checkStep(
	before, after *catalog.State, wants func(*catalog.Constraint, *catalog.Relation) bool,
	blame func(*inspection, error) error,
) error {
	for _, table := range after.ChangedTables(before) {
		in := &inspection{
			Runner: r, state: after, Delta: catalog.Delta{Before: before.ByID(table.ID), After: table},
			Touch: r.Names.Tx.Touched[table.ID], wants: wants,
		}
		if err := in.check(); err != nil {
			return blame(in, err)
		}
	}
	return nil
}

// Refill replaces a table's rows by those of a query over a source, which that calls by a name. The query gives the
// columns at some positions.
func (r *Runner) Refill(
	table *catalog.Relation, positions []int, items string, source bind.Relation, name string,
) error {
	r.Empty(table)
	r.Names.Renew()
	columns := make([]string, len(positions))
	for i, position := range positions {
		columns[i] = parse.QuoteIdent(table.Columns[position].Name)
	}
	err := r.changePrivately("", "INSERT INTO target ("+strings.Join(columns, ", ")+") OVERRIDING SYSTEM VALUE SELECT "+
		items+" FROM source AS "+parse.QuoteIdent(name),
		&private{
			target: r.Names.Tx.ByID(table.ID), others: map[string]bind.Relation{"source": source}, isRewrite: true,
		})
	if err != nil {
		return err
	}
	sink := r.written[0]
	r.written = nil
	// As in PostgreSQL, what is deferred is checked at once.
	in := &inspection{
		Runner: r, state: sink.tables.View(), Delta: sink.delta, Touch: session.Touch{Inserted: true, IsReplaced: true},
		wants: func(c *catalog.Constraint, _ *catalog.Relation) bool { return c == nil || !c.NotValid },
	}
	return in.check()
}

// Empty removes all of a table's rows.
func (r *Runner) Empty(table *catalog.Relation) {
	r.Names.Tx.CatalogOf(table.Name.Schema).Truncate(table)
	r.Names.Tx.Touch(table.ID, session.Touch{IsReplaced: true})
}
