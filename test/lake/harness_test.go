package lake

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/s3test"
	"github.com/stagecut/stagecut/test/slt"
)

// TestMain leaves no test a way to AWS: one that starts no server has an endpoint on loopback that refuses it.
func TestMain(m *testing.M) {
	for _, variable := range s3test.Environment("http://127.0.0.1:0") {
		name, value, _ := strings.Cut(variable, "=")
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// client is a session whose failures end the test.
type client struct {
	*engine.Session
	t  *testing.T
	db *engine.Database
}

func open(t *testing.T, config engine.Config) client {
	t.Helper()
	db, err := engine.Open(config)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return client{t: t, db: db}.another()
}

func (c client) another() client {
	c.t.Helper()
	session, err := c.db.NewSession(engine.SessionOptions{})
	must(c.t, err)
	c.t.Cleanup(session.Close)
	return client{session, c.t, c.db}
}

// inBoth runs a test with files in a folder, and again with files in a bucket.
func inBoth(t *testing.T, test func(t *testing.T, c client, p place)) {
	t.Run("local", func(t *testing.T) {
		p := place{t: t, root: t.TempDir()}
		test(t, open(t, engine.Config{FilesDir: p.root, Confined: true}), p)
	})
	t.Run("s3", func(t *testing.T) {
		p := place{t, "s3://lake/files", s3test.Start(t)}
		p.write("README", "")
		test(t, open(t, engine.Config{FilesDir: p.root, Confined: true}), p)
	})
}

// place is a folder, or a prefix on a server.
type place struct {
	t      *testing.T
	root   string
	server *s3test.Server
}

func (p place) write(name, content string) {
	p.t.Helper()
	if p.server != nil {
		must(p.t, p.server.Put("lake/files/"+name, []byte(content)))
		return
	}
	must(p.t, os.MkdirAll(filepath.Dir(filepath.Join(p.root, name)), 0o777))
	must(p.t, os.WriteFile(filepath.Join(p.root, name), []byte(content), 0o666))
}

func (p place) copyIn(name, dir string) {
	p.t.Helper()
	if p.server != nil {
		must(p.t, p.server.PutFolder("lake/files/"+name, dir))
	} else {
		must(p.t, os.CopyFS(filepath.Join(p.root, name), os.DirFS(dir)))
	}
}

// files returns the names of those in a folder, at any depth.
func (p place) files(folder string) (names []string) {
	if p.server != nil {
		for _, key := range p.server.Keys("lake") {
			if name, isInside := strings.CutPrefix(key, "files/"+folder+"/"); isInside {
				names = append(names, name)
			}
		}
		return names
	}
	dir := filepath.Join(p.root, folder)
	_ = filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error { // A missing folder has none.
		if err == nil && !entry.IsDir() {
			names = append(names, path[len(dir)+1:])
		}
		return err
	})
	return names
}

// try returns the rows of some SQL, with | between values and a space between rows.
func (c client) try(sql string) (string, error) {
	outcome, err := slt.Execute(c.t.Context(), c.Session, sql)
	return strings.ReplaceAll(strings.Join(outcome.Rows, " "), "\t", "|"), err
}

func (c client) do(sql string) string {
	c.t.Helper()
	rows, err := c.try(sql)
	if err != nil {
		c.t.Fatalf("%s: %v", sql, err)
	}
	return rows
}

func (c client) expect(sql, want string) {
	c.t.Helper()
	if got := c.do(sql); got != want {
		c.t.Errorf("%s: got %q, want %q", sql, got, want)
	}
}

// refuses expects an error with a code, and with some words in its message.
func (c client) refuses(sql string, want sqlerr.Code, words ...string) {
	c.t.Helper()
	_, err := c.try(sql)
	if err == nil || sqlerr.From(err).Code != want || !strings.Contains(err.Error(), strings.Join(words, " ")) {
		c.t.Errorf("%s: got %v, want %s %s", sql, err, want, words)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// matching returns the texts that have all of some parts.
func matching(texts []string, parts ...string) (found []string) {
	for _, text := range texts {
		has := true
		for _, part := range parts {
			has = has && strings.Contains(text, part)
		}
		if has {
			found = append(found, text)
		}
	}
	return found
}
