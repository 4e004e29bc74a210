package translate

import (
	"fmt"
	"strings"

	"github.com/stagecut/stagecut/engine/backend/spark/scalar"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// aggregation is a call of an aggregate function, over a group or over a window's frame.
type aggregation struct {
	*translator
	*function.Aggregate
	// passes is true for the rows that count. In the others every one of args is NULL.
	passes   string
	args     []string
	distinct bool
	order    []orderKey
	// part computes a call of one of Spark's aggregates, and returns the name of its result.
	part func(call string) string
}

type orderKey struct {
	value string
	expr.SortKey
}

func (a *aggregation) of(function string, args ...string) string {
	if a.distinct {
		return a.part(function + "(DISTINCT " + strings.Join(args, ", ") + ")")
	}
	return a.part(function + "(" + strings.Join(args, ", ") + ")")
}

func (a *aggregation) write() string {
	if written := a.form(); written != "" {
		return written
	}
	return a.Refuse("aggregate function %s", scalar.Signature(a.Name, a.Args))
}

func (a *aggregation) form() string {
	if len(a.args) == 0 {
		return a.of("count", a.passes+" OR NULL")
	}
	x, t := a.args[0], a.Args[0]
	switch name := a.Name; name {
	case "count":
		return a.of(name, scalar.Key(x, t))
	case "min", "max":
		if key := scalar.Key(x, t); key != x {
			return a.part(name + "_by(" + x + ", " + key + ")")
		}
		return a.part(name + "(" + x + ")")
	case "any_value":
		return a.part("first(" + x + ", true)")
	case "bool_and", "bool_or", "bit_and", "bit_or", "bit_xor":
		return a.of(name, x)
	case "sum", "avg":
		return a.total(name == "avg")
	case "var_samp", "var_pop", "stddev_samp", "stddev_pop":
		if t.IsFloat() {
			return a.of(name, "double("+x+")")
		}
		return a.exactSpread(strings.HasSuffix(name, "samp"), strings.HasPrefix(name, "stddev"))
	case "array_agg", "string_agg", "median", "percentile_cont", "percentile_disc", "mode":
		return a.collected()
	}
	return a.ofPairs()
}

// exactSum leaves room for 10^19 rows. Spark itself adds ten digits to the type.
func (a *aggregation) exactSum() scalar.Decimal {
	t := a.Args[0]
	digits := types.NarrowPrecision + 1
	if t.Kind == types.Numeric {
		digits = t.Digits()
	}
	wide := types.Decimal(min(digits+9, types.MaxPrecision), int(t.Scale))
	if t.Kind == types.Int2 || t.Kind == types.Int4 {
		return scalar.Decimal{SQL: a.of("sum", a.args[0])}
	}
	return scalar.Decimal{SQL: a.of("sum", a.As(a.args[0], wide)), Scale: int(t.Scale)}
}

func (a *aggregation) total(average bool) string {
	x := a.args[0]
	switch class := scalar.Class(a.Args[0]); {
	case class == "interval" && average:
		return ""
	case class == "interval":
		months := a.of("sum", x+".m")
		return scalar.Interval(months, a.of("sum", x+".d"), a.of("sum", x+".u"), months+" IS NULL")
	case class == "float":
		result := a.of("sum", x)
		if average {
			result += " / " + a.of("count", x)
		}
		return scalar.Fill("IF(abs($1) >= $2 AND $3 < $2, $4, $1)", a.As(result, a.Result), scalar.Infinity,
			a.part("max(abs("+x+"))"), scalar.Overflow)
	case average:
		return a.Quotient(a.exactSum(), scalar.Decimal{SQL: a.of("count", x)}, int(a.Result.Scale))
	}
	return a.exactSum().SQL
}

// exactSpread computes a variance from exact sums. For its root, a float gives the first eight
// decimals, and what their square lacks gives the rest.
func (a *aggregation) exactSpread(sample, root bool) string {
	const fine = 28
	scale, result := int(a.Args[0].Scale), int(a.Result.Scale)
	if a.distinct || 2*scale > types.DivisionScale {
		return ""
	}
	x := scalar.Decimal{SQL: a.args[0], Scale: scale}.Wide()
	count := scalar.Decimal{SQL: a.of("count", x)}.Wide()
	denominator := "(" + count + " * " + count + ")"
	if sample {
		denominator = "(" + count + " * (" + count + " - 1BD))"
	}
	quotient := func(dividend string, to int) string {
		return a.Quotient(scalar.Decimal{SQL: dividend, Scale: 2 * scale}, scalar.Decimal{SQL: "$2"}, to)
	}
	template := quotient("$1", result)
	if root {
		const first = "CAST(sqrt(double($1) / double($2)) AS decimal(19,8))"
		lack := fmt.Sprintf("double(CAST(%s - %[2]s * %[2]s AS decimal(38,%d)) + %s)",
			quotient("($1 - $1 % $2)", result), first, fine, quotient("($1 % $2)", fine))
		template = fmt.Sprintf(
			"IF($1 = 0, 0BD, %s + CAST(%s / (double(%[1]s) + sqrt(double($1) / double($2))) AS decimal(26,24)))", first,
			lack)
	}
	numerator := scalar.Fill("($3 * $1 - $2 * $2)", a.of("sum", x+" * "+x), a.of("sum", x), count)
	return scalar.Fill("IF($2 = 0, NULL, "+a.As(template, a.Result)+")", numerator, denominator)
}

// pairForms are in terms of the count, the means of x and y, their variances, and their covariance.
var pairForms = map[string]string{
	"regr_count": "$1", "regr_avgx": "$2", "regr_avgy": "$3", "regr_sxx": "$4 * $1", "regr_syy": "$5 * $1",
	"regr_sxy":  "$6 * $1",
	"covar_pop": "$6", "covar_samp": "IF($1 > 1, $6 * $1 / ($1 - 1), NULL)",
	"corr":           "IF($4 <> 0 AND $5 <> 0, $6 / sqrt($4 * $5), NULL)",
	"regr_slope":     "IF($4 <> 0, $6 / $4, NULL)",
	"regr_intercept": "IF($4 <> 0, $3 - $2 * $6 / $4, NULL)",
	"regr_r2":        "IF($4 <> 0, IF($5 = 0, 1D, $6 * $6 / ($4 * $5)), NULL)",
}

func (a *aggregation) ofPairs() string {
	template := pairForms[a.Name]
	if template == "" || a.distinct {
		return ""
	}
	y, x := onlyIf(a.args[1]+" IS NOT NULL", a.args[0]), onlyIf(a.args[0]+" IS NOT NULL", a.args[1])
	return scalar.Fill(template, a.of("count", x), a.of("avg", x), a.of("avg", y), a.of("var_pop", x),
		a.of("var_pop", y), a.of("covar_pop", y, x))
}

// collectedForms are over an array of a group's rows, in order, whose arguments are a0 and a1.
var collectedForms = map[string]string{
	"array_agg":       "transform($1, e -> e.a0)",
	"string_agg":      "array_join(transform($1, (e, i) -> IF(i = 0, e.a0, concat_ws('', e.a1, e.a0))), '')",
	"median":          interpolated("0.5D"),
	"percentile_cont": "IF($1[0].a1 < 0 OR $1[0].a1 > 1, " + badFraction + ", " + interpolated("$1[0].a1") + ")",
	"percentile_disc": "CASE WHEN $1[0].a1 < 0 OR $1[0].a1 > 1 THEN " + badFraction +
		" WHEN $1[0].a1 IS NOT NULL THEN $1[int(greatest(ceil($1[0].a1 * size($1)) - 1, 0))].a0 END",
	// The state is the start of the current run, and the start and length of the longest.
	"mode": "aggregate(sequence(0, size($1) - 1), array(0, 0, 0), (s, i) -> CASE WHEN $1[i].a0 <> $1[s[0]].a0 THEN " +
		"array(i, s[1], s[2])" +
		" WHEN i - s[0] >= s[2] THEN array(s[0], s[0], i - s[0] + 1) ELSE s END, s -> $1[s[1]].a0)",
}

var badFraction = scalar.Fail(sqlerr.NumericValueOutOfRange, "percentile value is not between 0 and 1")

func interpolated(fraction string) string {
	at := "(" + fraction + " * (size($1) - 1))"
	return fmt.Sprintf("IF(%s %% 1 = 0, $1[int(%[1]s)].a0, $1[int(%[1]s)].a0 + %[1]s %% 1 * ($1[int(%[1]s) + 1].a0 - "+
		"$1[int(%[1]s)].a0))", at)
}

// collected gathers a group's rows in an array, which one executor must hold.
func (a *aggregation) collected() string {
	name, passes := a.Name, a.args[0]+" IS NOT NULL"
	for _, t := range a.Args {
		if name == "array_agg" && t == a.Result {
			return "" // It would make an array of several dimensions.
		} else if name == "array_agg" {
			passes = a.passes
		} else if t.Kind == types.Interval || t.Kind == types.Array || t.Kind == types.Bytea {
			return ""
		}
	}
	if a.Ascending {
		a.order = []orderKey{{value: a.args[0]}}
	}
	var fields []string
	for i, arg := range a.args {
		fields = append(fields, fmt.Sprintf("'a%d', %s", i, arg))
	}
	comparison := ""
	for i, key := range a.order {
		fields = append(fields, fmt.Sprintf("'k%d', %s", i, key.value))
		comparison += fmt.Sprintf("WHEN NOT l.k%d <=> r.k%[1]d THEN IF(coalesce((l.k%[1]d < r.k%[1]d) <> %t, "+
			"isnull(l.k%[1]d) = %[3]t), -1, 1) ",
			i, key.Descending, key.NullsFirst)
	}
	rows := a.part("collect_list(" + onlyIf(passes, "named_struct("+strings.Join(fields, ", ")+")") + ")")
	if a.distinct {
		rows = "array_distinct(" + rows + ")"
	}
	if comparison != "" {
		rows = "array_sort(" + rows + ", (l, r) -> CASE " + comparison + "ELSE 0 END)"
	}
	return scalar.Bind(rows, func(rows string) string {
		return "IF(size(" + rows + ") = 0, NULL, " + scalar.Fill(collectedForms[name], rows) + ")"
	})
}
