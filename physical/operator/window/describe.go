package window

import (
	"fmt"
	"strings"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/plan"
)

// Describe implements plan.Operator.
func (w *Window) Describe(*plan.Node) string {
	calls := make([]string, len(w.Calls))
	for i, call := range w.Calls {
		calls[i] = call.String() + describeFrame(call.Frame)
	}
	text := "Window " + strings.Join(calls, ", ")
	if len(w.PartitionBy) > 0 {
		text += " partition by " + expr.List(w.PartitionBy)
	}
	if len(w.OrderBy) > 0 {
		text += " order by " + expr.List(w.OrderBy)
	}
	if w.Tasks > 0 {
		text += fmt.Sprintf(", in %d stretches", w.Tasks)
	}
	return text
}

// describeFrame says nothing of the default frame.
func describeFrame(f logical.Frame) string {
	if f == (logical.Frame{End: logical.FrameBound{Kind: logical.CurrentRow}}) {
		return ""
	}
	unit := [...]string{logical.RangeFrame: "range", logical.RowsFrame: "rows", logical.GroupsFrame: "groups"}[f.Unit]
	exclusion := [...]string{
		logical.ExcludeCurrentRow: " exclude current row", logical.ExcludeGroup: " exclude group",
		logical.ExcludeTies: " exclude ties",
	}[f.Exclude]
	return fmt.Sprintf(" [%s %s to %s%s]", unit, describeBound(f.Start), describeBound(f.End), exclusion)
}

func describeBound(b logical.FrameBound) string {
	if b.Edge != nil {
		return b.Edge.Name
	}
	return [...]string{
		logical.UnboundedPreceding: "first", logical.Preceding: fmt.Sprint(b.Offset, " preceding"),
		logical.CurrentRow: "current",
		logical.Following:  fmt.Sprint(b.Offset, " following"), logical.UnboundedFollowing: "last",
	}[b.Kind]
}
