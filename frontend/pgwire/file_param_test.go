package pgwire_test

import (
	"testing"

	"github.com/jackc/pgproto3/v2"
)

func TestParametersChooseFiles(t *testing.T) {
	const one, two = "one.parquet", "two.parquet"
	columns := &pgproto3.Describe{ObjectType: 'P'}
	startServer(t).connect(t).follow([]step{
		simple("COPY (SELECT 1 AS n) TO '"+one+"'; COPY (SELECT 2 AS n, 3 AS m) TO '"+two+"'",
			"COPY 1; COPY 1; Ready I"),
		{messages{parse("s", "SELECT * FROM read_parquet($1) WHERE n > $2"), bind("", "s", one, "0"), columns, execute},
			bound + "Columns 1; [1]; SELECT 1; Ready I"},
		{messages{bind("", "s", two, "1"), columns, execute}, "BindComplete; Columns 2; [2 3]; SELECT 1; Ready I"},
		{messages{bind("", "s", "missing", "1")}, "ERROR 58P01 at 15; Ready I"},
		{messages{bind("", "s", "../"+one, "1")}, "ERROR 42501 at 15; Ready I"},
		{messages{describe("s")}, "Params [705 705]; ERROR 0A000 at 28; Ready I"},
		simple("EXECUTE s('"+two+"', 1)", "Columns 2; [2 3]; SELECT 1; Ready I"),
		{messages{parse("", "CREATE TABLE t AS SELECT * FROM read_parquet($1 || '/*.parquet')"), describe(""),
			bind("", "", "."), execute},
			"ParseComplete; Params [705]; NoData; BindComplete; SELECT 2; Ready I"},
	})
}
