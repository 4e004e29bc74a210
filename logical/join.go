package logical

import "github.com/stagecut/stagecut/internal/expr"

// JoinKind says what a join gives for rows with and without a match. A right
// join is a left join with its inputs exchanged.
type JoinKind uint8

// The kinds of join.
const (
	InnerJoin  JoinKind = iota // each matching pair
	LeftJoin                   // and left rows without a match, padded with NULL
	FullJoin                   // and right rows without a match too
	SemiJoin                   // left rows with a match
	AntiJoin                   // left rows without one
	MarkJoin                   // every left row, and whether it has a match
	SingleJoin                 // a left join that fails with 21000 on a second match
	FirstJoin                  // a left join that takes each left row's first match in Order
)

func (k JoinKind) String() string {
	return [...]string{"inner", "left", "full", "semi", "anti", "mark", "single", "first"}[k]
}

// GivesRight reports whether the join's rows have the right input's columns.
func (k JoinKind) GivesRight() bool { return k != SemiJoin && k != AntiJoin && k != MarkJoin }

// Join pairs rows for which every condition in On is true. Conditions of the form
// l = r and l IS NOT DISTINCT FROM r, with one input on each side, become hash keys.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	On          []expr.Expr
	// Lateral lets Right read Left's columns. The optimizer removes it.
	Lateral bool

	// Mark is the boolean column that a MarkJoin adds.
	Mark *expr.Column
	// Test, if not nil, gives a MarkJoin the logic of IN and ANY. Mark is then true if Test
	// is true for some match, else NULL if it is NULL for some match, else false.
	Test expr.Expr
	// Order, over columns of Right, is that in which a FirstJoin tries its rows.
	Order []expr.SortKey
}

// Columns implements Node.
func (j *Join) Columns() []*expr.Column { return appendColumns(nil, j) }

func (j *Join) inputs() []Node { return []Node{j.Left, j.Right} }

func (j *Join) withInputs(inputs []Node) Node {
	return edit(j, func(j *Join) { j.Left, j.Right = inputs[0], inputs[1] })
}

func (j *Join) mapped(m *mapper) Node {
	return edit(j, func(j *Join) {
		j.On, j.Test, j.Mark, j.Order = m.exprs(j.On), m.expr(j.Test), m.output(j.Mark), mapped(j.Order, m.sortKey)
	})
}

func (j *Join) describe() string {
	text := "Join " + j.Kind.String()
	if j.Lateral {
		text += " lateral"
	}
	if j.Test != nil {
		text += " test " + j.Test.String()
	}
	return text + conditions(" on ", j.On) + clause(" by ", j.Order)
}
