// Package joinorder chooses the order of joins by their estimated cost. It is an engine
// part, not supported API.
//
// A tree of joins is taken apart into relations and conditions (graph.go). Dynamic programming
// finds the cheapest bushy tree without cross products, after greedy steps have brought the
// number of pieces down to what it can handle (search.go), and the joins are built anew (build.go).
package joinorder

import (
	"math/bits"
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/estimate"
	"github.com/stagecut/stagecut/logical/simplify"
)

// Orderer orders the joins of one query.
type Orderer struct {
	estimator *estimate.Estimator
	env       *function.Env
}

// New returns an Orderer for the statement of env.
func New(env *function.Env) Orderer { return Orderer{estimate.New(), env} }

// Plan orders all the joins in a tree whose filters have been pushed down.
func (o Orderer) Plan(n logical.Node) logical.Node {
	if !isMovable(n) {
		return logical.MapInputs(n, o.Plan)
	}
	g := &graph{Orderer: o, owner: map[*expr.Column]set{}, pairs: map[[2]*tree]float64{}}
	g.collect(n, mostRelations)
	g.connect()
	return logical.Where(g.build(g.search()), g.last...)
}

// set is a set of a graph's relations.
type set uint64

const mostRelations = 64

func (s set) has(other set) bool      { return s&other == other }
func (s set) overlaps(other set) bool { return s&other != 0 }
func (s set) single() bool            { return s&(s-1) == 0 }
func (s set) first() int              { return bits.TrailingZeros64(uint64(s)) }

// relation is an input of the joins.
type relation struct {
	node logical.Node
	// join is nil unless the relation is the right side of a join that is not inner. That join
	// can move to any left side that has the relations it needs, and multiplies its rows by growth.
	join   *logical.Join
	needs  set
	growth float64
	// hashed says whether that join has an equality.
	hashed bool
}

// predicate is a condition on the joined rows.
type predicate struct {
	condition expr.Expr
	reads     set
	keeps     float64
	// sides are what the operands of an equality read, and empty for other conditions.
	sides [2]set
}

// class is a set of columns that are all equal in the result.
type class struct {
	members []member
	reads   set
}

type member struct {
	column   *expr.Column
	relation set
	profile  estimate.Profile
}

type graph struct {
	Orderer
	relations  []relation
	owner      map[*expr.Column]set
	conditions []expr.Expr

	predicates []predicate
	classes    []class
	// neighbours has, for each relation, those that it shares a condition with.
	neighbours []set
	// last are the conditions that are applied after all the joins.
	last []expr.Expr
	// pairs has the estimates that greedy steps have made.
	pairs map[[2]*tree]float64
}

// isMovable reports whether n is a join, or a filter of one, that can be taken apart.
func isMovable(n logical.Node) bool {
	switch n := n.(type) {
	case *logical.Filter:
		return isMovable(n.Input) && !slices.ContainsFunc(n.Conditions, expr.IsVolatile)
	case *logical.Join:
		return n.Kind != logical.FullJoin && !slices.ContainsFunc(logical.Expressions(n), expr.IsVolatile)
	}
	return false
}

// collect adds at most room relations for a tree, and returns them.
func (g *graph) collect(n logical.Node, room int) set {
	g.env.Poll()
	if !isMovable(n) || room == 1 {
		return g.add(relation{node: g.Plan(n)}, n.Columns())
	}
	join, ok := n.(*logical.Join)
	if !ok {
		filter := n.(*logical.Filter)
		relations := g.collect(filter.Input, room)
		g.conditions = append(g.conditions, filter.Conditions...)
		return relations
	}
	left := g.collect(join.Left, room-1)
	if join.Kind == logical.InnerJoin {
		right := g.collect(join.Right, room-bits.OnesCount64(uint64(left)))
		g.conditions = append(g.conditions, join.On...)
		return left | right
	}
	return left | g.addDependent(join, left)
}

func (g *graph) add(r relation, columns []*expr.Column) set {
	self := set(1) << len(g.relations)
	g.relations = append(g.relations, r)
	for _, column := range columns {
		g.owner[column] = self
	}
	return self
}

func (g *graph) addDependent(join *logical.Join, left set) set {
	exprs := logical.Expressions(join)
	r := relation{node: g.Plan(join.Right), join: join, needs: g.reads(exprs...)}
	// A join that can fail must not see rows that were removed before it.
	if join.Kind == logical.SingleJoin && len(exprs) > 0 || slices.ContainsFunc(exprs, simplify.Hazardous) {
		r.needs = left
	}
	right := logical.SetOf(r.node.Columns()...)
	r.hashed = slices.ContainsFunc(exprs, func(e expr.Expr) bool { return simplify.Sides(e, right) != nil })
	r.growth = g.estimator.Rows(logical.WithInputs(join, join.Left, r.node)) / g.estimator.Rows(join.Left)
	if join.Kind == logical.MarkJoin {
		return g.add(r, []*expr.Column{join.Mark})
	}
	return g.add(r, r.node.Columns())
}

func (g *graph) reads(exprs ...expr.Expr) set {
	var relations set
	for _, column := range expr.Columns(exprs...) {
		relations |= g.owner[column]
	}
	return relations
}

// connect sorts the conditions into classes and predicates, and finds the neighbours.
func (g *graph) connect() {
	var dependent set
	nodes := make([]logical.Node, len(g.relations))
	g.neighbours = make([]set, len(g.relations))
	for i, r := range g.relations {
		if nodes[i] = r.node; r.join != nil {
			dependent |= 1 << i
			g.link(r.needs | 1<<i)
		}
	}
	var equalities logical.Equalities
	var equated []expr.Expr
	for _, condition := range g.conditions {
		reads := g.reads(condition)
		switch {
		case reads == 0 || simplify.Hazardous(condition) && (reads.single() || reads.overlaps(dependent)):
			g.last = append(g.last, condition)
		case !reads.single() && !reads.overlaps(dependent) && equalities.Add(condition):
			equated = append(equated, condition)
		default:
			g.addPredicate(condition, reads, nodes)
		}
	}
	for _, column := range expr.Columns(equated...) {
		if columns := equalities.Of(column); columns[0] == column {
			g.addClass(columns)
		}
	}
}

func (g *graph) addPredicate(condition expr.Expr, reads set, nodes []logical.Node) {
	p := predicate{
		condition: condition, reads: reads, keeps: g.estimator.PairSelectivity([]expr.Expr{condition}, nodes...),
	}
	if c, ok := condition.(*expr.Compare); ok && (c.Op == expr.Eq || c.Op == expr.NotDistinct) {
		p.sides = [2]set{g.reads(c.Left), g.reads(c.Right)}
		if l, r := p.sides[0], p.sides[1]; l != 0 && r != 0 && l != r && l.single() && r.single() {
			p.keeps = estimate.KeySelectivity(
				[]estimate.Profile{g.estimator.Profile(nodes[l.first()], c.Left)},
				[]estimate.Profile{g.estimator.Profile(nodes[r.first()], c.Right)})
		}
	}
	g.predicates = append(g.predicates, p)
	g.link(reads)
}

func (g *graph) addClass(columns []*expr.Column) {
	var c class
	for _, column := range columns {
		owner := g.owner[column]
		r := &g.relations[owner.first()]
		// Columns of one relation are compared within it, so that one of them stands for all.
		if i := slices.IndexFunc(c.members, func(m member) bool { return m.relation == owner }); i >= 0 {
			r.node = filtered(r.node, equal(c.members[i].column, column))
			continue
		}
		c.members = append(c.members, member{
			column: column, relation: owner, profile: g.estimator.Profile(r.node, column),
		})
		c.reads |= owner
	}
	g.classes = append(g.classes, c)
	g.link(c.reads)
}

func (g *graph) link(relations set) {
	for rest := relations; rest != 0; rest &= rest - 1 {
		g.neighbours[rest.first()] |= relations
	}
}
