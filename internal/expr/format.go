package expr

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
)

// shownValues is how many items of an IN list are printed.
const shownValues = 10

// List joins the text of items with commas.
func List[Item fmt.Stringer](items []Item) string { return join(items, ", ", Item.String) }

func join[Item any](items []Item, separator string, text func(Item) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = text(item)
	}
	return strings.Join(parts, separator)
}

// operand returns e's text as the operand of an operator.
func operand(e Expr) string {
	switch e := e.(type) {
	case *Call:
		if e.Func.Notation != function.OperatorNotation {
			return e.String()
		}
	case *Compare, *And, *Or, *Not, *IsNull, *In:
	default:
		return e.String()
	}
	return "(" + e.String() + ")"
}

// comparand returns e's text as the operand of a comparison, which arithmetic binds tighter than.
func comparand(e Expr) string {
	if is[*Call](e) {
		return e.String()
	}
	return operand(e)
}

// term returns e's text as the operand of AND or OR.
func term(e Expr) string {
	if is[*And](e) || is[*Or](e) {
		return operand(e)
	}
	return e.String()
}

func (c *Column) String() string { return c.Name }

func (c *Constant) String() string {
	switch {
	case c.Value.Null:
		return "NULL"
	case c.Of.Kind == types.Bool:
		return fmt.Sprint(c.Value.Bool)
	}
	text := string(types.AppendText(nil, c.Of, c.Value, time.UTC))
	if c.Of.IsNumber() {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

var spelledOperators = map[string]string{"~~": "LIKE", "!~~": "NOT LIKE", "~~*": "ILIKE", "!~~*": "NOT ILIKE"}

func (c *Call) String() string {
	name := c.Func.Name
	switch {
	case c.Func.Notation == function.CallNotation:
		return name + "(" + List(c.Args) + ")"
	case c.Func.Notation == function.CastNotation:
		return operand(c.Args[0]) + "::" + c.Func.Result.String()
	case c.Func.Notation == function.FieldNotation:
		return operand(c.Args[0]) + name
	case c.Func.Notation == function.WholeNotation:
		return "(" + name + " WITH " + List(c.Args) + ")"
	case len(c.Args) == 1:
		return name + operand(c.Args[0])
	case spelledOperators[name] != "":
		name = spelledOperators[name]
	}
	return join(c.Args, " "+name+" ", operand)
}

func (op Op) String() string {
	return [...]string{"=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"}[op]
}

func (c *Compare) String() string {
	return comparand(c.Left) + " " + c.Op.String() + " " + comparand(c.Right)
}

func (a *And) String() string      { return join(a.Terms, " AND ", term) }
func (o *Or) String() string       { return join(o.Terms, " OR ", term) }
func (n *IsNull) String() string   { return comparand(n.Arg) + " IS NULL" }
func (c *Coalesce) String() string { return "coalesce(" + List(c.Args) + ")" }

func (n *Not) String() string {
	if test, ok := n.Arg.(*IsNull); ok {
		return comparand(test.Arg) + " IS NOT NULL"
	}
	return "NOT " + operand(n.Arg)
}

func (in *In) String() string {
	shown := in.Values[:min(len(in.Values), shownValues)]
	list := join(shown, ", ", func(v types.Value) string { return (&Constant{Value: v, Of: in.Arg.Type()}).String() })
	if hidden := len(in.Values) - len(shown); hidden > 0 {
		list += fmt.Sprintf(" and %d more", hidden)
	}
	return comparand(in.Arg) + " IN (" + list + ")"
}

func (c *Case) String() string {
	whens := join(c.Whens, " ", func(w When) string { return fmt.Sprintf("WHEN %s THEN %s", w.Condition, w.Result) })
	return fmt.Sprintf("CASE %s ELSE %s END", whens, c.Else)
}

func (a Assignment) String() string {
	text := a.Expr.String()
	if text != a.Column.Name {
		text += " AS " + a.Column.Name
	}
	return text
}

func (k SortKey) String() string {
	text := k.Column.Name
	if k.Descending {
		text += " DESC"
	}
	switch {
	case k.NullsFirst == k.Descending:
		return text
	case k.NullsFirst:
		return text + " NULLS FIRST"
	}
	return text + " NULLS LAST"
}

func (p *Parameter) String() string { return "$" + strconv.Itoa(p.Number) }
