package translate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/engine/backend/spark/scalar"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
)

// layer is a select list in the making.
type layer struct {
	t     *translator
	items []string
	names map[string]string
}

func (t *translator) newLayer() *layer { return &layer{t: t, names: map[string]string{}} }

// add returns the name under which the layer gives a value.
func (l *layer) add(stem, value string) string {
	if l.names[value] == "" || strings.Contains(value, "rand()") {
		l.names[value] = l.t.newName(stem)
		l.items = append(l.items, value+" AS "+l.names[value])
	}
	return l.names[value]
}

// aggregate has three layers: the keys and arguments, Spark's own aggregates of them, and the results.
func (t *translator) aggregate(n *logical.Aggregate) relation {
	input, inputs, parts := t.node(n.Input), t.newLayer(), t.newLayer()
	var groupBy, results []string
	if n.Sets != nil {
		sets := fmt.Sprintf("explode(sequence(0, %d))", len(n.Sets)-1)
		input.from = extended(input.from, t.assign(sets, n.SetID))
		id := inputs.add("set", t.Column(n.SetID))
		groupBy, results = []string{id}, []string{t.assign(parts.add("set", id), n.SetID)}
	}
	for i, key := range n.Keys {
		name := inputs.add(key.Column.Name, t.inSets(n, i))
		t.CheckKey(key.Column.Of)
		if groupBy = append(groupBy, scalar.Key(name, key.Column.Of)); groupBy[len(groupBy)-1] != name {
			name = "first(" + name + ")"
		}
		results = append(results, t.assign(parts.add(key.Column.Name, name), key.Column))
	}
	for _, call := range n.Calls {
		results = append(results, t.assign(t.groupCall(call, input.order, inputs, parts).write(), call.Column))
	}
	rows := selecting(inputs.items, input.from)
	for i, set := range n.Sets {
		// An empty set has a row even without input. No call counts this one, whose filter is NULL.
		if len(set) == 0 {
			rows += " UNION ALL SELECT " + strconv.Itoa(i) + strings.Repeat(", NULL", len(inputs.items)-1)
		}
	}
	if len(parts.items) == 0 {
		parts.add("count", "count(1)")
	}
	groups := selecting(parts.items, "("+rows+")")
	if len(groupBy) > 0 {
		groups += " GROUP BY " + strings.Join(groupBy, ", ")
	}
	return relation{from: subquery(results, "("+groups+")")}
}

// inSets returns a key that is NULL in the grouping sets that lack it.
func (t *translator) inSets(n *logical.Aggregate, key int) string {
	value := t.Expr(n.Keys[key].Expr)
	if n.Sets == nil {
		return value
	}
	sets := []string{"-1"}
	for i, set := range n.Sets {
		if slices.Contains(set, key) {
			sets = append(sets, strconv.Itoa(i))
		}
	}
	return fmt.Sprintf("IF(%s IN (%s), %s, NULL)", t.Column(n.SetID), strings.Join(sets, ", "), value)
}

func (t *translator) groupCall(
	call logical.AggregateCall, inputOrder []expr.SortKey, inputs, parts *layer,
) *aggregation {
	a := &aggregation{translator: t, Aggregate: call.Func, distinct: call.Distinct}
	a.part = func(value string) string { return parts.add(call.Func.Name, value) }
	filter := "true"
	if call.Filter != nil {
		filter = t.Expr(call.Filter)
	}
	a.passes = inputs.add("filter", filter)
	for _, arg := range call.Args {
		a.args = append(a.args, inputs.add("arg", onlyIf(filter, t.Expr(arg))))
	}
	order := call.OrderBy
	if call.SeesInputOrder() {
		order = inputOrder
	}
	for _, key := range order {
		a.order = append(a.order, orderKey{inputs.add("order", t.key(key.Column)), key})
	}
	if len(order) == 0 && call.Distinct {
		a.order = []orderKey{{value: scalar.Key(a.args[0], call.Func.Args[0])}}
	}
	if call.Distinct && slices.ContainsFunc(call.Func.Args, isInterval) && call.Func.Name != "count" {
		t.Refuse("%s of DISTINCT intervals", call.Func.Name)
	}
	return a
}

func isInterval(t types.Type) bool {
	return t.Contains(func(t types.Type) bool { return t.Kind == types.Interval })
}

func onlyIf(condition, value string) string {
	if condition == "true" {
		return value
	}
	return "IF(" + condition + ", " + value + ", NULL)"
}
