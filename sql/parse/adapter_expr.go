package parse

import (
	"fmt"
	"slices"
	"strconv"

	tidb "github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"github.com/stagecut/stagecut/sql/ast"
)

// adapter walks TiDB's tree and joins the marks' nodes into ours. The bridge has built every node but for its
// children, and each mark points at the fields where those go. TiDB's tree only says which they are:
//
//	the user's text    a * f(b)
//	what TiDB parsed   `#0` * `#1` * `#2`(`#3`)
//	the marks          #0 column a, #1 operator *, #2 call of f, #3 column b
type adapter struct {
	reader *reader
	marks  []*mark
}

// named returns the mark that a name such as #7 stands for.
func (a adapter) named(name tidb.CIStr) *mark {
	index, _ := strconv.Atoi(name.O[1:]) // the bridge wrote it
	return a.marks[index]
}

// complete returns the mark that n names or calls, with its arguments in place.
func (a adapter) complete(n tidb.ExprNode) *mark {
	call, ok := n.(*tidb.FuncCallExpr)
	if !ok {
		return a.named(n.(*tidb.ColumnNameExpr).Name.Name)
	}
	m := a.named(call.FnName)
	if m.query != nil {
		*m.query = a.query(call.Args[0].(*tidb.SubqueryExpr).Query)
	} else {
		m.store(a.exprs(call.Args))
	}
	return m
}

// store puts arguments in the mark's node. The last ones have a field each, and those before them make its list.
func (m *mark) store(arguments []ast.Expr) {
	listed := len(arguments) - len(m.slots)
	if listed > 0 {
		*m.list = arguments[:listed:listed]
	}
	for i, slot := range m.slots {
		*slot = arguments[listed+i]
	}
}

func (a adapter) exprs(nodes []tidb.ExprNode) []ast.Expr {
	exprs := make([]ast.Expr, len(nodes))
	for i, n := range nodes {
		exprs[i] = a.expr(n)
	}
	return exprs
}

func (a adapter) expr(n tidb.ExprNode) ast.Expr {
	switch n := n.(type) {
	case nil:
		return nil
	case *tidb.ColumnNameExpr:
		return a.complete(n).node.(ast.Expr)
	case *tidb.FuncCallExpr:
		if n.FnName.L != tidb.Concat {
			return a.complete(n).node.(ast.Expr)
		}
		// TiDB reads x || mark as a call of concat. The mark is a cast, a subscript or the like.
		operand, suffix := a.expr(n.Args[0]), a.complete(n.Args[1])
		*suffix.operator.left = operand
		return suffix.node.(ast.Expr)
	case *tidb.BinaryOperationExpr:
		if n.Op == opcode.LogicOr || n.Op == opcode.LogicXor {
			return a.logical(n)
		}
		return a.operators(chainOf(n))
	case *tidb.ParenthesesExpr:
		return a.expr(n.Expr)
	case *tidb.RowExpr:
		fields := a.exprs(n.Values)
		return &ast.Row{Pos: ast.Pos(fields[0].Offset()), Fields: fields}
	case *tidb.CaseExpr:
		node := a.expr(n.Value).(*ast.Case)
		for _, arm := range n.WhenClauses {
			node.Whens = append(node.Whens, ast.When{Condition: a.expr(arm.Expr), Result: a.expr(arm.Result)})
		}
		node.Else = a.expr(n.ElseClause)
		return node
	case *tidb.WindowFuncExpr:
		a.window(&n.Spec)
		return a.expr(n.Args[0])
	}
	panic(fmt.Sprintf("parse: the bridge cannot have caused a %T", n))
}

// chainOf lists what a run of one left-associative operator joins.
func chainOf(n *tidb.BinaryOperationExpr) []tidb.ExprNode {
	chain := make([]tidb.ExprNode, 0, 3)
	for {
		chain = append(chain, n.R)
		left, ok := n.L.(*tidb.BinaryOperationExpr)
		if !ok || left.Op != n.Op {
			chain = append(chain, n.L)
			slices.Reverse(chain)
			return chain
		}
		n = left
	}
}

func (a adapter) logical(n *tidb.BinaryOperationExpr) ast.Expr {
	operands := a.exprs(chainOf(n))
	return &ast.Logical{Pos: ast.Pos(operands[0].Offset()), Or: n.Op == opcode.LogicOr, Operands: operands}
}

// operators folds operand, mark, operand, mark, operand... from the left. The bridge writes every operator
// as infix: a prefix operator's own node stands in for its left operand, and a postfix one's for its right.
func (a adapter) operators(chain []tidb.ExprNode) ast.Expr {
	result := a.expr(chain[0])
	// previous is the infix operator whose right operand ends result, or nil.
	var previous *operator
	for i := 1; i < len(chain); i += 2 {
		m := a.complete(chain[i])
		op, node, right := m.operator, m.node.(ast.Expr), a.expr(chain[i+1])
		switch {
		case op.left == nil: // It is a prefix, and result is its node.
			*op.right = right
		case op.token != nil && op.token.Is("escape"): // It belongs to the LIKE or SIMILAR TO before it.
			if previous == nil || !previous.pattern {
				a.reader.syntaxError(op.token)
			}
			*op.right = right
			addEscape(result.(*ast.Binary), node.(*ast.Call))
			previous = op
		case previous != nil && rankIs <= op.rank && op.rank <= rankLike: // a = b = c is an error.
			a.reader.syntaxError(op.token)
		case op.right == nil: // It is a postfix, and right is its node.
			*op.left = result
			result, previous = right, nil
		case previous != nil && op.rank > previous.rank: // It binds tighter, as AT TIME ZONE does after ^.
			*op.left, *op.right = *previous.right, right
			*previous.right = node
		default:
			*op.left, *op.right = result, right
			result, previous = node, op
		}
	}
	return result
}

// addEscape gives the pattern of match the character that escape holds.
func addEscape(match *ast.Binary, escape *ast.Call) {
	if match.Op == "~" || match.Op == "!~" {
		escape.Name, escape.Args[0] = similarEscape, match.Right.(*ast.Call).Args[0]
	} else {
		escape.Args[0] = match.Right
	}
	match.Right = escape
}

// window fills in a window's keys, which TiDB was given as PARTITION BY and ORDER BY.
func (a adapter) window(spec *tidb.WindowSpec) {
	var keys []*tidb.ByItem
	if spec.PartitionBy != nil {
		keys = spec.PartitionBy.Items
	}
	if spec.OrderBy != nil {
		keys = append(keys, spec.OrderBy.Items...)
	}
	a.named(spec.Ref).store(a.byItems(keys))
}

func (a adapter) byItems(items []*tidb.ByItem) []ast.Expr {
	exprs := make([]ast.Expr, len(items))
	for i, item := range items {
		exprs[i] = a.expr(item.Expr)
	}
	return exprs
}
