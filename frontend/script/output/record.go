package output

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/display"
)

// maxRuleWidth keeps the rule above a record with one long value from wrapping.
const maxRuleWidth = 78

// records prints rows with a line for each value, as psql's \x does.
type records struct {
	out                  *bufio.Writer
	names                []string
	nameWidth, ruleWidth int
}

func newRecords(out *bufio.Writer, columns []engine.Column) *records {
	r := &records{out: out, ruleWidth: maxRuleWidth}
	for _, column := range columns {
		name := display.Printable(column.Name)
		r.names, r.nameWidth = append(r.names, name), max(r.nameWidth, uniseg.StringWidth(name))
	}
	return r
}

func printRecords(out *bufio.Writer, result *engine.Result, cells cells) error {
	r, rows := newRecords(out, result.Columns), 0
	err := eachRow(result, func(columns []*vector.Vector, row int) error {
		rows++
		return r.print(rows, cells.visible(columns, row))
	})
	if err != nil {
		return err
	}
	if rows == 0 {
		fmt.Fprintln(out, "(0 rows)")
	}
	return out.WriteByte('\n')
}

func (r *records) print(number int, values []string) error {
	var text strings.Builder
	valueWidth := 0
	for i, value := range values {
		name := r.names[i]
		for line := range strings.SplitSeq(value, "\n") {
			fmt.Fprintf(&text, "%s%*s | %s\n", name, r.nameWidth-uniseg.StringWidth(name), "", line)
			name, valueWidth = "", max(valueWidth, uniseg.StringWidth(line))
		}
	}
	heading := fmt.Sprintf("-[ RECORD %d ]", number)
	if gap := r.nameWidth + 1 - len(heading); gap >= 0 {
		heading += strings.Repeat("-", gap) + "+"
	}
	rule := strings.Repeat("-", max(min(r.nameWidth+3+valueWidth, r.ruleWidth)-len(heading), 0))
	_, err := fmt.Fprintf(r.out, "%s%s\n%s", heading, rule, &text)
	return err
}
