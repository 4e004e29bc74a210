package introspect

import (
	"strconv"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
)

func sizes() []function.Def {
	return []function.Def{
		{Name: "pg_table_size", Aliases: []string{"pg_relation_size", "pg_total_relation_size"},
			Doc:     "Gives the bytes of a table's files, or of its rows in memory.",
			Example: "pg_table_size('pg_views')", Gives: "0",
			Forms: describing(types.RegClass, func(o function.Object) (int64, error) { return o.Size(), nil },
				"regclass -> int8")},
		{Name: "pg_indexes_size", Aliases: []string{"pg_stat_get_numscans"},
			Doc:     "Gives 0: an index has no storage of its own.",
			Example: "pg_indexes_size('pg_class')", Gives: "0",
			Forms: always(int64(0), "regclass -> int8")},
		{Name: "pg_database_size", Aliases: []string{"pg_tablespace_size"}, Doc: "Gives the bytes of all tables.",
			Example: "pg_database_size(current_database())", Gives: "0",
			Forms: asking(func(c *call) (int64, error) { return c.Size(), nil }, "name -> int8", "oid -> int8")},
		{Name: "pg_size_pretty", Doc: "Writes a number of bytes with a unit.",
			Example: "pg_size_pretty(123456789)", Gives: "118 MB",
			Forms: append(function.Each(function.Map1(prettySize), "int4 -> text", "int8 -> text"),
				function.Typed("numeric -> text", prettyNumericSize))},
	}
}

// prettySize takes the smallest unit in which a size is below 10240.
func prettySize(bytes int64) string {
	const limit = 10 << 10
	if bytes > -limit && bytes < limit {
		return strconv.FormatInt(bytes, 10) + " bytes"
	}
	units, halves := []string{"kB", "MB", "GB", "TB", "PB"}, bytes/512
	for len(units) > 1 && max(halves, -halves) >= 2*limit-1 {
		units, halves = units[1:], halves/1024
	}
	return strconv.FormatInt(halves/2+halves%2, 10) + " " + units[0]
}

func prettyNumericSize(f *function.Scalar, _ []function.Arg) error {
	f.New = function.Try1(func(x types.Number) (string, error) {
		bytes, err := x.Int(types.Of(types.Int8))
		return prettySize(bytes), err
	})
	return nil
}
