package scalar

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
)

// Text writes a string so that no setting of Spark's parser can change its meaning.
func Text(s string) string {
	isPlain := !strings.ContainsFunc(s, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') &&
			!strings.ContainsRune(" _%-+.,:#/", r)
	})
	if isPlain {
		return "'" + s + "'"
	}
	return fmt.Sprintf("CAST(X'%x' AS string)", s)
}

// Literal writes a value.
func (w *Writer) Literal(t types.Type, v types.Value) string {
	switch {
	case v.Null && t.Kind == types.Numeric:
		return w.As("NULL", types.Decimal(max(int(t.Scale), 1), int(t.Scale)))
	case v.Null:
		return w.As("NULL", t)
	}
	switch w.Type(t) {
	case "boolean":
		return strconv.FormatBool(v.Bool)
	case "short":
		return signed(fmt.Sprint(v.Int, "S"))
	case "integer":
		return signed(fmt.Sprint(v.Int))
	case "long":
		return long(v.Int)
	case "float", "double":
		return w.As(Text(strings.Replace(strconv.FormatFloat(v.Float, 'g', -1, 64), "Inf", "Infinity", 1)), t)
	case "string":
		return Text(v.Bytes)
	case "binary":
		return fmt.Sprintf("X'%x'", v.Bytes)
	case "date":
		return fmt.Sprintf("date_from_unix_date(%d)", v.Int)
	case "timestamp":
		return apply("timestamp_micros", long(v.Int))
	}
	switch t.Kind {
	case types.Numeric:
		n, err := t.ToDecimal(v.Number(t))
		if err != nil {
			return w.Refuse("the numeric %.50s", n)
		}
		return signed(n.String() + "BD")
	case types.TimestampNanos, types.TimestampTZNanos:
		return w.As(signed(v.Number(t).String()+"BD"), t)
	case types.Interval:
		return fmt.Sprintf("named_struct('m', %d, 'd', %d, 'u', %dL)", v.Interval.Months, v.Interval.Days,
			v.Interval.Micros)
	case types.Array, types.Map, types.Struct:
		if shape, _ := types.CutShape(v.Bytes); shape != 0 {
			return w.Refuse("an array of several dimensions")
		}
		var written []string
		for i, part := range types.Elements(t, v.Bytes) {
			written = append(written, w.Literal(t.Fields()[min(i, len(t.Fields())-1)].Type, part))
		}
		if t.Kind == types.Struct {
			return w.As(apply("struct", written...), t)
		}
		return w.As(apply("array", written...), t)
	}
	return "NULL"
}

func long(n int64) string { return signed(fmt.Sprint(n, "L")) }

// signed keeps a minus sign from joining another into a comment.
func signed(number string) string {
	if number[0] == '-' {
		return "(" + number + ")"
	}
	return number
}
