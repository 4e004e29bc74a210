package formats

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/slt"
)

// client is a session over a folder of files, whose failures end the test.
type client struct {
	*engine.Session
	t   *testing.T
	db  *engine.Database
	dir string
}

// open also checks that all memory is given back in the end.
func open(t *testing.T, config engine.Config) client {
	t.Helper()
	config.FilesDir = t.TempDir()
	db, err := engine.Open(config)
	must(t, err)
	t.Cleanup(func() {
		must(t, db.Close())
		if used := db.Scheduler().Memory().Used(); used != 0 {
			t.Errorf("%d bytes are still reserved", used)
		}
	})
	return client{t: t, db: db, dir: config.FilesDir}.another(engine.SessionOptions{})
}

func (c client) another(options engine.SessionOptions) client {
	session, err := c.db.NewSession(options)
	must(c.t, err)
	c.t.Cleanup(session.Close)
	c.Session = session
	return c
}

func (c client) write(name, content string) {
	c.t.Helper()
	path := filepath.Join(c.dir, name)
	must(c.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(c.t, os.WriteFile(path, []byte(content), 0o600))
}

// do returns the rows of some SQL, with | between values and a line for each.
func (c client) do(sql string) string {
	c.t.Helper()
	outcome, err := slt.Execute(c.t.Context(), c.Session, sql)
	if err != nil {
		c.t.Fatalf("%s: %v", sql, err)
	}
	return strings.ReplaceAll(strings.Join(outcome.Rows, "\n"), "\t", "|")
}

func (c client) expect(sql string, rows ...string) {
	c.t.Helper()
	got, want := c.do(sql), strings.Join(rows, "\n")
	if got == want {
		return
	}
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	same = max(same-100, 0)
	c.t.Errorf("%s:\ngot  %.400q\nwant %.400q", sql, got[same:], want[same:])
}

// refuses also looks for words in the message and the hint.
func (c client) refuses(sql string, code sqlerr.Code, words string) {
	c.t.Helper()
	_, err := slt.Execute(c.t.Context(), c.Session, sql)
	if err == nil || sqlerr.From(err).Code != code || !strings.Contains(err.Error()+sqlerr.From(err).Hint, words) {
		c.t.Errorf("%s: got %v, want %s with %q", sql, err, code, words)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
