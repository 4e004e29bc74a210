package bind

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/scratch"
)

// Step is a plan that runs before the rest of its statement: a change of a table, or a query whose rows are locked or
// must be computed only once. Every step sees the tables as they were when the statement began.
type Step struct {
	logical.Query
	// Write is nil unless the step changes a table.
	Write *Write
	// Kept, if not nil, takes the last columns of the result.
	Kept *scratch.Table
	// Lockers take the row IDs in the very last columns, one each.
	Lockers []Locker
}

func newScratch(name string, fields []field) *scratch.Table {
	return scratch.New(name, mapped(fields, func(f field) storage.Column {
		return storage.Column{Name: f.name, Type: f.column.Of}
	}))
}

// kept makes a step of a query, and returns its rows but for the IDs that some lockers take.
func (b *binder) kept(name string, r result, lockers []Locker) result {
	b.refuseIfGeneric(true)
	table := newScratch(name, r.fields)
	b.earlier = append(b.earlier, Step{
		Query: logical.Query{Root: r.node, Output: columnsOf(r.fields)}, Kept: table, Lockers: lockers,
	})
	rows := scan(table, name, false)
	rows.fields = rows.fields[:len(rows.fields)-len(lockers)]
	return rows
}

func isVolatile(root logical.Node) (found bool) {
	logical.RewriteAll(root, func(n logical.Node) logical.Node {
		found = found || slices.ContainsFunc(logical.Expressions(n), expr.IsVolatile)
		return n
	})
	return found
}

// locking is a block's FOR UPDATE and FOR SHARE.
type locking struct {
	clauses []ast.RowLock
	// lockers are those of the tables so far, and ids the columns that they take.
	lockers []Locker
	ids     []*expr.Column
	// lockedNames are the FROM items that they are for.
	lockedNames []string
}

// passedLock is the lock that a block passes to a subquery or a view in its FROM clause. That only hands the IDs of
// its rows up, so none is locked that the outer block leaves out.
type passedLock struct {
	query *ast.Query
	// to is the outer block's, in which the query has a name.
	to   *locking
	name string
}

// lockOf returns the strongest lock that applies to a FROM item, or nil.
func (l *locking) lockOf(name string) (strongest *ast.RowLock) {
	for _, lock := range l.clauses {
		if lock.Of != nil && !slices.Contains(identNames(lock.Of), name) {
			continue
		}
		if strongest != nil {
			lock.IsShared, lock.NoWait = lock.IsShared && strongest.IsShared, lock.NoWait || strongest.NoWait
			lock.SkipLocked = !lock.NoWait && (lock.SkipLocked || strongest.SkipLocked)
		}
		strongest = &lock
	}
	return strongest
}

// underLock returns the query of a FROM item with any lock that applies to that.
func (s *scope) underLock(query *ast.Query, name string) *ast.Query {
	lock := s.block.lockOf(name)
	if _, isValues := query.Body.(*ast.Values); lock == nil || isValues {
		return query
	}
	locked := *query
	lock.Of = nil
	locked.Locks = append(slices.Clip(query.Locks), *lock)
	s.passedLocks = append(s.passedLocks, passedLock{&locked, &s.block.locking, name})
	return &locked
}

// lockable scans a table, with the IDs of its rows if they are to be locked. Files need no lock, since SQL cannot
// change them.
func (s *scope) lockable(ref *ast.TableRef, found Relation) result {
	name, l := nameOr(ref.Alias, ref.Name), &s.block.locking
	lock := l.lockOf(name)
	s.refuseIfGeneric(lock != nil)
	if lock == nil || found.Lock == nil {
		r := scan(found.Table, name, found.FromFiles)
		node := r.node.(*logical.Scan)
		if node.Keys = found.Keys; found.Generated != nil {
			node.Generated = found.Generated()
		}
		return r
	}
	table, locker, err := found.Lock(*lock)
	check(lock, err)
	r, id := scanWithID(table, name)
	l.lockers, l.ids, l.lockedNames = append(l.lockers, locker), append(l.ids, id), append(l.lockedNames, name)
	return r
}

// scanWithID scans a table whose last column is [storage.RowID], and leaves that out of the fields.
func scanWithID(table storage.Table, alias string) (result, *expr.Column) {
	r := scan(table, alias, false)
	id := r.fields[len(r.fields)-1].column
	// No SQL can refer to the row's ID, so it may as well have a name that reads well in EXPLAIN.
	id.Name, r.fields = "row_id", r.fields[:len(r.fields)-1]
	return r, id
}

// locked is project for a block with FOR UPDATE, which began at a mark.
func (s *scope) locked(
	input logical.Node, items []ast.SelectItem, sel *ast.Select, query *ast.Query, start mark,
) result {
	l, at := &s.block.locking, query.Locks[0]
	refuse := func(applies bool, what string) {
		if applies {
			panic(errorAt(at, sqlerr.FeatureNotSupported, "FOR UPDATE is not allowed with %s", what))
		}
	}
	refuse(sel.Distinct, "DISTINCT clause")
	refuse(sel.GroupBy != nil || sel.Having != nil, "GROUP BY clause")
	for _, lock := range query.Locks {
		for _, name := range lock.Of {
			if !slices.ContainsFunc(s.relations, func(r *relation) bool { return r.name == name.Name }) {
				panic(errorAt(name, sqlerr.UndefinedTable,
					"relation %q in FOR UPDATE clause not found in FROM clause", name.Name))
			}
		}
	}
	refuse(slices.ContainsFunc(s.relations, func(r *relation) bool {
		return r.padded && slices.Contains(l.lockedNames, r.name)
	}), "the nullable side of an outer join")
	for _, id := range l.ids {
		items = append(items, ast.SelectItem{
			Expr:  &fieldRef{Star: &ast.Star{Pos: at.Pos}, owner: s, field: field{name: id.Name, column: id}},
			Alias: storage.RowID.Name,
		})
	}
	var r result
	err := catch(func() { r = s.project(input, items, sel, query) })
	refuse(s.block.calls != nil, "aggregate functions")
	refuse(s.block.windows != nil, "window functions")
	if check(at, err); l.lockers == nil {
		return r
	}
	for _, f := range r.fields[len(r.fields)-len(l.ids):] {
		f.column.Name = "row_id"
	}
	if i := slices.IndexFunc(s.passedLocks, func(p passedLock) bool { return p.query == query }); i >= 0 {
		outer, shown := s.passedLocks[i].to, len(r.fields)-len(l.ids)
		outer.lockers = append(outer.lockers, l.lockers...)
		outer.ids = append(outer.ids, columnsOf(r.fields[shown:])...)
		outer.lockedNames, r.fields = append(outer.lockedNames, s.passedLocks[i].name), r.fields[:shown]
		return r
	}
	refuse(s.outerReference(start, func(reference) bool { return true }) != nil, "a reference to an outer query")
	return s.kept("locked rows", s.settled(r), l.lockers)
}
