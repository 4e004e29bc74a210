package bind

import (
	"cmp"
	"math"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
)

func needsEquality(at ast.Node, t types.Type) {
	if !function.HasEquality(t) {
		panic(errorAt(at, sqlerr.UndefinedFunction, "could not identify an equality operator for type %s", t.Name()))
	}
}

func sortKey(key ast.SortKey, column *expr.Column) expr.SortKey {
	if !function.HasEquality(column.Of) {
		panic(errorAt(key.Expr, sqlerr.UndefinedFunction, "could not identify an ordering operator for type %s",
			column.Of.Name()))
	}
	return expr.SortKey{Column: column, Descending: key.Descending, NullsFirst: key.NullsFirst}
}

// sortKeys pairs the keys of ORDER BY with their columns, and drops those that repeat one.
func sortKeys(written []ast.SortKey, columns []*expr.Column) (order []expr.SortKey) {
	for i, column := range columns {
		if !slices.Contains(columns[:i], column) {
			order = append(order, sortKey(written[i], column))
		}
	}
	return order
}

// distinct gives each of a result's rows once.
func distinct(at ast.Node, r result) logical.Node {
	if len(r.fields) == 0 {
		return &logical.Limit{Input: r.node, Count: 1}
	}
	for _, f := range r.fields {
		needsEquality(cmp.Or(f.written, at), f.column.Of)
	}
	return &logical.Aggregate{Input: r.node, Keys: expr.Keep(columnsOf(r.fields))}
}

// firstByKeys is DISTINCT ON: the first row, in the query's order, for each value of the keys.
func (b *binder) firstByKeys(r result, written []ast.Expr, columns []*expr.Column) logical.Node {
	leading := slices.IndexFunc(r.order, func(key expr.SortKey) bool { return !slices.Contains(columns, key.Column) })
	var keys []*expr.Column
	for i, column := range columns {
		needsEquality(written[i], column.Of)
		matches := func(key expr.SortKey) bool { return key.Column == column }
		if leading >= 0 && !slices.ContainsFunc(r.order[:leading], matches) {
			panic(errorAt(written[i], sqlerr.InvalidColumnReference,
				"SELECT DISTINCT ON expressions must match initial ORDER BY expressions"))
		}
		keys = appendNew(keys, column)
	}
	if leading < 0 {
		return firstOfEach(r.node, keys, nil)
	}
	return firstOfEach(r.node, keys, r.order[leading:])
}

// count binds the number of rows in a clause such as LIMIT, which cannot read the block's own columns.
func (s *scope) count(node ast.Expr, name string) (t term) {
	mark := len(s.references)
	s.in(clause{name: name}, func() { t = s.expr(node) })
	for _, ref := range s.references[mark:] {
		if ref.owner.block == s.block {
			panic(errorAt(ref.at, sqlerr.InvalidColumnReference, "argument of %s must not contain variables", name))
		}
	}
	if !function.CanCoerce(t.e.Type(), bigintType, function.Assignment) {
		panic(errorAt(node, sqlerr.DatatypeMismatch, "argument of %s must be type bigint, not type %s", name,
			t.e.Type().Name()))
	}
	return term{s.convert(t, bigintType, function.Assignment), node}
}

// rowCount binds LIMIT or OFFSET, either of which means absent when it is NULL.
func (s *scope) rowCount(node ast.Expr, name string, negative sqlerr.Code, absent int64) expr.Expr {
	if node == nil {
		return integer(absent, bigintType)
	}
	t := s.count(node, name)
	if hasSubquery(t.e) || len(expr.Columns(t.e)) > 0 {
		return &expr.Coalesce{Args: []expr.Expr{t.e, integer(absent, bigintType)}}
	}
	switch value := s.evaluate(t); {
	case value.Null:
		return integer(absent, bigintType)
	case value.Int < 0:
		panic(errorAt(node, negative, "%s must not be negative", name))
	default:
		return integer(value.Int, bigintType)
	}
}

// limited applies LIMIT, OFFSET and FETCH to a result that is already sorted.
func (s *scope) limited(r result, query *ast.Query) result {
	if query.Limit == nil && query.Skip == nil {
		return r
	}
	if query.WithTies && isNullLiteral(query.Limit) {
		panic(errorAt(query.Limit, sqlerr.InvalidRowCountInLimit,
			"row count cannot be null in FETCH FIRST ... WITH TIES clause"))
	}
	skip := s.rowCount(query.Skip, "OFFSET", sqlerr.InvalidRowCountInOffset, 0)
	keep := s.rowCount(query.Limit, "LIMIT", sqlerr.InvalidRowCountInLimit, math.MaxInt64)
	offset, offsetKnown := skip.(*expr.Constant)
	count, countKnown := keep.(*expr.Constant)
	if !offsetKnown || !countKnown || query.WithTies && count.Value.Int > 0 {
		r.node = s.limitedByRank(r, query, skip, keep)
		return r
	}
	limit := &logical.Limit{Input: r.node, Offset: offset.Value.Int, Count: count.Value.Int}
	if limit.Count >= math.MaxInt64-limit.Offset {
		limit.Count = logical.NoLimit
	}
	if limit.Offset > 0 || limit.Count != logical.NoLimit {
		r.node = limit
	}
	return r
}

// limitedByRank numbers the rows, for WITH TIES and for counts that are known only when the query runs.
func (s *scope) limitedByRank(r result, query *ast.Query, skip, keep expr.Expr) logical.Node {
	input := r.node
	if sort, ok := input.(*logical.Sort); ok {
		input = sort.Input
	}
	var before prelude
	skip, keep = before.withoutSubquery(skip), before.withoutSubquery(keep)
	node, number := numbered(before.over(input), logical.RowNumber, nil, r.order)
	last := number
	if query.WithTies {
		node, last = numbered(node, logical.Rank, nil, r.order)
	}
	node = &logical.Filter{Input: node, Conditions: []expr.Expr{
		&expr.Compare{Op: expr.Gt, Left: number, Right: skip},
		&expr.Compare{Op: expr.Le, Left: s.apply(query, "-", term{last, query}, term{skip, query}), Right: keep},
	}}
	if r.order == nil {
		return node
	}
	return &logical.Sort{Input: node, Keys: r.order}
}
