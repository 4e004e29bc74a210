package bind

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
)

// beside binds an item that can see left through LATERAL, and returns its first reference to left, if any.
func (s *scope) beside(left source, item ast.FromItem) (right source, lateral *reference) {
	visible := s.names
	if _, isTable := item.(*ast.TableRef); !isTable {
		visible = names{slices.Concat(s.relations, left.relations), slices.Concat(s.fields, left.fields)}
	}
	mark := len(s.references)
	right = s.within(visible).fromItem(item)
	for _, ref := range s.references[mark:] {
		if ref.owner.block == s.block && left.offers(ref.field.column) {
			return right, &ref
		}
	}
	return right, nil
}

// both returns the names of two items together. It may extend left in place.
func both(at ast.Node, left, right names) names {
	if len(left.fields)+len(right.fields) > maxJoinColumns {
		panic(errorAt(at, sqlerr.TooManyColumns, "joins can have at most %d columns", maxJoinColumns))
	}
	for _, r := range right.relations {
		if slices.ContainsFunc(left.relations, func(l *relation) bool {
			return l.name == r.name && l.name != "" && (l.schema == r.schema || l.schema == "" || r.schema == "")
		}) {
			panic(errorAt(at, sqlerr.DuplicateAlias, "table name %q specified more than once", r.name))
		}
	}
	return names{append(left.relations, right.relations...), append(left.fields, right.fields...)}
}

func joined(kind logical.JoinKind, left, right logical.Node, on expr.Expr, lateral bool) logical.Node {
	// A function of the left row needs no join: it can run over the left rows.
	if generate, ok := right.(*logical.Generate); ok && lateral && kind == logical.InnerJoin {
		if input, ok := generate.Input.(*logical.Values); ok && len(input.Output) == 0 && len(input.Rows) == 1 {
			return filtered(&logical.Generate{Input: left, Calls: generate.Calls, Ordinal: generate.Ordinal}, on)
		}
	}
	return &logical.Join{Kind: kind, Left: left, Right: right, On: expr.Conjuncts(on), Lateral: lateral}
}

func (s *scope) join(join *ast.Join) source {
	start := s.mark()
	left := s.fromItem(join.Left)
	if join.Kind == ast.RightJoin || join.Kind == ast.FullJoin {
		s.refuseRecursion(start, "within an outer join")
	}
	middle := s.mark()
	right, lateral := s.beside(left, join.Right)
	if join.Kind == ast.LeftJoin || join.Kind == ast.FullJoin {
		s.refuseRecursion(middle, "within an outer join")
	}
	if lateral != nil && (join.Kind == ast.RightJoin || join.Kind == ast.FullJoin) {
		panic(errorAt(lateral.at, sqlerr.InvalidColumnReference, "invalid reference to FROM-clause entry for table %q",
			lateral.field.relation).
			WithDetail("The combining JOIN type must be INNER or LEFT for a LATERAL reference."))
	}

	all := source{names: both(join.Right, left.names, right.names)}
	var on expr.Expr = expr.True
	var merged prelude
	if join.On != nil {
		s.in(clause{name: "JOIN conditions"}, func() { on = s.within(all.names).condition(join.On, "JOIN/ON") })
	} else if join.Kind != ast.CrossJoin {
		on, all.fields = s.using(join, left.fields, right.fields, &merged)
	}
	if alias := join.UsingAlias; alias.Name != "" {
		shared := s.declare(&relation{fields: all.fields[:len(join.Using)]},
			ast.Alias{Pos: alias.Pos, Name: alias.Name})
		all.names = both(alias, all.names, names{relations: shared.relations})
	}
	kind := [...]logical.JoinKind{
		ast.LeftJoin: logical.LeftJoin, ast.RightJoin: logical.LeftJoin, ast.FullJoin: logical.FullJoin,
		ast.CrossJoin: logical.InnerJoin,
	}[join.Kind]
	if join.Kind == ast.RightJoin {
		left, right = right, left
	}
	if kind == logical.FullJoin {
		left.node = s.padded(left)
	}
	if kind != logical.InnerJoin {
		right.node = s.padded(right)
	}
	if s.warnOfAsOf(join); join.AsOf {
		right.node, on = asOf(join, right.node, on), expr.True
	}
	all.node = extended(joined(kind, left.node, right.node, on, lateral != nil || join.AsOf), merged...)
	if join.Alias.Name != "" {
		all.names = s.declare(&relation{fields: unhidden(all.fields)}, join.Alias)
	}
	return all
}

// padded notes that a join may pad one side, and returns that side's plan.
func (s *scope) padded(side source) logical.Node {
	var marks prelude
	for _, r := range side.relations {
		if !r.padded && s.marksPadding {
			r.present = marks.addAs("present", expr.True)
		}
		r.padded = true
	}
	return marks.over(side.node)
}

// using returns the condition of a USING or NATURAL join and its fields: first each pair of
// columns merged into one, then the rest.
func (s *scope) using(join *ast.Join, left, right []field, merged *prelude) (expr.Expr, []field) {
	shared := join.Using
	left, right = unhidden(left), unhidden(right)
	if join.Natural {
		needAll(slices.Concat(left, right))
		for _, f := range left {
			if i, _ := findField(right, f.name); i >= 0 {
				shared = append(shared, ast.Ident{Pos: join.Pos, Name: f.name})
			}
		}
	}
	var conditions []expr.Expr
	var fields []field
	var used []*expr.Column
	for _, name := range shared {
		l, r := usingField(left, name, "left"), usingField(right, name, "right")
		if slices.Contains(used, l.column) {
			panic(errorAt(name, sqlerr.DuplicateColumn,
				"column name %q appears more than once in USING clause", name.Name))
		}
		used = append(used, l.column, r.column)
		s.noteRead(l.column, name)
		s.noteRead(r.column, name)
		pair := []term{{s.shown(l, l.column, name), name}, {s.shown(r, r.column, name), name}}
		common := s.commonType("JOIN/USING", pair)
		conditions = append(conditions, s.operator("=", name, pair[0], pair[1]))
		switch {
		case join.Kind == ast.FullJoin:
			l.column = merged.addAs(l.name, &expr.Coalesce{Args: s.unified("JOIN/USING", pair)})
		case join.AsOf:
		case join.Kind == ast.RightJoin, join.Kind == ast.InnerJoin && l.column.Of != common && r.column.Of == common:
			l.column, l.relation = r.column, r.relation
		}
		l.shownAs = common
		fields = append(fields, l)
	}
	rest := slices.DeleteFunc(slices.Concat(left, right), func(f field) bool { return slices.Contains(used, f.column) })
	return expr.Conjoin(conditions), append(fields, rest...)
}

func usingField(fields []field, name ast.Ident, side string) field {
	i, ambiguous := findField(fields, name.Name)
	if i < 0 {
		panic(errorAt(name, sqlerr.UndefinedColumn,
			"column %q specified in USING clause does not exist in %s table", name.Name, side))
	}
	if ambiguous {
		panic(errorAt(name, sqlerr.AmbiguousColumn,
			"common column name %q appears more than once in %s table", name.Name, side))
	}
	return fields[i]
}
