package pgwire_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/frontend/pgwire"
	"github.com/stagecut/stagecut/test/slt"
)

// asAdministrator runs SQL in a session named boss.
func (s server) asAdministrator(t *testing.T, sql string) {
	t.Helper()
	session, err := s.db.NewSession(engine.SessionOptions{User: "boss"})
	must(t, err)
	defer session.Close()
	_, err = slt.Execute(t.Context(), session, sql)
	must(t, err)
}

func TestLoginBeforeAndAfterRoles(t *testing.T) {
	var log strings.Builder
	var options pgwire.Options
	options.Log = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	open := startWith(t, options, nil)
	var err error
	options.Password, err = pgwire.NewPassword("server-sesame")
	must(t, err)
	closed := startWith(t, options, nil)
	type try struct{ user, password, open, closed string }
	for _, step := range []struct {
		sql   string
		tries []try
	}{
		{"SELECT 1", []try{{"anyone", "x", "ok", "28P01"}, {"anyone", "server-sesame", "ok", "ok"}}},
		{`CREATE USER ann PASSWORD 'own-sésame'; CREATE USER plain; CREATE ROLE idle PASSWORD 'own-sesame';
			CREATE USER late PASSWORD 'own-sesame' VALID UNTIL '2001-01-01'`, []try{
			{"ann", "own-sésame", "ok", "ok"}, {"ann", "server-sesame", "28P01", "28P01"},
			{"plain", "x", "ok", "28P01"}, {"plain", "server-sesame", "ok", "ok"},
			{"idle", "own-sesame", "28000", "28000"}, {"idle", "x", "28P01", "28P01"},
			{"late", "own-sesame", "28P01", "28P01"}, {"pg_read_all_data", "server-sesame", "28000", "28000"},
			{"boss", "x", "ok", "28P01"}, {"boss", "own-sésame", "ok", "28P01"},
			{"anyone", "x", "28000", "28P01"}, {"anyone", "server-sesame", "28000", "ok"},
		}},
		{`ALTER ROLE boss PASSWORD 'boss-sesame'; ALTER ROLE ann PASSWORD 'new-sesame';
			REVOKE CONNECT ON DATABASE stagecut FROM PUBLIC; GRANT CONNECT ON DATABASE stagecut TO ann`, []try{
			{"boss", "server-sesame", "28P01", "28P01"}, {"boss", "boss-sesame", "ok", "ok"},
			{"ann", "own-sésame", "28P01", "28P01"}, {"ann", "new-sesame", "ok", "ok"},
			{"plain", "server-sesame", "42501", "42501"}, {"anyone", "server-sesame", "28000", "28000"},
		}},
	} {
		open.asAdministrator(t, step.sql)
		closed.asAdministrator(t, step.sql)
		for _, c := range step.tries {
			settings := "sslmode=disable user=" + c.user + " password=" + c.password
			if got, want := open.login(t, settings)+" "+closed.login(t, settings), c.open+" "+c.closed; got != want {
				t.Errorf("%s: got %s, want %s", settings, got, want)
			}
		}
	}
	open.stop()
	closed.stop()
	if strings.Contains(log.String(), "same") {
		t.Error(log.String())
	}
}

func TestClientHasThePrivilegesOfItsRole(t *testing.T) {
	s := startServer(t)
	s.asAdministrator(t, "CREATE USER ann; CREATE TABLE t (n int); ALTER ROLE ann SET TimeZone = 'Asia/Tokyo'")
	c := s.connect(t)
	c.expect("Columns 3; [ann Asia/Tokyo off]; SELECT 1; Ready I",
		query("SELECT current_user, current_setting('TimeZone'), current_setting('is_superuser')"))
	c.expect("ERROR 42501; Ready I", query("DROP TABLE t"))
	c.expect("ERROR 42501 at 7; Ready I", &pgproto3.Parse{Query: "TABLE t"}, &pgproto3.Sync{})
}
