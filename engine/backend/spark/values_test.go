package spark_test

import (
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/engine/backend/spark"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func TestValuesThatSparkLacksAreRefusedByName(t *testing.T) {
	mocked := spark.Config{Address: newMock(t, false, noRows).address()}
	for _, dir := range []string{"", t.TempDir()} {
		session := connect(t, open(t, engine.Config{DBDir: dir, Spark: mocked}), "local")
		execute(t, session, `CREATE TABLE t (s text, tm time, ip inet, net cidr, at timetz);
			INSERT INTO t VALUES ('::1', '12:00', '::1', '10/8', '12:00+01'); SET engine = 'spark'`)
		for query, construct := range map[string]string{
			"SELECT ip FROM t": "inet", "SELECT count(DISTINCT net) FROM t": "cidr",
			"SELECT s FROM t ORDER BY at": "time with time zone", "SELECT s::inet::text FROM t": "inet",
			"SELECT tm::timetz::time FROM t": "time with time zone", "SELECT '::1'::inet FROM t": "inet",
			`SELECT s ~ '(.)\1' FROM t`: "~", "SELECT '[0:0]={1}'::int[] FROM t": "array",
		} {
			mustFail(t, session, query, sqlerr.FeatureNotSupported, construct)
		}
		execute(t, session, "SET DateStyle = German")
		mustFail(t, session, "SELECT s FROM t", sqlerr.FeatureNotSupported, "DateStyle")
	}
}
