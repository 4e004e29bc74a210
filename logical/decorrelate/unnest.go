package decorrelate

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/simplify"
)

// lateral is a lateral join whose right side has been peeled: its projections and filters
// have moved into the join, where outer columns are at hand.
type lateral struct {
	logical.Join
	*scope
	// items compute the original right side's columns from those of Left and Right.
	items []expr.Assignment
}

// unnest removes a lateral join. Unless general is set, it leaves one that needs a domain.
func (d *decorrelator) unnest(n logical.Node, general bool) logical.Node {
	join, ok := n.(*logical.Join)
	if !ok || !join.Lateral {
		return n
	}
	d.env.Poll()
	l := &lateral{
		Join: *join, scope: newScope(logical.SetOf(join.Left.Columns()...)), items: expr.Keep(join.Right.Columns()),
	}
	l.Lateral = false
	for l.peel() {
	}
	if _, atMostOne := logical.RowBounds(l.Right); atMostOne && l.Kind == logical.SingleJoin {
		l.Kind = logical.LeftJoin
	}
	if d.isLocal && l.correlated(l.Right) {
		if direct := l.direct(); direct != nil {
			return direct
		}
	}
	switch right := l.Right.(type) {
	case *logical.Values:
		if len(right.Rows) == 1 && len(right.Output) == 0 {
			return l.overOneRow(l.Left)
		}
	case *logical.Generate:
		if l.Kind == logical.InnerJoin && l.correlated(right) {
			input := d.unnest(&logical.Join{Left: l.Left, Right: right.Input, Lateral: true}, general)
			return l.overOneRow(logical.WithInputs(right, input))
		}
	case *logical.Aggregate:
		if isScalar(right) && l.correlated(right) {
			return d.unnestScalar(join, l, right, general)
		}
	}
	if lifted, conditions, ok := l.lift(l.Right); ok {
		l.Right, l.On = lifted, slices.Concat(conditions, l.On)
		return l.finish()
	}
	if !general {
		return n
	}
	domain := d.newDomain(l)
	right := domain.push(l.Right)
	l.Right, l.On = right.Node, slices.Concat(sameValues(domain.columns, right.domain), l.On)
	return l.finish()
}

// direct returns a plan that uses this engine's own operators in place of a general one, or nil.
func (l *lateral) direct() logical.Node {
	if narrow := l.withinRow(); narrow != nil {
		return narrow
	}
	switch right := l.Right.(type) {
	case *logical.Limit:
		return l.firstRow(right)
	case *logical.Aggregate:
		if isScalar(right) {
			return l.extreme(right)
		}
	}
	return nil
}

func isScalar(a *logical.Aggregate) bool { return len(a.Keys) == 0 && a.Sets == nil }

// unnestScalar joins an aggregate without keys, which gives a row even where its input has none.
func (d *decorrelator) unnestScalar(
	original logical.Node, l *lateral, a *logical.Aggregate, general bool,
) logical.Node {
	grouped, defaults := d.withDefaults(a)
	right, on, ok := l.liftGroups(grouped)
	if !ok {
		if !general {
			return original
		}
		domain := d.newDomain(l)
		pushed := domain.group(grouped, domain.push(a.Input))
		right, on = pushed.Node, sameValues(domain.columns, pushed.domain)
	}
	return l.overOneRow(logical.Extend(&logical.Join{Kind: logical.LeftJoin, Left: l.Left, Right: right, On: on},
		defaults...))
}

// withDefaults prepares an aggregate for an outer join, which gives NULL for a missing group.
// The assignments restore what functions such as count give for no rows.
func (d *decorrelator) withDefaults(a *logical.Aggregate) (*logical.Aggregate, []expr.Assignment) {
	result := &logical.Aggregate{Input: a.Input, Calls: slices.Clone(a.Calls)}
	var defaults []expr.Assignment
	for i, call := range a.Calls {
		accumulator, out := call.Func.New(d.env), vector.New(call.Func.Result)
		accumulator.Grow(1)
		out.Reset(1)
		if err := accumulator.Final(out, 0); err != nil {
			d.err = err
		} else if empty := out.Value(0); !empty.Null {
			result.Calls[i].Column = logical.Fresh(call.Column)
			args := []expr.Expr{result.Calls[i].Column, &expr.Constant{Value: empty, Of: call.Column.Of}}
			defaults = append(defaults, expr.Assignment{Column: call.Column, Expr: &expr.Coalesce{Args: args}})
		}
	}
	return result, defaults
}

// largestPeeled bounds the expressions that peeling copies.
const largestPeeled = 1000

// peel moves the right side's top node into the join, if it can and there is a reason to.
func (l *lateral) peel() bool {
	onlyExistence := !l.Kind.GivesRight() && len(l.On) == 0 && l.Test == nil
	guarded := len(l.On) > 0 && hazardous(l.Right)
	if !l.correlated(l.Right) && !guarded {
		return false
	}
	switch right := l.Right.(type) {
	case *logical.Sort:
	case *logical.Limit:
		if !onlyExistence || right.Offset > 0 || right.Count == 0 {
			return false
		}
	case *logical.Filter:
		l.On = slices.Concat(expr.Conjuncts(expr.Conjoin(right.Conditions)), l.On)
	case *logical.Project:
		if !l.substitute(right) {
			return false
		}
	default:
		return false
	}
	l.Right = logical.Inputs(l.Right)[0]
	return true
}

func (l *lateral) substitute(project *logical.Project) bool {
	sources := expr.Sources(l.items)
	if slices.ContainsFunc(expr.Sources(project.Items), expr.IsVolatile) &&
		(len(l.On) > 0 || l.Test != nil || !slices.Equal(sources, expr.Refs(project.Columns()))) {
		return false
	}
	definitions := logical.Definitions(project.Items)
	isLarge := func(e expr.Expr) bool { return e != nil && simplify.Size(e, largestPeeled) > largestPeeled }
	// A condition may be large as it is written. Only one that would grow further stops the peeling.
	grows := func(e expr.Expr) bool {
		return isLarge(e) && slices.ContainsFunc(expr.Columns(e), func(c *expr.Column) bool {
			return definitions[c] != nil && len(definitions[c].Children()) > 0
		})
	}
	if slices.ContainsFunc(sources, isLarge) || slices.ContainsFunc(l.On, grows) || grows(l.Test) {
		return false
	}
	l.On, l.Test = definitions.All(l.On), definitions.Apply(l.Test)
	for i := range l.items {
		l.items[i].Expr = definitions.Apply(sources[i])
	}
	return true
}

// finish builds the join once its right side has no references to the left.
func (l *lateral) finish() logical.Node {
	if atLeastOne, atMostOne := logical.RowBounds(l.Right); atLeastOne && atMostOne && len(l.On) == 0 &&
		l.Kind == logical.LeftJoin {
		l.Kind = logical.InnerJoin
	}
	if !l.Kind.GivesRight() {
		if len(l.On) == 0 && l.Test == nil {
			l.Right = &logical.Limit{Input: l.Right, Count: 1}
		}
		return &l.Join
	}
	// What is computed from a padded row must be NULL too.
	matched := expr.NewColumn("matched", expr.True.Of)
	right, needed := logical.SetOf(l.Right.Columns()...), false
	var computed []expr.Assignment
	for _, item := range l.items {
		if l.Kind != logical.InnerJoin && (!simplify.NullWith(item.Expr, right) || simplify.Hazardous(item.Expr)) {
			item.Expr, needed = when(matched, item.Expr), true
		}
		if item.Expr != item.Column {
			computed = append(computed, item)
		}
	}
	if needed {
		l.Right = logical.Extend(l.Right, expr.Assignment{Column: matched, Expr: expr.True})
	}
	return logical.Extend(&l.Join, computed...)
}

func when(condition, result expr.Expr) expr.Expr {
	return &expr.Case{Whens: []expr.When{{Condition: condition, Result: result}}, Else: expr.Null(result.Type())}
}

// overOneRow does the join's work on rows in which each left row already has its one right row.
func (l *lateral) overOneRow(rows logical.Node) logical.Node {
	on := expr.Conjoin(l.On)
	switch l.Kind {
	case logical.SemiJoin:
		return logical.Where(rows, l.On...)
	case logical.AntiJoin:
		return logical.Where(rows, isNot(on, expr.True))
	case logical.MarkJoin:
		test := l.Test
		if test == nil {
			test = expr.True
		}
		mark := &expr.Case{Whens: []expr.When{{Condition: on, Result: test}}, Else: expr.False}
		return logical.Extend(rows, expr.Assignment{Column: l.Mark, Expr: mark})
	case logical.InnerJoin:
		rows, l.On = logical.Where(rows, l.On...), nil
	}
	if len(l.On) > 0 {
		// A column cannot be both read and assigned, so the rows get other names first.
		passed := slices.DeleteFunc(expr.Targets(l.items), func(c *expr.Column) bool {
			return !slices.Contains(rows.Columns(), c)
		})
		var renamed logical.Substitution
		rows, renamed = rename(rows, passed)
		for i, item := range l.items {
			l.items[i].Expr = renamed.Apply(when(on, item.Expr))
		}
	}
	return &logical.Project{Input: rows, Items: append(expr.Keep(l.Left.Columns()), l.items...)}
}

// rename gives other names to some of the columns that a plan defines.
func rename(root logical.Node, columns []*expr.Column) (logical.Node, logical.Substitution) {
	renamed := logical.Definitions(logical.Assign(columns, logical.FreshColumns(columns)))
	return substitute(root, renamed), renamed
}

// substitute renames columns throughout a plan.
func substitute(root logical.Node, renamed logical.Substitution) logical.Node {
	return logical.Rewrite(root, func(n logical.Node) logical.Node {
		return logical.MapColumns(n, renamed.Apply, func(c *expr.Column) *expr.Column {
			return renamed.Apply(c).(*expr.Column)
		})
	})
}
