package parse

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
)

func (t *token) startsChange() bool { return t.isAny("insert", "update", "delete", "merge") }

// seesChangeInParentheses looks past any WITH clause.
func (r *reader) seesChangeInParentheses() bool {
	for n := 1; r.sees("(", "with") && n < r.after(0) && !r.ahead(n).Is("select"); n = r.after(n) {
		if r.ahead(n).Is("(") && r.ahead(r.after(n)).startsChange() {
			return true
		}
	}
	return r.sees("(") && r.ahead(1).startsChange()
}

// change reads INSERT, UPDATE, DELETE or MERGE.
func (r *reader) change(with *ast.With) (statement ast.Changing) {
	common := ast.Change{Pos: r.pos(), With: with}
	r.into = nil
	switch r.expectAny("insert", "update", "delete", "merge") {
	case "insert":
		statement = r.insert(common)
	case "update":
		common.Table = r.target()
		r.expect("set")
		update := &ast.Update{Change: common, Set: r.assignments()}
		update.From, update.Where = r.changedRows("from")
		statement = update
	case "delete":
		r.expect("from")
		common.Table = r.target()
		deletion := &ast.Delete{Change: common}
		deletion.Using, deletion.Where = r.changedRows("using")
		statement = deletion
	default:
		statement = r.merge(common)
	}
	if r.accept("returning") {
		statement.Common().Returning = r.parseItems()
	}
	return statement
}

func (r *reader) insert(common ast.Change) *ast.Insert {
	r.expect("into")
	if common.Table = (&ast.TableRef{TableName: r.tableName()}); r.accept("as") {
		common.Table.Alias = ast.Alias{Pos: r.pos(), Name: r.name()}
	}
	insert := r.insertHead(common)
	if insert.Columns != nil || insert.ByName || !r.accept("default", "values") {
		insert.Query = r.parseQuery()
	}
	if at := r.pos(); r.accept("on", "conflict") {
		insert.OnConflict = r.onConflict(at)
	}
	return insert
}

// insertHead reads what stands between an INSERT's table and its rows.
func (r *reader) insertHead(common ast.Change) *ast.Insert {
	insert := &ast.Insert{Change: common, ByName: !r.accept("by", "position") && r.accept("by", "name")}
	if !insert.ByName && r.sees("(") && !r.peek().opensQuery {
		targets := parenthesized(r, r.assigned)
		hasPaths := slices.ContainsFunc(targets, func(a ast.Assignment) bool { return a.Path != nil })
		for _, target := range targets {
			if insert.Columns = append(insert.Columns, target.Column); hasPaths {
				insert.Paths = append(insert.Paths, target.Path)
			}
		}
	}
	if r.accept("overriding") {
		if insert.Overriding = ast.UserValue; r.expectAny("system", "user") == "system" {
			insert.Overriding = ast.SystemValue
		}
		r.expect("value")
	}
	return insert
}

func (r *reader) onConflict(pos ast.Pos) *ast.OnConflict {
	clause := &ast.OnConflict{Pos: pos}
	if r.accept("on", "constraint") {
		clause.Constraint = r.ident()
	} else if r.sees("(") {
		clause.Keys, clause.KeysWhere = parenthesized(r, r.indexKey), r.conditionAfter("where")
	}
	if r.expect("do"); r.accept("nothing") {
		return clause
	}
	r.expect("update", "set")
	if clause.Keys == nil && clause.Constraint.Name == "" {
		fail(pos, "ON CONFLICT DO UPDATE requires inference specification or constraint name")
	}
	clause.Set, clause.Where = r.assignments(), r.conditionAfter("where")
	return clause
}

func (r *reader) merge(common ast.Change) *ast.Merge {
	if common.With != nil && common.With.Recursive {
		fail(common.With.Pos, "WITH RECURSIVE is not supported for MERGE statement")
	}
	r.expect("into")
	common.Table = r.target()
	r.expect("using")
	from := r.parseFrom()
	if len(from) > 1 {
		fail(ast.Pos(from[1].Offset()), "MERGE takes one source")
	}
	r.expect("on")
	merge := &ast.Merge{Change: common, Source: from[0], On: r.parseExpr(anyExpr)}
	for merge.Whens == nil || r.sees("when") {
		when := r.mergeWhen(common)
		if slices.ContainsFunc(merge.Whens, func(earlier ast.MergeWhen) bool {
			return earlier.Condition == nil && earlier.HasSource == when.HasSource &&
				earlier.HasTarget == when.HasTarget
		}) {
			fail(when.Pos, "unreachable WHEN clause specified after unconditional WHEN clause")
		}
		merge.Whens = append(merge.Whens, when)
	}
	return merge
}

func (r *reader) mergeWhen(common ast.Change) ast.MergeWhen {
	when := ast.MergeWhen{Pos: r.pos(), HasSource: true, HasTarget: true}
	if r.expect("when"); r.accept("not", "matched") {
		when.HasTarget = r.accept("by") && r.expectAny("source", "target") == "source"
		when.HasSource = !when.HasTarget
	} else {
		r.expect("matched")
	}
	when.Condition = r.conditionAfter("and")
	r.expect("then")
	switch common.Pos = r.pos(); {
	case r.accept("do", "nothing"):
	case when.HasTarget && r.accept("delete"):
		when.Deletes = true
	case when.HasTarget:
		r.expect("update", "set")
		when.Set = r.assignments()
	default:
		r.expect("insert")
		r.refuse("BY NAME")
		if when.Insert = r.insertHead(common); when.Insert.Columns != nil || !r.accept("default", "values") {
			r.expect("values")
			row := parenthesized(r, func() ast.Expr { return r.parseExpr(anyExpr) })
			when.Insert.Query = &ast.Query{Pos: when.Pos, Body: &ast.Values{Pos: when.Pos, Rows: [][]ast.Expr{row}}}
		}
	}
	return when
}

func (r *reader) target() *ast.TableRef {
	table := &ast.TableRef{TableName: r.relation()}
	if r.accept("as") || r.peek().Allows(lex.AsName) && !r.sees("set") {
		table.Alias = ast.Alias{Pos: r.pos(), Name: r.name()}
	}
	return table
}

// assignments reads a SET list, taking (a, b) = (1, 2) apart.
func (r *reader) assignments() (set []ast.Assignment) {
	for more := true; more; more = r.accept(",") {
		if r.sees("(") {
			set = append(set, r.rowAssignment(parenthesized(r, r.assigned))...)
			continue
		}
		assignment := r.assigned()
		r.expect("=")
		assignment.Value = r.anyExpr()
		set = append(set, assignment)
	}
	return set
}

// assigned reads a column, or a part of one.
func (r *reader) assigned() ast.Assignment {
	target := ast.Assignment{Column: r.ident()}
	bound := func(end string) ast.Expr {
		if r.sees(end) {
			return nil
		}
		return r.anyExpr()
	}
	for len(target.Path) < maxNesting {
		switch pos := r.pos(); {
		case r.accept("."):
			target.Path = append(target.Path, &ast.Field{Pos: pos, Name: r.label()})
		case r.accept("["):
			step := &ast.Subscript{Pos: pos, Low: bound(":")}
			if step.Slice = r.accept(":"); step.Slice {
				step.High = bound("]")
			}
			r.expect("]")
			target.Path = append(target.Path, step)
		default:
			return target
		}
	}
	return target
}

// rowAssignment gives each of some targets its value.
func (r *reader) rowAssignment(set []ast.Assignment) []ast.Assignment {
	r.expect("=")
	pos, value := r.pos(), r.anyExpr()
	row, isRow := value.(*ast.Row)
	if subquery, ok := value.(*ast.Subquery); !isRow && (!ok || subquery.Kind != ast.ScalarSubquery) {
		failWith(sqlerr.FeatureNotSupported, pos,
			"source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression")
	}
	isListed := isRow && !slices.ContainsFunc(row.Fields, func(field ast.Expr) bool {
		_, isStar := field.(*ast.Star)
		return isStar
	})
	if isListed && len(row.Fields) != len(set) {
		fail(pos, "number of columns does not match number of values")
	}
	for i := range set {
		if set[i].Value, set[i].Of = value, len(set); isListed {
			set[i].Value, set[i].Of = row.Fields[i], 0
		}
	}
	return set
}

// changedRows reads the optional FROM list, which keyword introduces, and WHERE.
func (r *reader) changedRows(keyword string) (from []ast.FromItem, where ast.Expr) {
	if r.accept(keyword) {
		from = r.parseFrom()
	}
	r.refuse("WHERE CURRENT OF")
	return from, r.conditionAfter("where")
}

// conditionAfter returns nil unless a keyword comes next.
func (r *reader) conditionAfter(keyword string) ast.Expr {
	if !r.accept(keyword) {
		return nil
	}
	return r.parseExpr(anyExpr)
}

func (r *reader) truncate(pos ast.Pos) *ast.Truncate {
	r.accept("table")
	truncate := &ast.Truncate{Pos: pos, Tables: commaList(r, r.relation)}
	if how := r.acceptAny("restart", "continue"); how != "" {
		r.expect("identity")
		truncate.Restarts = how == "restart"
	}
	truncate.Cascade = r.cascade()
	return truncate
}

func (r *reader) refresh(pos ast.Pos) *ast.Refresh {
	r.expect("materialized", "view")
	return &ast.Refresh{Pos: pos, Concurrently: r.accept("concurrently"), Name: r.tableName(), NoData: r.withNoData()}
}

// analyze reads ANALYZE or VACUUM. Their other options, and lists of columns, could only save work.
func (r *reader) analyze(analyze *ast.Analyze) *ast.Analyze {
	var options []ast.Option
	if r.sees("(") {
		options = r.options(false)
	}
	for r.sees("verbose") || analyze.Vacuum && r.peek().isAny("full", "freeze", "analyze", "analyse") {
		options = append(options, ast.Option{Pos: r.pos(), Name: strings.Replace(r.next().Text, "ys", "yz", 1)})
	}
	for _, option := range options {
		if !slices.Contains([]string{"analyze", "verbose", "full", "freeze", "skip_locked", "index_cleanup", "parallel",
			"truncate", "process_toast", "disable_page_skipping"}, option.Name) {
			fail(option.Pos, "unrecognized option \"%s\"", option.Name)
		}
		if on, err := types.ParseBool(strings.Join(option.Values, "")); option.Name == "analyze" && (on || err != nil) {
			analyze.SkipsAnalysis = false
		}
	}
	if !r.atStatementEnd() {
		analyze.Tables = commaList(r, func() ast.TableName {
			name := r.tableName()
			r.columnNames()
			return name
		})
	}
	return analyze
}

var lockModes = []string{
	"access share", "row share", "row exclusive", "share update exclusive", "share", "share row exclusive", "exclusive",
	"access exclusive",
}

func (r *reader) lock(pos ast.Pos) *ast.Lock {
	r.accept("table")
	lock := &ast.Lock{Pos: pos, Tables: commaList(r, r.relation), Mode: len(lockModes) - 1}
	if r.accept("in") {
		lock.Mode = slices.IndexFunc(lockModes, func(mode string) bool {
			return r.accept(strings.Fields(mode + " mode")...)
		})
	}
	if lock.Mode < 0 {
		r.unexpected()
	}
	lock.NoWait = r.accept("nowait")
	return lock
}
