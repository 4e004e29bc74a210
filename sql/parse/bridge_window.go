package parse

import (
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
)

// over copies what follows OVER.
func (b *bridge) over(w *ast.Window) {
	if b.sees("(") {
		b.window(w)
		return
	}
	w.Base, w.Bare = b.name(), true
	b.emit("(")
	b.emitNode(w)
	b.emit(")")
}

// window puts its mark where MySQL has the name of the window to build on.
func (b *bridge) window(w *ast.Window) {
	b.expect("(")
	b.emit("(")
	m := &mark{node: w, list: &w.PartitionBy}
	b.emitMark(m)
	if t := b.peek(); t.Allows(lex.AsName) && !t.isAny("partition", "range", "rows", "groups") {
		w.Base = b.name()
	}
	if b.accept("partition") {
		b.expect("by")
		b.emit(" PARTITION BY ")
		b.exprList()
	}
	if b.accept("order") {
		b.emit(" ORDER BY ")
		w.OrderBy = b.sortKeys(m)
	}
	if b.peek().isAny("range", "rows", "groups") {
		w.Frame = b.frame(m)
	}
	b.expect(")")
	b.emit(")")
}

var frameUnits = map[string]ast.FrameUnit{"range": ast.Range, "rows": ast.Rows, "groups": ast.Groups}

func (b *bridge) frame(m *mark) *ast.Frame {
	frame := &ast.Frame{Pos: b.pos(), Unit: frameUnits[b.next().Text], End: ast.Bound{Kind: ast.CurrentRow}}
	between := b.accept("between")
	b.bound(m, &frame.Start)
	if between {
		b.expect("and")
		b.bound(m, &frame.End)
	}
	if problem := frameProblem(frame.Start.Kind, frame.End.Kind, between); problem != "" {
		failWith(sqlerr.WindowingError, frame.Pos, "%s", problem)
	}
	if b.accept("exclude") {
		switch b.expectAny("current", "group", "ties", "no") {
		case "current":
			b.expect("row")
			frame.Exclude = ast.ExcludeCurrentRow
		case "group":
			frame.Exclude = ast.ExcludeGroup
		case "ties":
			frame.Exclude = ast.ExcludeTies
		case "no":
			b.expect("others")
		}
	}
	return frame
}

func (b *bridge) bound(m *mark, bound *ast.Bound) {
	switch {
	case b.accept("unbounded", "preceding"):
		bound.Kind = ast.UnboundedPreceding
	case b.accept("unbounded", "following"):
		bound.Kind = ast.UnboundedFollowing
	case b.accept("current", "row"):
		bound.Kind = ast.CurrentRow
	default:
		b.trailingKey(m, &bound.Offset, b.expr)
		bound.Kind = ast.Preceding
		if b.expectAny("preceding", "following") == "following" {
			bound.Kind = ast.Following
		}
	}
}

func frameProblem(start, end ast.BoundKind, between bool) string {
	switch {
	case start == ast.UnboundedFollowing:
		return "frame start cannot be UNBOUNDED FOLLOWING"
	case end == ast.UnboundedPreceding:
		return "frame end cannot be UNBOUNDED PRECEDING"
	case start <= end:
		return ""
	case start == ast.CurrentRow:
		return "frame starting from current row cannot have preceding rows"
	case between:
		return "frame starting from following row cannot have preceding rows"
	}
	return "frame starting from following row cannot end with current row"
}
