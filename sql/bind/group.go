package bind

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
)

// grouping is a block's Aggregate node in the making.
type grouping struct {
	keys []groupKey
	// hasSets is set if GROUP BY has ROLLUP, CUBE or GROUPING SETS.
	hasSets bool
	// sets are the grouping sets, as indexes into keys. Plain GROUP BY has one.
	sets  [][]int
	setID *expr.Column
	calls []logical.AggregateCall
	// keyGenerators and aggregateInputs run before the Aggregate.
	keyGenerators   generators
	aggregateInputs prelude
	// keySources gives the expression of each key that is not its own column.
	keySources map[*expr.Column]expr.Expr
	// keyed are the tables in FROM that have a primary key.
	keyed []keyedTable
}

type keyedTable struct {
	columns []*expr.Column
	key     *PrimaryKey
}

// groupByKeyed adds a column to the keys if they have its table's primary key, so that this changes no group.
func (b *block) groupByKeyed(column *expr.Column) bool {
	g, member := &b.grouping, column
	for _, r := range b.relations {
		if r.present == column {
			member = r.fields[0].column
		}
	}
	at := slices.IndexFunc(g.keyed, func(t keyedTable) bool { return slices.Contains(t.columns, member) })
	if at < 0 || len(g.sets) == 0 || !function.HasEquality(column.Of) {
		return false
	}
	table := g.keyed[at]
	for _, i := range table.key.Columns {
		key := g.keyIndex(table.columns[i])
		if slices.ContainsFunc(g.sets, func(set []int) bool { return !slices.Contains(set, key) }) {
			return false
		}
	}
	if table.key.OnGroup != nil {
		table.key.OnGroup()
	}
	if g.keyIndex(column) < 0 {
		g.keys = append(g.keys, groupKey{Assignment: expr.Assignment{Column: column, Expr: column}, item: -1})
		for i, set := range g.sets {
			g.sets[i] = append(slices.Clip(set), len(g.keys)-1)
		}
	}
	return true
}

// groupKey is one expression of GROUP BY.
type groupKey struct {
	expr.Assignment
	written []ast.Expr
	// item is the key's place in the select list, or -1. Equal items are different keys where
	// that can show: in grouping sets, and if they are volatile.
	item int
	// opaque marks a key that is bound differently each time, such as a subquery. It is known by its text.
	opaque bool
}

// firstKey returns the index of the key that passes a test and stands first in the select list, or -1.
func (g *grouping) firstKey(test func(groupKey) bool) int {
	found := -1
	for i, key := range g.keys {
		if (found < 0 || key.item < g.keys[found].item) && test(key) {
			found = i
		}
	}
	return found
}

func (g *grouping) keyIndex(e expr.Expr) int {
	return g.firstKey(func(key groupKey) bool { return expr.Equal(key.Expr, e) })
}

// computes reports whether a column is a key or an aggregate's result.
func (g *grouping) computes(column *expr.Column) bool {
	return g.keySources[column] != nil ||
		slices.ContainsFunc(g.calls, func(call logical.AggregateCall) bool { return call.Column == column })
}

// keyWritten returns the index of the key that node spells, or -1.
func (g *grouping) keyWritten(node ast.Expr) int {
	if key := g.firstKey(func(key groupKey) bool { return slices.Contains(key.written, node) }); key >= 0 {
		return key
	}
	return g.firstKey(func(key groupKey) bool { return key.opaque && sameSyntax(key.written[0], node) })
}

// overGroups binds an expression after aggregation, where each part that equals a key reads that key.
func (s *scope) overGroups(node ast.Expr) expr.Expr {
	g, mark := &s.block.grouping, len(s.references)
	if key := g.keyWritten(node); key >= 0 {
		return g.keys[key].Column
	}
	e := s.dispatch(node)
	// A constant stays one, even if some key has the same value.
	if len(s.references) == mark && !expr.IsVolatile(e) {
		return e
	}
	key := g.keyIndex(expr.Substitute(e, g.keySources))
	if key < 0 {
		return e
	}
	for i := mark; i < len(s.references); i++ {
		if s.references[i].owner.block == s.block {
			s.references[i].ungrouped = false
		}
	}
	return g.keys[key].Column
}

// groupBy binds a GROUP BY clause.
func (s *scope) groupBy(sel *ast.Select, items []ast.SelectItem) {
	if len(sel.GroupBy) == 0 {
		return
	}
	g := &s.block.grouping
	g.sets = [][]int{nil}
	g.hasSets = slices.ContainsFunc(sel.GroupBy, func(node ast.Expr) bool {
		_, isSet := node.(*ast.GroupingSet)
		return isSet
	})
	s.in(clause{name: "GROUP BY", generators: &g.keyGenerators, prelude: &g.aggregateInputs}, func() {
		for _, node := range groupsOf(sel.GroupBy, items) {
			g.sets = product(node, g.sets, s.groupingSets(node, items))
		}
	})
	if sel.GroupDistinct {
		seen := map[string]bool{}
		g.sets = slices.DeleteFunc(g.sets, func(set []int) bool {
			text := fmt.Sprint(set)
			repeated := seen[text]
			seen[text] = true
			return repeated
		})
	}
	if len(g.sets) > 1 {
		g.setID = expr.NewColumn("grouping_set", intType)
	}
	g.keySources = map[*expr.Column]expr.Expr{}
	for i := range g.keys {
		key := &g.keys[i]
		if column, ok := key.Expr.(*expr.Column); ok && g.setID == nil && !s.isOuter(column) {
			key.Column = column
			continue
		}
		key.Column = expr.NewColumn(label(key.Expr, fmt.Sprint("key", i+1)), key.Expr.Type())
		g.keySources[key.Column] = key.Expr
	}
}

// product returns the union of each left set with each right one.
func product(at ast.Node, left, right [][]int) [][]int {
	checkSetCount(at, len(left)*len(right))
	var sets [][]int
	for _, l := range left {
		for _, r := range right {
			set := slices.Concat(l, r)
			slices.Sort(set)
			sets = append(sets, slices.Compact(set))
		}
	}
	return sets
}

func checkSetCount(at ast.Node, count int) {
	if count > maxGroupingSets {
		panic(errorAt(at, sqlerr.StatementTooComplex, "too many grouping sets present (maximum %d)", maxGroupingSets))
	}
}

// groupingSets returns the sets that one element of GROUP BY stands for.
func (s *scope) groupingSets(node ast.Expr, items []ast.SelectItem) [][]int {
	group, ok := node.(*ast.GroupingSet)
	if !ok {
		return [][]int{s.groupKeys(node, items)}
	}
	var sets [][]int
	switch group.Kind {
	case ast.Sets:
		for _, item := range group.Items {
			sets = append(sets, s.groupingSets(item, items)...)
			checkSetCount(node, len(sets))
		}
	case ast.Rollup:
		checkSetCount(node, len(group.Items)+1)
		sets = [][]int{nil}
		for i, item := range group.Items {
			sets = append(sets, slices.Concat(sets[i], s.groupKeys(item, items)))
		}
		slices.Reverse(sets)
	case ast.Cube:
		if len(group.Items) > maxCubeItems {
			panic(errorAt(node, sqlerr.TooManyColumns, "CUBE is limited to %d elements", maxCubeItems))
		}
		sets = [][]int{nil}
		for _, item := range group.Items {
			sets = product(node, sets, [][]int{s.groupKeys(item, items), nil})
		}
	}
	return sets
}

// groupKeys returns the keys of an expression, or of a list of them in parentheses.
func (s *scope) groupKeys(node ast.Expr, items []ast.SelectItem) []int {
	if row, ok := node.(*ast.Row); ok {
		return slices.Concat(mapped(row.Fields, func(node ast.Expr) []int { return s.groupKeys(node, items) })...)
	}
	item := s.groupedItem(node, items)
	if item >= 0 {
		node = items[item].Expr
	}
	return []int{s.groupKey(node, item)}
}

// groupedItem returns the index of the select list's item that a key of GROUP BY means, or -1.
func (s *scope) groupedItem(node ast.Expr, items []ast.SelectItem) int {
	// Unlike ORDER BY, GROUP BY prefers an input column to an output column of the same name.
	if !s.isInputColumn(node) {
		if i := s.selected(node, items, "GROUP BY"); i >= 0 {
			return i
		}
	}
	if !s.block.hasSets {
		return -1
	}
	return slices.IndexFunc(items, func(item ast.SelectItem) bool { return s.sameItem(node, item.Expr) })
}

// groupKey returns the index of an expression's key, adding one if it must.
func (s *scope) groupKey(node ast.Expr, item int) int {
	g := &s.block.grouping
	standsApart := func(key groupKey) bool {
		return min(item, key.item) >= 0 && item != key.item && (g.hasSets || expr.IsVolatile(key.Expr))
	}
	if i := g.keyWritten(node); i >= 0 && !standsApart(g.keys[i]) {
		return i
	}
	helpers := len(g.aggregateInputs)
	e := g.aggregateInputs.withoutSubquery(s.typed(s.expr(node)))
	needsEquality(node, e.Type())
	i := g.firstKey(func(key groupKey) bool { return expr.Equal(key.Expr, e) && !standsApart(key) })
	if i < 0 {
		checkWidth(node, len(g.keys)+1)
		i = len(g.keys)
		opaque := len(g.aggregateInputs) > helpers ||
			slices.ContainsFunc(g.keyGenerators, func(call generator) bool { return readsAny(e, call.Output) })
		g.keys = append(g.keys, groupKey{Assignment: expr.Assignment{Expr: e}, item: item, opaque: opaque})
	}
	g.keys[i].written = append(g.keys[i].written, node)
	return i
}

func (s *scope) isInputColumn(node ast.Expr) bool {
	ref, ok := node.(*ast.ColumnRef)
	if !ok || len(ref.Names) > 1 {
		return false
	}
	_, found := pickField(s.fields, ref.Names[0], ref)
	return found
}

// groupingCall binds grouping(...), which has a bit for each argument that a row's set leaves out.
func (s *scope) groupingCall(call *ast.Call) expr.Expr {
	const maxArguments = 31
	g, mark := &s.block.grouping, len(s.references)
	args := mapped(call.Args, s.expr)
	if owner := s.innermostRead(mark); owner != nil && owner.block != s.block {
		s.references = s.references[:mark]
		return again(s.binder, func() expr.Expr { return owner.groupingCall(call) })
	}
	if !s.block.clause.allowsAggregates() {
		panic(errorAt(call, sqlerr.GroupingError, "grouping operations are not allowed in %s", s.block.clause.name))
	}
	if len(call.Args) > maxArguments {
		panic(errorAt(call, sqlerr.TooManyArguments, "GROUPING must have fewer than %d arguments", maxArguments+1))
	}
	masks := make([]int64, len(g.sets))
	for _, arg := range args {
		key := slices.IndexFunc(g.keys, func(key groupKey) bool { return key.Column == arg.e })
		if key < 0 {
			panic(errorAt(leftmost(arg.at), sqlerr.GroupingError,
				"arguments to GROUPING must be grouping expressions of the associated query level"))
		}
		// Of equal keys, PostgreSQL here takes the first in GROUP BY.
		key = slices.IndexFunc(g.keys, func(other groupKey) bool { return expr.Equal(other.Expr, g.keys[key].Expr) })
		for i, set := range g.sets {
			if masks[i] <<= 1; !slices.Contains(set, key) {
				masks[i]++
			}
		}
	}
	setsByMask := map[int64][]types.Value{}
	for i, mask := range masks {
		setsByMask[mask] = append(setsByMask[mask], types.Value{Int: int64(i)})
	}
	result := &expr.Case{Else: integer(0, intType)}
	for _, mask := range slices.Compact(slices.Sorted(slices.Values(masks))) {
		if mask != 0 {
			result.Whens = append(result.Whens, expr.When{
				Condition: &expr.In{Arg: g.setID, Values: setsByMask[mask]}, Result: integer(mask, intType),
			})
		}
	}
	if len(result.Whens) == 0 {
		return result.Else
	}
	return result
}

// aggregated checks the references logged since mark, and puts the Aggregate over input.
func (s *scope) aggregated(input logical.Node, mark int) logical.Node {
	for _, ref := range s.references[mark:] {
		if ref.ungrouped && ref.owner.block == s.block && !s.block.groupByKeyed(ref.field.column) {
			panic(ungroupedColumn(ref))
		}
	}
	g := &s.block.grouping
	node := &logical.Aggregate{
		Input: g.aggregateInputs.over(g.keyGenerators.over(input)),
		Keys:  mapped(g.keys, func(key groupKey) expr.Assignment { return key.Assignment }),
		Calls: g.calls,
	}
	if g.setID != nil {
		node.Sets, node.SetID = g.sets, g.setID
	}
	return node
}

func ungroupedColumn(ref reference) *sqlerr.Error {
	if ref.inSubquery {
		return errorAt(ref.at, sqlerr.GroupingError, "subquery uses ungrouped column %q from outer query", ref.field)
	}
	return errorAt(ref.at, sqlerr.GroupingError,
		"column %q must appear in the GROUP BY clause or be used in an aggregate function", ref.field)
}

// sameSyntax reports whether two expressions are written alike, wherever they stand.
func sameSyntax(a, b ast.Expr) bool {
	return a == b || sameTree(reflect.ValueOf(a), reflect.ValueOf(b))
}

func sameTree(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return a.IsValid() == b.IsValid() && !a.IsValid()
	}
	var parts int
	var part func(reflect.Value, int) reflect.Value
	switch {
	case a.Type() == reflect.TypeFor[ast.Pos]():
		return true
	case a.Type() == reflect.TypeFor[*fieldRef](), a.Type() == reflect.TypeFor[*cell]():
		return a.Equal(b)
	case a.Kind() == reflect.Pointer, a.Kind() == reflect.Interface:
		return sameTree(a.Elem(), b.Elem())
	case a.Kind() == reflect.Struct:
		parts, part = a.NumField(), reflect.Value.Field
	case a.Kind() == reflect.Slice && a.Len() == b.Len():
		parts, part = a.Len(), reflect.Value.Index
	default:
		return a.Kind() != reflect.Slice && a.Equal(b)
	}
	for i := range parts {
		if !sameTree(part(a, i), part(b, i)) {
			return false
		}
	}
	return true
}
