package datetime_test

import (
	"strings"
	"testing"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/builtin"
)

func TestSeriesSkipToTheirLastRow(t *testing.T) {
	zone, _ := types.LoadZone("America/New_York")
	for _, c := range []struct {
		kind types.Kind
		args string
		rows int64
		last string
	}{
		{types.Int4, "2147483640,2147483647,3", 3, "2147483646"},
		{types.Int4, "5,1,-2", 3, "1"},
		{types.Int4, "5,1", 0, ""},
		{types.Int8, "1,1000000000000000", 1e15, "1000000000000000"},
		{types.Int8, "-9223372036854775808,9223372036854775807,9223372036854775807", 3, "9223372036854775806"},
		{types.Numeric, "1,2.99", 2, "2"},
		{types.Numeric, "1,-0.01,-0.5", 3, "0.0"},
		{types.Numeric, "1,2e19,1e19", 2, "10000000000000000001"},
		{types.Timestamp, "2024-01-31,2024-05-01,1 month", 4, "2024-04-29 00:00:00"},
		{types.Timestamp, "2024-01-01,2023-01-01,-1 second", 31536001, "2023-01-01 00:00:00"},
		{types.TimestampTZ, "2024-03-09,2024-03-12,1 day", 4, "2024-03-12 00:00:00-04"},
		{types.TimestampTZ, "2024-03-09,2024-03-12,24 hours", 3, "2024-03-11 01:00:00-04"},
	} {
		var args []*vector.Vector
		var argTypes []types.Type
		for i, text := range strings.Split(c.args, ",") {
			argType := types.Of(c.kind)
			if c.kind == types.Numeric {
				n, _ := types.ParseNumber(text)
				argType = types.TypeOfLiteral(n)
			} else if i == 2 && !argType.IsNumber() {
				argType = types.Of(types.Interval)
			}
			value, _ := types.Parse(argType, text, types.Locale{Zone: zone})
			args, argTypes = append(args, vector.New(argType)), append(argTypes, argType)
			args[i].AppendValue(value)
		}
		resolved, err := builtin.Registry().Resolve("generate_series", function.ArgsOf(argTypes...)...)
		if err != nil {
			t.Fatal(err)
		}
		cursor, out := resolved.Generator.New(&function.Env{Locale: types.Locale{Zone: zone}}),
			vector.New(resolved.Generator.Results[0])
		rows, err := cursor.Start(args, 0)
		last := ""
		if rows > 0 {
			err = cursor.Append([]*vector.Vector{out}, rows-1, 1)
			last = string(types.AppendText(nil, out.Type, out.Value(0), zone))
		}
		if err != nil || rows != c.rows || last != c.last {
			t.Errorf("%s: %d rows up to %s, error %v", c.args, rows, last, err)
		}
	}
}
