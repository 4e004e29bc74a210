package bind

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/scratch"
)

// Target is a table that a statement changes. Its SQL names types and relations with their schemas.
type Target struct {
	ID           uint64
	Name, Schema string
	Columns      []storage.Column
	// FromFiles is that of a [Relation].
	FromFiles bool
	// Fillings has an entry for each column.
	Fillings []Filling
	Checks   []Check
	Keys     []Key
	// NonKeys are the names of the constraints that have no index.
	NonKeys []string
	// Referenced are the columns whose changes foreign keys act on.
	Referenced []int
	// Open returns the table with the further column [storage.RowID].
	Open func() (storage.Table, error)
	// Unreadable, if not nil, is why the statement may not read a row.
	Unreadable error
	// HidesRows keeps values out of errors.
	HidesRows bool
	// Views are those through which the statement names the table, from the table outwards.
	Views []TargetView
}

// Filling says how a column gets a value that the statement does not give.
type Filling struct {
	// Text is empty for NULL.
	Text string
	// IsGenerated says that Text is over the row's other columns, and that nothing else may set the column.
	IsGenerated bool
	// IsIdentity says that Text numbers the rows, and IsAlways that a statement needs OVERRIDING to do otherwise.
	IsIdentity, IsAlways bool
	// Domains may be nil.
	Domains *Domains
}

// Check is a CHECK constraint.
type Check struct{ Name, Text string }

// Key is a unique index.
type Key struct {
	// Constraint is empty if it enforces none.
	Index, Constraint string
	Exprs             []string
	Where             string
	NullsNotDistinct  bool
	IsDeferrable      bool
}

// Write says what a step does to a table. Its rows have, in this order and as far as they are needed:
//
//	the table's columns    if it Inserts or Updates
//	the old row's ID       if it Updates or Deletes; NULL for a new row
//	whether the row stays  if it Deletes and does something else
//	the columns of Changed
//	those of RETURNING
type Write struct {
	Target *Target
	// Command is the statement's first word.
	Command string
	Ways
	// Sets are the columns that an update can change.
	Sets []int
	// IsUpsert says that rows were inserted because their keys were absent. Arbiter is the index of DO UPDATE.
	IsUpsert bool
	Arbiter  string
	// Draws says that a default takes numbers of a sequence.
	Draws bool
	// Changed, if not nil, takes the Referenced columns as they were, then as they are, and then whether the row stays.
	Changed *scratch.Table
}

// writing is a change that is being bound.
type writing struct {
	*scope
	Write
	syntax *ast.Change
	// node gives the rows, with those of the following columns that the change has.
	node     logical.Node
	old, row []*expr.Column
	id, keep *expr.Column
	// others are the FROM items that RETURNING sees beside the table.
	others names
	// positions, once needed, has the place in the table of each of a view's columns, or -1.
	positions []int
}

// change adds the step of an INSERT, UPDATE, DELETE or MERGE. It returns the rows of RETURNING, or nil.
func (s *scope) change(node ast.Changing) *scratch.Table {
	s.refuseIfGeneric(true)
	s = s.with(node.Common().With)
	switch node := node.(type) {
	case *ast.Insert:
		return s.insert(node).finish()
	case *ast.Update:
		return s.update(node).finish()
	case *ast.Delete:
		return s.delete(node).finish()
	}
	return s.merge(node.(*ast.Merge)).finish()
}

func (s *scope) beginWriting(syntax *ast.Change, command string, ways Ways) *writing {
	if s.Objects == nil {
		panic(unsupported(syntax, "%s here", command))
	}
	target, err := s.Objects.Target(syntax.Table.TableName, ways)
	check(syntax.Table, err)
	if target.Views != nil && command == "MERGE" {
		panic(unsupported(syntax.Table, "MERGE into a view"))
	}
	w := s.newWriting(syntax, command, target)
	w.Ways = ways
	return w
}

func (s *scope) newWriting(syntax *ast.Change, command string, target *Target) *writing {
	return &writing{scope: s.newBlock(), Write: Write{Target: target, Command: command}, syntax: syntax}
}

// scanOld returns the table's rows, and notes their columns.
func (w *writing) scanOld() logical.Node {
	table, err := w.Target.Open()
	check(w.syntax.Table, err)
	r, id := scanWithID(table, nameOr(w.syntax.Table.Alias, w.Target.Name))
	w.old, w.id = columnsOf(r.fields), id
	return r.node
}

// declareRow returns the names under which the statement sees one of the table's rows.
func (w *writing) declareRow(row []*expr.Column) names {
	for _, column := range row {
		w.guard(column)
	}
	named := &relation{name: w.Target.Name, schema: w.Target.Schema, fields: rowFields(w.Target.Columns, row)}
	for i := range named.fields {
		named.fields[i].folds = w.Target.FromFiles
	}
	if views := w.Target.Views; views != nil {
		outermost := views[len(views)-1]
		named.name, named.schema = outermost.Name, outermost.Schema
		named.fields, _ = w.viewed(row)
	}
	return w.declare(named, w.syntax.Table.Alias)
}

// guard keeps a statement that may not read the table from reading a column.
func (w *writing) guard(column *expr.Column) {
	if w.Target.Unreadable != nil {
		w.watch(column, func(at ast.Node) {
			if w.foreign == 0 {
				check(at, w.Target.Unreadable)
			}
		})
	}
}

// over binds some of the table's SQL for a row. Into is the column that gets its value, if any does.
func (w *writing) over(row []*expr.Column, use Use, text string, into storage.Column) expr.Expr {
	return w.overRow(use, w.Target.Name, w.Target.Columns, row).storedText(text, into, w.syntax)
}

// defaultOf returns a column's default value. That of a generated column only holds its place.
func (w *writing) defaultOf(i int) expr.Expr {
	column, filling := w.Target.Columns[i], w.Target.Fillings[i]
	if filling.Text == "" || filling.IsGenerated {
		return expr.Null(column.Type)
	}
	value := w.over(nil, InDefault, filling.Text, column)
	w.Draws = w.Draws || expr.CallWith(value, function.InOrder) != nil
	return value
}

// withDefaults returns a value for each column: the given ones at some positions, and else the default.
func (w *writing) withDefaults(positions []int, given []expr.Expr) []expr.Expr {
	values := make([]expr.Expr, len(w.Target.Columns))
	for i, position := range positions {
		values[position] = given[i]
	}
	for i, value := range values {
		if value == nil {
			values[i] = w.defaultOf(i)
		}
	}
	return values
}

// position returns that of a column that the statement writes.
func (w *writing) position(name ast.Ident) int {
	spellings := w.columnNames()
	if i := slices.Index(spellings, name.Name); i >= 0 {
		return w.positionOf(i, name)
	}
	if i := slices.Index(mapped(spellings, strings.ToLower), name.Name); i >= 0 && w.Target.FromFiles {
		return i
	}
	missing := errorAt(name, sqlerr.UndefinedColumn, "column %q of relation %q does not exist",
		name.Name, w.Target.Name)
	if nearest, found := function.Nearest(name.Name, spellings); found {
		missing = missing.WithHint("Perhaps you meant the column %q.", nearest)
	}
	panic(missing)
}

// compute adds a column for each value that is not one already.
func (w *writing) compute(name func(i int) string, values []expr.Expr) []*expr.Column {
	var items []expr.Assignment
	columns := make([]*expr.Column, len(values))
	for i, value := range values {
		if columns[i], _ = value.(*expr.Column); columns[i] == nil || slices.Contains(columns[:i], columns[i]) {
			items = append(items, assign(name(i), value))
			columns[i] = items[len(items)-1].Column
		}
	}
	w.node = extended(w.node, items...)
	return columns
}

// complete computes a row, with its generated columns, and has it checked.
func (w *writing) complete(values []expr.Expr) []*expr.Column {
	name := func(i int) string { return w.Target.Columns[i].Name }
	row := w.compute(name, values)
	values = expr.Refs(row)
	for i, filling := range w.Target.Fillings {
		if filling.IsGenerated {
			values[i] = w.over(row, InGeneration, filling.Text, w.Target.Columns[i])
			if !slices.Contains(w.Sets, i) {
				w.Sets = append(w.Sets, i)
			}
		}
	}
	for i, filling := range w.Target.Fillings {
		values[i] = w.checked(w.syntax, values[i], filling.Domains)
	}
	row = w.compute(name, values)
	// Without CHECK constraints, NOT NULL is left to the table's writer.
	if len(w.Target.Checks) > 0 {
		w.enforce(row)
	}
	return row
}

// finish adds the step, and returns the rows of RETURNING or nil.
func (w *writing) finish() *scratch.Table {
	output := slices.Clone(w.row)
	for _, column := range []*expr.Column{w.id, w.keep} {
		if column != nil {
			output = append(output, column)
		}
	}
	output = append(output, w.changedKeys()...)
	step := Step{Write: &w.Write}
	if w.syntax.Returning != nil {
		returned := w.returning()
		step.Kept, output = newScratch("RETURNING", returned), append(output, columnsOf(returned)...)
	}
	step.Query = logical.Query{Root: w.node, Output: output}
	w.earlier = append(w.earlier, step)
	return step.Kept
}

// latest returns the row as it is afterwards or, if it is deleted, as it was.
func (w *writing) latest() []*expr.Column {
	if w.row == nil {
		return w.old
	}
	return w.row
}

// changedKeys returns the columns of Changed, if a foreign key may have to act.
func (w *writing) changedKeys() []*expr.Column {
	referenced := w.Target.Referenced
	isSet := func(i int) bool { return slices.Contains(w.Sets, i) }
	if referenced == nil || !w.Deletes && (!w.Updates || !slices.ContainsFunc(referenced, isSet)) {
		return nil
	}
	var values []expr.Expr
	for _, row := range [][]*expr.Column{w.old, w.latest()} {
		values = append(values, mapped(referenced, func(i int) expr.Expr { return row[i] })...)
	}
	switch {
	case w.keep != nil:
		values = append(values, w.keep)
	case w.Deletes:
		values = append(values, expr.False)
	default:
		values = append(values, expr.True)
	}
	columns := w.compute(func(int) string { return "key" }, values)
	fields := fieldsOf(columns)
	for i := range fields {
		fields[i].name = "k" + strconv.Itoa(i)
	}
	w.Changed = newScratch("changed keys", fields)
	return columns
}

func (w *writing) returning() []field {
	s := w.within(both(w.syntax, w.declareRow(w.latest()), w.others))
	var before prelude
	s.block.clause = clause{name: "RETURNING", prelude: &before}
	items := s.selectItems(w.syntax.Returning)
	values := mapped(items, func(item ast.SelectItem) expr.Expr { return s.typed(s.expr(item.Expr)) })
	w.node = before.over(w.node)
	fields := make([]field, len(items))
	for i, item := range items {
		fields[i].name = cmp.Or(item.Alias, s.subqueryNames[item.Expr], itemName(item))
	}
	for i, column := range w.compute(func(i int) string { return fields[i].name }, values) {
		fields[i].column = column
	}
	return fields
}
