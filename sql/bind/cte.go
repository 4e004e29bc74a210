package bind

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
)

// cte is one query of a WITH clause.
type cte struct {
	*ast.CTE
	// scope is what its query sees, which is itself too under RECURSIVE.
	scope     *scope
	recursive bool
	// isOfSteps says that several plans may read it.
	isOfSteps bool
	// bound is set once it has been bound, and shared too unless it has outer references.
	bound  bool
	shared *logical.CTE
	fields []field
	order  []expr.SortKey
	// While it is being bound, reading it is the error misuse, or else a read of work.
	misuse *sqlerr.Error
	work   *workTable
	// added counts the last columns, those of SEARCH and CYCLE, which a star over the work table leaves out.
	added int
}

// workTable is what a recursive CTE's name means in its recursive term.
type workTable struct {
	table  *logical.WorkTable
	owner  *scope
	fields []field
	read   bool
	// repeating tells the one reading that is written from those that an inner CTE repeats.
	repeating int
}

// mark is a point in the binding of a statement.
type mark struct{ references, blocks int }

func (b *binder) mark() mark { return mark{len(b.references), b.blocks} }

// outerReference returns the first reference since a mark that leaves what was bound since then
// and passes a test, or nil.
func (b *binder) outerReference(since mark, test func(reference) bool) *reference {
	for _, ref := range b.references[since.references:] {
		if ref.owner.block.id <= since.blocks && test(ref) {
			return &ref
		}
	}
	return nil
}

// refuseRecursion fails if what was bound since a mark reads the work table of a recursion around it.
func (b *binder) refuseRecursion(since mark, where string) {
	if ref := b.outerReference(since, func(ref reference) bool { return ref.workTable != nil }); ref != nil {
		panic(errorAt(ref.at, sqlerr.InvalidRecursion, "recursive reference to query %q must not appear %s",
			ref.workTable.Name, where))
	}
}

func (s *scope) refuseAggregateOfRecursion(at ast.Node) {
	if len(s.block.calls) > 0 && s.block.readsWorkTable {
		panic(errorAt(at, sqlerr.InvalidRecursion,
			"aggregate functions are not allowed in a recursive query's recursive term"))
	}
}

// with returns a scope that sees the queries of a WITH clause, which may be nil.
func (s *scope) with(with *ast.With) *scope {
	if with == nil {
		return s
	}
	if with.HasChanges() && with != s.top {
		panic(errorAt(with, sqlerr.FeatureNotSupported,
			"WITH clause containing a data-modifying statement must be at the top level"))
	}
	inner := &scope{binder: s.binder, parent: s, cteIndex: map[string]int{}}
	for i, written := range with.CTEs {
		if _, defined := inner.cteIndex[written.Name]; defined {
			panic(errorAt(written, sqlerr.DuplicateAlias, "WITH query name %q specified more than once", written.Name))
		}
		inner.cteIndex[written.Name] = i
		c := &cte{CTE: written, scope: inner, recursive: with.Recursive, isOfSteps: with.HasChanges()}
		if !with.Recursive {
			c.scope = &scope{binder: s.binder, parent: s, ctes: inner.ctes, cteIndex: inner.cteIndex}
		}
		inner.ctes = append(inner.ctes, c)
	}
	for _, c := range inner.ctes {
		c.define()
	}
	return inner
}

func (s *scope) findCTE(name ast.TableName) *cte {
	for ; s != nil && name.Schema == ""; s = s.parent {
		if i, found := s.cteIndex[name.Name]; found && i < len(s.ctes) {
			return s.ctes[i]
		}
	}
	return nil
}

// define binds the CTE if nothing has yet.
func (c *cte) define() {
	if c.bound {
		return
	}
	start := c.scope.mark()
	r := c.bind()
	if c.isOfSteps && c.Change == nil && isVolatile(r.node) {
		r = c.scope.kept(c.Name, r, nil)
	}
	if r.node != nil && c.scope.outerReference(start, func(reference) bool { return true }) == nil {
		c.shared = &logical.CTE{Name: c.Name, Plan: r.node, Materialized: c.Materialized}
		c.fields, c.order = r.fields, r.order
	}
	c.bound = true
}

func (s *scope) readCTE(c *cte, ref *ast.TableRef) result {
	copyOf := func(fields []field) ([]field, []*expr.Column) {
		columns := columnsLike(fields, expr.Types(columnsOf(fields)))
		for _, column := range columns {
			column.Table = nameOr(ref.Alias, c.Name)
		}
		return refilled(fields, columns), columns
	}
	switch {
	case (c.misuse != nil || c.work != nil) && c.scope.binding != c:
		panic(errorAt(c, sqlerr.FeatureNotSupported, "mutual recursion between WITH items is not implemented"))
	case c.misuse != nil:
		panic(c.misuse.At(ref.Offset()))
	case c.work != nil && c.work.read && s.repeating == c.work.repeating:
		panic(errorAt(ref, sqlerr.InvalidRecursion,
			"recursive reference to query %q must not appear more than once", c.Name))
	case c.work != nil:
		c.work.read, s.block.readsWorkTable = true, true
		s.references = append(s.references, reference{owner: c.work.owner, at: ref, workTable: c})
		fields, columns := copyOf(c.work.fields)
		for i := range c.added {
			fields[len(fields)-1-i].hidden = true
		}
		return result{node: &logical.WorkTableRead{Table: c.work.table, Output: columns}, fields: fields}
	}
	if c.define(); c.shared == nil && c.Change != nil {
		panic(errorAt(ref, sqlerr.FeatureNotSupported, "WITH query %q does not have a RETURNING clause", c.Name))
	} else if c.shared == nil {
		return again(s.binder, c.bind)
	}
	fields, columns := copyOf(c.fields)
	read, order := &logical.CTERead{CTE: c.shared, From: columnsOf(c.fields), Output: columns}, slices.Clone(c.order)
	for i, key := range order {
		if !slices.Contains(read.From, key.Column) {
			read.From, read.Output = append(read.From, key.Column),
				append(read.Output, expr.NewColumn(key.Column.Name, key.Column.Of))
		}
		order[i].Column = read.Output[slices.Index(read.From, key.Column)]
	}
	return result{node: read, fields: fields, order: order}
}

func (c *cte) bind() result {
	waiting := c.scope.binding
	c.scope.binding = c
	defer func() { c.misuse, c.work, c.scope.binding = nil, nil, waiting }()
	if c.Change != nil {
		c.misuse = sqlerr.New(sqlerr.InvalidRecursion,
			"recursive query %q must not contain data-modifying statements", c.Name)
		if returned := c.scope.change(c.Change); returned != nil {
			return c.named(scan(returned, c.Name, false))
		}
		return result{}
	}
	query := c.Query
	op, isSetOp := query.Body.(*ast.SetOp)
	if c.Search != nil || c.Cycle != nil {
		return c.traced()
	}
	switch {
	case !c.recursive:
	case !isSetOp || op.Kind != ast.Union:
		c.misuse = sqlerr.New(sqlerr.InvalidRecursion,
			"recursive query %q does not have the form non-recursive-term UNION [ALL] recursive-term", c.Name)
	case len(query.OrderBy) > 0:
		c.misuse = sqlerr.New(sqlerr.FeatureNotSupported, "ORDER BY in a recursive query is not implemented")
	case query.Limit != nil || query.Skip != nil:
		c.misuse = sqlerr.New(sqlerr.FeatureNotSupported, "LIMIT in a recursive query is not implemented")
	default:
		return c.recursion(op)
	}
	return c.named(c.scope.query(query))
}

// named applies the CTE's list of column names.
func (c *cte) named(r result) result {
	if len(c.Columns) > len(r.fields) {
		panic(errorAt(c, sqlerr.InvalidColumnReference,
			"WITH query %q has %d columns available but %d columns specified", c.Name, len(r.fields), len(c.Columns)))
	}
	r.fields = renamed(r.fields, identNames(c.Columns))
	return r
}

// recursion binds a union whose right side may read the CTE.
func (c *cte) recursion(op *ast.SetOp) result {
	c.misuse = sqlerr.New(sqlerr.InvalidRecursion,
		"recursive reference to query %q must not appear within its non-recursive term", c.Name)
	s := c.scope.with(c.Query.With)
	anchor := s.branch(op.Left)
	anchor.result, c.misuse = c.named(anchor.result), nil
	held := expr.Types(columnsOf(anchor.fields))
	step := c.step(s, op, anchor, held)
	if !c.work.read {
		return s.union(op, []branch{anchor, step})
	}
	if op.ByName {
		panic(unsupported(op, "UNION BY NAME in a recursive query"))
	}
	c.checkModifiers(anchor, step)
	anchor.result = s.settled(anchor.result)
	for round := 0; c.widen(held,
		s.commonTypes(op, []branch{{result{fields: c.work.fields}, anchor.at}, step}), round); round++ {
		step = again(s.binder, func() branch { return c.step(s, op, anchor, held) })
	}
	node := &logical.Recursion{Table: c.work.table, Output: columnsLike(anchor.fields, held), Distinct: !op.All}
	node.Anchor, node.AnchorFrom = s.conform(anchor, held)
	node.Step, node.StepFrom = s.conform(step, held)
	for _, t := range held {
		if node.Distinct {
			needsEquality(op, t)
		}
	}
	return result{node: node, fields: refilled(anchor.fields, node.Output)}
}

// checkModifiers fails if a cast gives a column of the anchor a limit, as numeric(3) does, that the step lacks.
func (c *cte) checkModifiers(anchor, step branch) {
	for i, f := range anchor.fields[:min(len(anchor.fields), len(step.fields))] {
		written, isCast := f.written.(*ast.Cast)
		if from := step.fields[i].column.Of; isCast && written.Type.Modifiers != nil &&
			from.Kind == f.column.Of.Kind && from.Modifier() != f.column.Of.Modifier() {
			panic(errorAt(written, sqlerr.DatatypeMismatch,
				"recursive query %q column %d has type %s in non-recursive term but type %s overall",
				c.Name, i+1, f.column.Of, from.Name()).
				WithHint("Cast the output of the non-recursive term to the correct type."))
		}
	}
}

// step binds the recursive term over a work table of the given types.
func (c *cte) step(s *scope, op *ast.SetOp, anchor branch, held []types.Type) branch {
	c.work = &workTable{
		table: &logical.WorkTable{Name: c.Name}, owner: s.newBlock(), repeating: s.repeating,
		fields: refilled(anchor.fields, columnsLike(anchor.fields, held)),
	}
	return s.branch(op.Right)
}

// widen loosens the work table's types until they hold what the recursive term gives, and reports
// whether any changed. A numeric whose scale grows with every round becomes a bare numeric.
func (c *cte) widen(held, needed []types.Type, round int) (changed bool) {
	const lastRound = 2
	for i, t := range needed {
		if t.Name() != held[i].Name() {
			panic(errorAt(c.Query, sqlerr.DatatypeMismatch,
				"recursive query %q column %d has type %s in non-recursive term but type %s overall",
				c.Name, i+1, held[i], t).WithHint("Cast the output of the non-recursive term to the correct type."))
		}
		if t == held[i] || round > lastRound || held[i] == types.BareNumeric() {
			continue
		}
		if t.Kind == types.Numeric && round > 0 {
			t = types.BareNumeric()
		}
		held[i], changed = t, true
	}
	return changed
}
