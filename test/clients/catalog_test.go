//go:build clients

package clients

import (
	"strings"
	"testing"
)

func TestPsqlDescribes(t *testing.T) {
	t.Parallel()
	expectTranscript(t, "describe.out", serveShop(t).run(psql15, "-X", "-a", "-f", "testdata/describe.psql"))
}

// A newer psql lays its listings out differently, and asks other queries.
func TestNewestPsqlDescribes(t *testing.T) {
	t.Parallel()
	output := serveShop(t).run(newestPsql, "-X", "-f", "testdata/describe.psql")
	if strings.Contains(output, "ERROR") || !strings.Contains(output, "character varying(20)") {
		t.Error(output)
	}
}

func TestPsqlOtherListingsRun(t *testing.T) {
	t.Parallel()
	s := serveShop(t)
	var args []string
	for command := range strings.FieldsSeq(`l+ dS+ dfS+ dTS+ daS dA+ db+ dc dC dd dD ddp dE des det deu dew dF dg+ ` +
		`dl dLS+ dm do dOS dp dP drds dRp dRs ds dx dX dy dconfig`) {
		args = append(args, "-c", `\`+command)
	}
	for _, psql := range []string{psql15, newestPsql} {
		if output := s.run(psql, append(args, "-X", "-o", "/dev/null")...); strings.Contains(output, "ERROR") {
			t.Errorf("%s: %s", psql, output)
		}
	}
}

func TestPsqlCopiesFetchesAndPointsAtErrors(t *testing.T) {
	t.Parallel()
	expectTranscript(t, "session.out", serveShop(t).run(psql15, "-X", "-a", "-f", "testdata/session.psql"))
}

func TestPsqlCompletesAndCancelsInATerminal(t *testing.T) {
	t.Parallel()
	s := serveShop(t)
	for _, psql := range []string{psql15, newestPsql} {
		s.run(python, "testdata/terminal.py", psql)
	}
}

func TestSQLAlchemyAndPandas(t *testing.T) {
	t.Parallel()
	for _, driver := range []string{"psycopg", "psycopg2"} {
		expectTranscript(t, "reflection.out", serveShop(t).run(python, "testdata/reflection.py", driver))
	}
}

func TestPythonDriversLoadTypes(t *testing.T) {
	t.Parallel()
	serveShop(t).run(python, "testdata/type_loading.py")
}

func TestSessionsStopEachOther(t *testing.T) {
	t.Parallel()
	serve(t).run(python, "testdata/signals.py")
}

func TestJDBCMetaData(t *testing.T) {
	t.Parallel()
	expectTranscript(t, "metadata.out", serveShop(t).java("testdata/MetaData.java"))
}
