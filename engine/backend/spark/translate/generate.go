package translate

import (
	"fmt"
	"math"
	"strings"

	"github.com/stagecut/stagecut/engine/backend/spark/scalar"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
)

var zeroStep = scalar.Fail(sqlerr.InvalidParameterValue, "step size cannot equal zero")

// generate makes an array for each call, and a row for each position in the longest.
func (t *translator) generate(n *logical.Generate) relation {
	input := t.node(n.Input)
	if numbers := t.constantSeries(n); numbers.from != "" {
		if values, ok := n.Input.(*logical.Values); ok && len(values.Rows) == 1 && len(values.Output) == 0 {
			return numbers
		} else if !t.isSorted(input) {
			return relation{from: input.from + " CROSS JOIN " + numbers.from, isJoin: true}
		}
	}
	position := expr.NewColumn("position", types.Of(types.Int4))
	var arrays, results []string
	row := t.newName("row")
	for i, call := range n.Calls {
		arrays = append(arrays, fmt.Sprintf("coalesce(%s, array())", t.array(call)))
		results = append(results, t.assign(t.As(fmt.Sprintf("%s.`%d`", row, i), call.Output[0].Of), call.Output[0]))
	}
	if n.Ordinal != nil {
		results = append(results, t.assign(t.Column(position)+" + 1L", n.Ordinal))
	}
	rows := extended(input.from,
		fmt.Sprintf("posexplode(arrays_zip(%s)) AS (%s, %s)", strings.Join(arrays, ", "), t.Column(position), row))
	generated := relation{from: extended(rows, results...)}
	if len(input.order) > 0 {
		generated.order = append(input.order[:len(input.order):len(input.order)], expr.SortKey{Column: position})
	}
	return generated
}

// constantSeries returns a series of integers that the cluster counts in parallel and never holds, or nothing.
func (t *translator) constantSeries(n *logical.Generate) relation {
	call := n.Calls[0]
	if len(n.Calls) > 1 || call.Func.Name != "generate_series" || !call.Output[0].Of.IsInteger() {
		return relation{}
	}
	bounds := [3]int64{2: 1}
	for i, arg := range call.Args {
		constant, ok := arg.(*expr.Constant)
		if !ok || constant.Value.Null || constant.Value.Int > math.MaxInt64/4 || constant.Value.Int < math.MinInt64/4 {
			return relation{}
		}
		bounds[i] = constant.Value.Int
	}
	start, stop, step := bounds[0], bounds[1], bounds[2]
	if step == 0 {
		return relation{}
	}
	order := t.naturalOrder(step < 0)
	items := []string{t.assign(t.As("id", call.Output[0].Of), call.Output[0]), t.assign("id", order.Column)}
	if n.Ordinal != nil {
		items = append(items, t.assign(fmt.Sprintf("(id - (%d)) div (%d) + 1", start, step), n.Ordinal))
	}
	return relation{from: subquery(items, fmt.Sprintf("range(%d, %d, %d)", start, stop+(step>>63|1), step)),
		order: []expr.SortKey{order}}
}

// array returns the rows of a call as an array, or NULL.
func (t *translator) array(call logical.GenerateCall) string {
	args, result := t.All(call.Args), call.Output[0].Of
	const series = "CASE WHEN $1 IS NULL OR $2 IS NULL THEN NULL WHEN $3 = 0 THEN $4 WHEN IF($3 > 0, $1 <= $2, $1 >= " +
		"$2) THEN sequence($1, $2, $3) END"
	switch name := call.Func.Name; {
	case name == "unnest" && len(args) == 1:
		return args[0]
	case name == "generate_series" && result.IsInteger():
		step := append(args, "1")[2]
		return scalar.Fill(series, "bigint("+args[0]+")", "bigint("+args[1]+")", "bigint("+step+")", zeroStep)
	case name == "generate_series" && result.Kind != types.Numeric:
		step, ok := call.Args[2].(*expr.Constant)
		_, evenDays := scalar.FixedOffset(t.zone)
		if !ok || step.Value.Null || step.Value.Interval.Months != 0 || !step.Value.Interval.Length().IsNarrow() ||
			step.Value.Interval.Days != 0 && result.Kind == types.TimestampTZ && !evenDays {
			return t.Refuse("generate_series of timestamps whose steps differ in length")
		}
		micros := scalar.Fill(series, t.Micros(args[0], result.Kind, name), t.Micros(args[1], result.Kind, name),
			fmt.Sprintf("(%dL)", int64(step.Value.Interval.Length().Lo)), zeroStep)
		return "transform(" + micros + ", e -> timestamp_micros(e))"
	}
	return t.Refuse("function %s", scalar.Signature(call.Func.Name, call.Func.Args))
}
