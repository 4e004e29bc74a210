package bind

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
)

// merge binds MERGE as an outer join, a column that numbers the clause that applies to each row, and a CASE on that
// for each of the table's columns.
func (s *scope) merge(merge *ast.Merge) *writing {
	var ways Ways
	for _, when := range merge.Whens {
		ways = Ways{ways.Inserts || when.Insert != nil, ways.Updates || when.Set != nil, ways.Deletes || when.Deletes}
	}
	w := s.beginWriting(&merge.Change, "MERGE", ways)
	source, target, hasSource := w.mergeJoin(merge)
	var before prelude
	chosen := &expr.Case{Else: integer(0, intType)}
	number := expr.NewColumn("clause", intType)
	var rows []mergedRow
	var deletes []expr.Expr
	for i, when := range merge.Whens {
		visible := map[[2]bool]names{{true, true}: w.names, {true, false}: source, {false, true}: target}
		s := w.within(visible[[2]bool{when.HasSource, when.HasTarget}])
		s.block.clause = clause{name: "MERGE WHEN conditions", prelude: &before}
		conditions := []expr.Expr{negatedIf(when.HasTarget, &expr.IsNull{Arg: w.id})}
		if hasSource != nil {
			conditions = append(conditions, negatedIf(when.HasSource, &expr.IsNull{Arg: hasSource}))
		}
		if when.Condition != nil {
			conditions = append(conditions, s.condition(when.Condition, "WHEN"))
		}
		own := integer(int64(i+1), intType)
		applies := &expr.Compare{Op: expr.Eq, Left: number, Right: own}
		switch {
		case when.Deletes:
			deletes = append(deletes, applies)
		case when.Set != nil:
			rows = append(rows, mergedRow{applies, w.assigned(s, when.Set)})
		case when.Insert != nil:
			rows = append(rows, mergedRow{applies, w.mergeInsert(s, when.Insert)})
		default:
			own = integer(0, intType)
		}
		chosen.Whens = append(chosen.Whens, expr.When{Condition: expr.Conjoin(conditions), Result: own})
	}
	w.node = filtered(extended(before.over(w.node), expr.Assignment{Column: number, Expr: chosen}),
		&expr.Compare{Op: expr.Ne, Left: number, Right: chosen.Else})
	w.mergeRows(rows, deletes)
	return w
}

// mergedRow is the values that one clause gives.
type mergedRow struct {
	applies expr.Expr
	values  []expr.Expr
}

// mergeJoin returns the names of each side. HasSource is NULL in the rows without one, or is nil if there are none.
func (w *writing) mergeJoin(merge *ast.Merge) (source, target names, hasSource *expr.Column) {
	table, from := w.scanOld(), w.fromItem(merge.Source)
	target, w.others = w.declareRow(w.old), from.names
	w.names = both(merge.Source, names{slices.Clone(target.relations), slices.Clone(target.fields)}, from.names)
	var on expr.Expr
	w.in(clause{name: "JOIN conditions"}, func() { on = w.condition(merge.On, "JOIN/ON") })
	kind := logical.InnerJoin
	if slices.ContainsFunc(merge.Whens, func(when ast.MergeWhen) bool { return !when.HasSource }) {
		present := assign("present", expr.True)
		kind, from.node, hasSource = logical.FullJoin, extended(from.node, present), present.Column
	} else if w.Inserts {
		kind = logical.LeftJoin
	}
	w.node, w.IsUpsert = joined(kind, from.node, table, on, false), w.Inserts
	return from.names, target, hasSource
}

func (w *writing) mergeInsert(s *scope, insert *ast.Insert) []expr.Expr {
	if insert.Query == nil {
		return w.withDefaults(nil, nil)
	}
	terms := mapped(insert.Query.Body.(*ast.Values).Rows[0], s.valueOrDefault)
	return w.withDefaults(w.insertRow(insert, s, terms))
}

// mergeRows completes a MERGE whose clauses give some rows, and delete where one of some conditions holds.
func (w *writing) mergeRows(rows []mergedRow, deletes []expr.Expr) {
	if rows == nil {
		w.Deletes = true // If all clauses do nothing, no row is left to delete.
		return
	}
	if deletes != nil {
		keep := assign("keep", &expr.Not{Arg: &expr.Or{Terms: append(deletes, expr.False)}})
		w.node, w.keep = extended(w.node, keep), keep.Column
	}
	values := expr.Refs(w.old)
	for i, old := range w.old {
		choice := &expr.Case{Else: old}
		for _, row := range rows {
			if row.values[i] != old {
				choice.Whens, values[i] = append(choice.Whens,
					expr.When{Condition: row.applies, Result: row.values[i]}), choice
			}
		}
	}
	if w.row = w.complete(values); !w.Updates && !w.Deletes {
		w.id = nil
	}
}
