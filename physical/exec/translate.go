package exec

import (
	"fmt"
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/estimate"
	"github.com/stagecut/stagecut/physical/operator/generate"
	"github.com/stagecut/stagecut/physical/operator/rowwise"
	"github.com/stagecut/stagecut/physical/operator/scan"
	"github.com/stagecut/stagecut/physical/operator/shuffle"
	"github.com/stagecut/stagecut/physical/operator/sort"
	"github.com/stagecut/stagecut/physical/operator/window"
	"github.com/stagecut/stagecut/physical/operator/write"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/storage"
)

// maxTopN is the most rows for which one task's merge of each partition's best beats a parallel sort.
const maxTopN = 1 << 18

// translator turns logical nodes into operators. It passes down the columns that are
// needed above, so that joins and Exchanges carry no others.
type translator struct {
	widths     widths
	settings   Settings
	env        *function.Env
	estimates  *estimate.Estimator
	ctes       map[*logical.CTE]*plan.Node
	workTables workTables
	tops       map[*logical.Scan][]storage.Top
	// cancellable is unset for a recursion's step, which is planned while it runs.
	cancellable bool
	// err is the first table that could not be scanned.
	err error
}

func newTranslator(settings Settings, env *function.Env, tables workTables) *translator {
	return &translator{
		settings: settings, env: env, estimates: estimate.New(),
		ctes: map[*logical.CTE]*plan.Node{}, workTables: tables, tops: map[*logical.Scan][]storage.Top{},
	}
}

func (t *translator) plan(root logical.Node, output []*expr.Column) (*Plan, error) {
	template := project(t.translate(root, output), expr.Keep(output))
	if t.err != nil {
		return nil, t.err
	}
	p := &Plan{template: template, settings: t.settings, env: t.env, widths: t.widths}
	if p.settings.ShufflePartitions == 0 {
		p.settings.ShufflePartitions = automaticPartitions(template, t.settings)
	}
	return p, nil
}

// translate returns a node that gives those of n's columns that are needed, and perhaps more.
func (t *translator) translate(n logical.Node, needed []*expr.Column) *plan.Node {
	if t.cancellable {
		t.env.Poll()
	}
	switch n := n.(type) {
	case *logical.Scan:
		return t.scan(n, needed)
	case *logical.Values:
		return t.node(n, &scan.Values{Rows: n.Rows}, n.Output)
	case *logical.Filter:
		input := t.translate(n.Input, with(needed, n.Conditions...))
		return t.node(n, &rowwise.Filter{Conditions: n.Conditions}, among(input.Columns, needed), input)
	case *logical.Project:
		items := slices.DeleteFunc(slices.Clone(n.Items), func(item expr.Assignment) bool {
			return !slices.Contains(needed, item.Column)
		})
		return project(t.translate(n.Input, expr.Columns(expr.Sources(items)...)), items)
	case *logical.Join:
		return t.join(n, needed)
	case *logical.JoinHint:
		return t.translate(n.Input, needed)
	case *logical.Aggregate:
		return t.aggregate(n)
	case *logical.Window:
		return t.window(n, needed)
	case *logical.Generate:
		return t.generate(n, needed)
	case *logical.Sort:
		return t.over(n, &sort.Sort{Keys: n.Keys}, needed)
	case *logical.Limit:
		return t.limit(n, needed)
	case *logical.Repartition:
		if n.Coalesce {
			return t.over(n, &shuffle.Coalesce{Partitions: n.Partitions}, needed)
		}
		return t.over(n, &shuffle.Repartition{Partitions: n.Partitions, Keys: n.Keys}, needed)
	case *logical.Write:
		return t.node(n, &write.Write{Sink: n.Sink, From: n.From, Threads: t.settings.Threads}, nil,
			t.translate(n.Input, n.From))
	case *logical.UnionAll:
		return t.union(n)
	case *logical.CTERead:
		return t.cteRead(n)
	case *logical.Recursion:
		return t.recursion(n)
	case *logical.WorkTableRead:
		return t.workTableRead(n)
	}
	panic(fmt.Sprintf("physical: no operator for %T", n))
}

func (t *translator) node(n logical.Node, op plan.Operator, columns []*expr.Column, inputs ...*plan.Node) *plan.Node {
	return &plan.Node{Op: op, Inputs: inputs, Columns: columns, Rows: t.estimates.Rows(n)}
}

// exactly is translate with no column to spare.
func (t *translator) exactly(n logical.Node, needed []*expr.Column) *plan.Node {
	translated := t.translate(n, needed)
	return project(translated, expr.Keep(among(translated.Columns, needed)))
}

// over returns a node with an operator that gives the columns of n's only input.
func (t *translator) over(n logical.Node, op plan.Operator, needed []*expr.Column) *plan.Node {
	input := t.exactly(logical.Inputs(n)[0], with(needed, logical.Expressions(n)...))
	return t.node(n, op, input.Columns, input)
}

// project returns input under a Project of items, unless that would change nothing.
func project(input *plan.Node, items []expr.Assignment) *plan.Node {
	if slices.Equal(items, expr.Keep(input.Columns)) {
		return input
	}
	columns := expr.Targets(items)
	if slices.Equal(items, expr.Keep(columns)) && picksColumns(input) {
		rearranged := *input
		rearranged.Columns = columns
		if below, ok := input.Op.(*rowwise.Project); ok {
			op := &rowwise.Project{}
			for _, position := range input.Positions(columns) {
				op.Items = append(op.Items, below.Items[position])
			}
			rearranged.Op = op
		}
		return &rearranged
	}
	return &plan.Node{
		Op: &rowwise.Project{Items: items}, Inputs: []*plan.Node{input}, Columns: columns, Rows: input.Rows,
	}
}

func with(columns []*expr.Column, exprs ...expr.Expr) []*expr.Column {
	return append(slices.Clip(columns), expr.Columns(exprs...)...)
}

// among returns those of columns that are needed.
func among(columns, needed []*expr.Column) []*expr.Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c *expr.Column) bool { return !slices.Contains(needed, c) })
}

func assign(targets, sources []*expr.Column) []expr.Assignment {
	items := make([]expr.Assignment, len(targets))
	for i, target := range targets {
		items[i] = expr.Assignment{Column: target, Expr: sources[i]}
	}
	return items
}

func (t *translator) limit(n *logical.Limit, needed []*expr.Column) *plan.Node {
	kept := rowwise.NewRowRange(n.Offset, n.Count)
	sorted, ok := n.Input.(*logical.Sort)
	if !ok || kept.To > maxTopN {
		return t.over(n, &rowwise.Limit{RowRange: kept}, needed)
	}
	t.noteTops(sorted.Input, storage.Top{Key: sorted.Keys[0], Rows: kept.To})
	top := t.over(sorted, &sort.TopN{Keys: sorted.Keys, RowRange: kept}, needed)
	top.Rows = t.estimates.Rows(n)
	return top
}

func (t *translator) union(n *logical.UnionAll) *plan.Node {
	inputs := make([]*plan.Node, len(n.Inputs))
	for i, input := range n.Inputs {
		inputs[i] = project(t.translate(input, n.From[i]), expr.Keep(n.From[i]))
	}
	return t.node(n, rowwise.Union{}, n.Output, inputs...)
}

// isWorthSharing reports whether one task's work on so many rows outweighs a further stage.
func (t *translator) isWorthSharing(rows float64) bool {
	const leastBatches = 32
	scale := min(float64(t.settings.BatchRows)/vector.BatchRows, 1) // Small batches stand for much data in tests.
	return t.settings.Threads > 1 && rows > leastBatches*float64(t.settings.BatchRows)*scale
}

func (t *translator) window(n *logical.Window, needed []*expr.Column) *plan.Node {
	op := &window.Window{PartitionBy: n.PartitionBy, OrderBy: n.OrderBy, Calls: n.Calls}
	node := t.over(n, op, needed)
	if n.Top > 0 {
		top := &window.Top{PartitionBy: n.PartitionBy, OrderBy: n.OrderBy, Rows: int(n.Top)}
		node.Inputs[0] = above(node.Inputs[0], top)
	} else if op.CanSpread() && t.isWorthSharing(node.Rows) {
		if op.Tasks = t.settings.tasksFor(node.Rows); len(n.OrderBy) > 0 {
			node.Inputs[0] = above(node.Inputs[0], &sort.Sort{Keys: n.OrderBy})
		}
	}
	node.Columns = slices.Concat(node.Columns, n.Columns()[len(n.Input.Columns()):])
	return node
}

func (t *translator) generate(n *logical.Generate, needed []*expr.Column) *plan.Node {
	added := n.Columns()[len(n.Input.Columns()):]
	if values, ok := n.Input.(*logical.Values); ok && len(values.Rows) == 1 && len(values.Output) == 0 {
		return t.node(n, &generate.Source{Calls: n.Calls, Ordinal: n.Ordinal}, added)
	}
	input := t.translate(n.Input, with(needed, logical.Expressions(n)...))
	op := &generate.Generate{Calls: n.Calls, Ordinal: n.Ordinal}
	return t.node(n, op, slices.Concat(among(input.Columns, needed), added), input)
}
