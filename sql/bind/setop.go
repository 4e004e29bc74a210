package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
)

var setOpNames = [...]string{ast.Union: "UNION", ast.Intersect: "INTERSECT", ast.Except: "EXCEPT"}

// branch is one input of a set operation.
type branch struct {
	result
	at ast.Node
}

func (s *scope) branch(body ast.Body) branch {
	s.step(body)
	return branch{s.body(body), body}
}

// value returns what column i holds, which is still a literal if it has no type.
func (b branch) value(i int) term {
	f := b.fields[i]
	return term{cmp.Or(f.untyped, expr.Expr(f.column)), cmp.Or(f.written, b.at)}
}

func (s *scope) setOperation(op *ast.SetOp) result {
	if op.Kind == ast.Union {
		return s.union(op, mapped(unionBodies(nil, op, op), s.branch))
	}
	start := s.mark()
	left := s.branch(op.Left)
	if op.Kind == ast.Except && !op.All {
		start = s.mark()
	}
	branches := []branch{left, s.branch(op.Right)}
	if op.Kind == ast.Except || op.All {
		s.refuseRecursion(start, "within "+setOpNames[op.Kind])
	}
	common := s.commonTypes(op, branches)
	l, leftKeys := s.conform(branches[0], common)
	r, rightKeys := s.conform(branches[1], common)
	for _, t := range common {
		needsEquality(op, t)
	}
	fields := refilled(left.fields, leftKeys)
	if op.All {
		// The nth copy of a row on the left pairs with the nth on the right.
		var leftNumber, rightNumber *expr.Column
		l, leftNumber = numbered(l, logical.RowNumber, leftKeys, nil)
		r, rightNumber = numbered(r, logical.RowNumber, rightKeys, nil)
		leftKeys, rightKeys = append(slices.Clip(leftKeys), leftNumber), append(slices.Clip(rightKeys), rightNumber)
	} else {
		l = distinct(op, result{node: l, fields: fields})
	}
	join := &logical.Join{Kind: logical.SemiJoin, Left: l, Right: r}
	if op.Kind == ast.Except {
		join.Kind = logical.AntiJoin
	}
	for i, key := range leftKeys {
		join.On = append(join.On, &expr.Compare{Op: expr.NotDistinct, Left: key, Right: rightKeys[i]})
	}
	return result{node: join, fields: fields}
}

// unionBodies appends the inputs of a chain of unions. One that drops duplicates can absorb either kind.
func unionBodies(bodies []ast.Body, body ast.Body, top *ast.SetOp) []ast.Body {
	if op, ok := body.(*ast.SetOp); ok && op.Kind == ast.Union && (op.All || !top.All) && op.ByName == top.ByName {
		return unionBodies(unionBodies(bodies, op.Left, top), op.Right, top)
	}
	return append(bodies, body)
}

// alignByName gives each branch all the columns that any has, in order of appearance, with NULL for those it lacks.
func alignByName(op *ast.SetOp, branches []branch) {
	var all []field
	places := make([][]int, len(branches))
	for n, b := range branches {
		needAll(b.fields)
		for _, f := range b.fields {
			at := slices.IndexFunc(all, func(other field) bool { return other.name == f.name })
			if at < 0 {
				at = slices.IndexFunc(all, func(other field) bool {
					return (other.folds || f.folds) && strings.EqualFold(other.name, f.name) &&
						!slices.Contains(namesOf(b.fields), other.name)
				})
			}
			if slices.Contains(places[n], at) {
				panic(errorAt(b.at, sqlerr.AmbiguousColumn, "UNION BY NAME has column %q twice in one query", f.name))
			} else if at < 0 {
				at, all = len(all), append(all, f)
			}
			places[n] = append(places[n], at)
		}
		checkWidth(op, len(all))
	}
	for n, b := range branches {
		var nulls []expr.Assignment
		fields := make([]field, len(all))
		for at, f := range all {
			if i := slices.Index(places[n], at); i >= 0 {
				fields[at] = b.fields[i]
				continue
			}
			nulls = append(nulls, assign(f.name, expr.Null(textType)))
			fields[at] = field{
				name: f.name, folds: f.folds, column: nulls[len(nulls)-1].Column, untyped: expr.Null(types.Type{}),
			}
		}
		branches[n].node, branches[n].fields = extended(b.node, nulls...), fields
	}
}

func (s *scope) union(op *ast.SetOp, branches []branch) result {
	if op.ByName {
		alignByName(op, branches)
	}
	common := s.commonTypes(op, branches)
	union := &logical.UnionAll{Output: columnsLike(branches[0].fields, common)}
	for _, b := range branches {
		node, columns := s.conform(b, common)
		union.Inputs, union.From = append(union.Inputs, node), append(union.From, columns)
	}
	r := result{node: union, fields: refilled(branches[0].fields, union.Output)}
	if !op.All {
		r.node = distinct(op, r)
	}
	return r
}

// columnsLike returns new columns with the names of fields.
func columnsLike(fields []field, of []types.Type) []*expr.Column {
	columns := make([]*expr.Column, len(fields))
	for i, f := range fields {
		columns[i] = expr.NewColumn(f.name, of[i])
	}
	return columns
}

// refilled returns fields with the same names and other columns.
func refilled(fields []field, columns []*expr.Column) []field {
	filled := make([]field, len(fields))
	for i, f := range fields {
		filled[i] = field{name: f.name, column: columns[i], folds: f.folds, written: f.written}
	}
	return filled
}

// commonTypes returns the types of a set operation's columns.
func (s *scope) commonTypes(op *ast.SetOp, branches []branch) []types.Type {
	name := setOpNames[op.Kind]
	common := make([]types.Type, len(branches[0].fields))
	for _, b := range branches {
		if needAll(b.fields); len(b.fields) != len(common) {
			if len(b.fields) > 0 {
				b.at = leftmost(b.value(0).at)
			}
			panic(errorAt(b.at, sqlerr.SyntaxError, "each %s query must have the same number of columns", name))
		}
	}
	for i := range common {
		common[i] = s.commonType(name, mapped(branches, func(b branch) term { return b.value(i) }))
	}
	return common
}

// conform converts a branch's columns to other types.
func (s *scope) conform(b branch, to []types.Type) (logical.Node, []*expr.Column) {
	items, changed := expr.Keep(columnsOf(b.fields)), false
	for i, t := range to {
		if e := s.convert(b.value(i), t, function.Implicit); items[i].Column.Of != t {
			items[i], changed = assign(items[i].Column.Name, e), true
		}
	}
	if !changed {
		return b.node, expr.Targets(items)
	}
	return &logical.Project{Input: b.node, Items: items}, expr.Targets(items)
}
