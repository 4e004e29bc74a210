package bind

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage"
)

// keyOf is a unique index's entry for a row, which has one only where that is true.
type keyOf struct {
	values []expr.Expr
	where  expr.Expr
}

func (w *writing) keyOf(key Key, row []*expr.Column) keyOf {
	k := keyOf{where: expr.True}
	for _, text := range key.Exprs {
		k.values = append(k.values, w.over(row, InIndex, text, storage.Column{}))
	}
	if key.Where != "" {
		k.where = w.over(row, InPredicate, key.Where, storage.Column{})
	}
	return k
}

// arbiters returns the unique indexes that ON CONFLICT is about.
func (w *writing) arbiters(clause *ast.OnConflict) []Key {
	keys, name := slices.Clone(w.Target.Keys), clause.Constraint.Name
	if name != "" || clause.Keys != nil {
		check(clause, w.Target.Unreadable)
	}
	switch {
	case slices.Contains(w.Target.NonKeys, name):
		panic(sqlerr.New(sqlerr.WrongObjectType, "constraint in ON CONFLICT clause has no associated index"))
	case name != "":
		if keys = slices.DeleteFunc(keys, func(key Key) bool { return key.Constraint != name }); len(keys) == 0 {
			panic(errorAt(clause.Constraint, sqlerr.UndefinedObject, "constraint %q for table %q does not exist",
				name, w.Target.Name))
		}
	case clause.Keys != nil:
		keys = w.inferred(clause)
	}
	if slices.ContainsFunc(keys, func(key Key) bool { return key.IsDeferrable }) {
		panic(sqlerr.New(sqlerr.ObjectNotInPrerequisiteState,
			"ON CONFLICT does not support deferrable unique constraints/exclusion constraints as arbiters"))
	}
	return keys
}

// inferred returns the unique indexes that have just the clause's keys, and whose conditions the clause's implies.
// One that finds the conflicts of the others comes first.
func (w *writing) inferred(clause *ast.OnConflict) (keys []Key) {
	s := w.overRow(InIndex, nameOr(w.syntax.Table.Alias, w.Target.Name), w.Target.Columns, w.row)
	named := mapped(clause.Keys, func(key ast.IndexKey) expr.Expr { return s.typed(s.expr(key.Expr)) })
	var given []expr.Expr
	if clause.KeysWhere != nil {
		given = expr.Conjuncts(s.condition(clause.KeysWhere, "WHERE"))
	}
	within := func(some, all []expr.Expr) bool {
		return !slices.ContainsFunc(some, func(e expr.Expr) bool {
			return !slices.ContainsFunc(all, func(other expr.Expr) bool { return equivalent(e, other) })
		})
	}
	for _, key := range w.Target.Keys {
		if k := w.keyOf(key, w.row); within(k.values, named) && within(named, k.values) &&
			within(expr.Conjuncts(k.where), given) {
			keys = append(keys, key)
		}
	}
	if keys == nil {
		panic(sqlerr.New(sqlerr.InvalidColumnReference,
			"there is no unique or exclusion constraint matching the ON CONFLICT specification"))
	}
	gaps := func(key Key) int { return 2*vector.Count(key.Where != "") + vector.Count(!key.NullsNotDistinct) }
	slices.SortStableFunc(keys, func(a, b Key) int { return gaps(a) - gaps(b) })
	return keys
}

// joinOld joins the proposed rows with those of the table that have the same key.
func (w *writing) joinOld(kind logical.JoinKind, key Key) {
	table := w.scanOld()
	proposed, existing, equal := w.keyOf(key, w.row), w.keyOf(key, w.old), expr.Eq
	if key.NullsNotDistinct {
		equal = expr.NotDistinct
	}
	on := expr.Conjuncts(proposed.where)
	for i, value := range proposed.values {
		on = append(on, &expr.Compare{Op: equal, Left: value, Right: existing.values[i]})
	}
	w.node = joined(kind, w.node, filtered(table, existing.where), expr.Conjoin(on), false)
}

func (w *writing) onConflict(clause *ast.OnConflict) {
	if w.Target.Views != nil {
		panic(unsupported(clause, "ON CONFLICT on a view"))
	}
	keys := w.arbiters(clause)
	if w.IsUpsert = true; len(w.Target.Checks) == 0 {
		w.enforce(w.row) // A row that conflicts must be sound too, and never reaches the writer.
	}
	if clause.Set != nil {
		w.doUpdate(clause, keys[0])
		return
	}
	// The joins may shuffle the rows, of which the first with each key is to stay.
	var order []expr.SortKey
	if _, isOneRow := logical.RowBounds(w.node); !isOneRow && len(keys) > 0 {
		order = make([]expr.SortKey, 1)
		w.node, order[0].Column = numbered(w.node, logical.RowNumber, nil, nil)
	}
	for _, key := range keys {
		w.joinOld(logical.AntiJoin, key)
	}
	if w.old, w.id = nil, nil; order != nil {
		w.dropRepeats(keys, order)
	}
}

func (w *writing) doUpdate(conflict *ast.OnConflict, key Key) {
	w.joinOld(logical.LeftJoin, key)
	excluded := w.declare(&relation{name: "excluded", fields: rowFields(w.Target.Columns, w.row)}, ast.Alias{})
	s := w.within(both(conflict, w.declareRow(w.old), excluded))
	var before prelude
	s.block.clause = clause{name: "UPDATE", prelude: &before}
	values, isNew := w.assigned(s, conflict.Set), &expr.IsNull{Arg: w.id}
	var wanted expr.Expr = expr.True
	if conflict.Where != nil {
		wanted = &expr.Or{Terms: []expr.Expr{isNew, s.condition(conflict.Where, "WHERE")}}
	}
	for i, value := range values {
		if value != w.row[i] {
			values[i] = &expr.Case{Whens: []expr.When{{Condition: isNew, Result: w.row[i]}}, Else: value}
		}
	}
	w.node, w.Arbiter = filtered(before.over(w.node), wanted), key.Index
	w.row = w.complete(values)
}

// dropRepeats drops each proposed row that has the same key as one that is inserted before it.
func (w *writing) dropRepeats(keys []Key, order []expr.SortKey) {
	// Each group is whether the row has an entry, and then that entry.
	groups := mapped(keys, func(key Key) []*expr.Column {
		k := w.keyOf(key, w.row)
		conditions := []expr.Expr{&expr.Coalesce{Args: []expr.Expr{k.where, expr.False}}}
		for i := 0; i < len(k.values) && !key.NullsNotDistinct; i++ {
			conditions = append(conditions, &expr.Not{Arg: &expr.IsNull{Arg: k.values[i]}})
		}
		return w.compute(func(int) string { return "key" }, append([]expr.Expr{expr.Conjoin(conditions)}, k.values...))
	})
	if len(groups) == 1 {
		node, number := numbered(w.node, logical.RowNumber, groups[0], order)
		isFirst := &expr.Compare{Op: expr.Eq, Left: number, Right: integer(1, bigintType)}
		w.node = filtered(node, &expr.Or{Terms: []expr.Expr{&expr.Not{Arg: groups[0][0]}, isFirst}})
		return
	}
	// With several keys a row's fate depends on that of those before it, so one task takes them in turn.
	args := expr.Refs(slices.Concat(groups...))
	first := assign("first", &expr.Call{Args: args, Func: &function.Scalar{
		Name: "first_of_keys", Traits: function.InOrder, Args: expr.Types(args), Result: boolType,
		Nulls: function.NullsSeen, Volatile: true,
		New: func(env *function.Env) function.Kernel { return firstOfKeys(groups, env) },
	}})
	w.node = filtered(extended(&logical.Sort{Input: w.node, Keys: order}, first), first.Column)
}

func firstOfKeys(groups [][]*expr.Column, env *function.Env) function.Kernel {
	tables, ids, taken := make([]*hashtable.Table, len(groups)), make([][]int32, len(groups)),
		make([][]bool, len(groups))
	for i, group := range groups {
		tables[i] = hashtable.NewTable(expr.Types(group))
		tables[i].MoveTo(env.Allocator())
	}
	return func(out *vector.Vector, args []*vector.Vector) error {
		hasEntry := make([][]bool, len(groups))
		for i, group := range groups {
			ids[i] = vector.Resize(ids[i], out.Len)
			tables[i].Insert(args[:len(group)], ids[i])
			hasEntry[i], args = args[0].Bools(), args[len(group):]
			taken[i] = append(taken[i], make([]bool, tables[i].Len()-len(taken[i]))...)
		}
		for row := range out.Len {
			isFirst := true
			for i := range groups {
				isFirst = isFirst && !taken[i][ids[i][row]]
			}
			for i := 0; i < len(groups) && isFirst; i++ {
				taken[i][ids[i][row]] = hasEntry[i][row]
			}
			out.Bools()[row] = isFirst
		}
		return nil
	}
}
