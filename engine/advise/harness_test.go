package advise_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/slt"
)

// A client is a session of a database that the test owns.
type client struct {
	t       *testing.T
	db      *engine.Database
	session *engine.Session
}

func open(t *testing.T, config engine.Config) client {
	t.Helper()
	config.Threads = 2
	db, err := engine.Open(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return client{t: t, db: db}.connect()
}

func (c client) connect() client {
	c.t.Helper()
	var err error
	if c.session, err = c.db.NewSession(engine.SessionOptions{}); err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(c.session.Close)
	return c
}

// inMemoryAndOnDisk runs a test over both kinds of created table.
func inMemoryAndOnDisk(t *testing.T, test func(*testing.T, client)) {
	t.Run("memory", func(t *testing.T) { test(t, open(t, engine.Config{})) })
	t.Run("disk", func(t *testing.T) { test(t, open(t, engine.Config{DBDir: t.TempDir()})) })
}

// run returns the rows of the last statement, sorted.
func (c client) run(sql string) []string {
	c.t.Helper()
	outcome, err := slt.Execute(c.t.Context(), c.session, sql)
	if err != nil {
		c.t.Fatalf("%s: %v", sql, err)
	}
	slices.Sort(outcome.Rows)
	return outcome.Rows
}

func (c client) fails(sql string, code sqlerr.Code) {
	c.t.Helper()
	if _, err := slt.Execute(c.t.Context(), c.session, sql); err == nil || sqlerr.From(err).Code != code {
		c.t.Errorf("%s: got %v, want %s", sql, err, code)
	}
}

// explained is what EXPLAIN's JSON says.
type explained struct {
	Stages []struct {
		Exchange *struct{ Kind string }
		Written  int64 `json:"shuffle_write_bytes"`
		Spilled  int64 `json:"spill_bytes"`
		Plan     operator
	}
	Advice []history.Advice
}

type operator struct {
	Skipped int64 `json:"skipped_rows"`
	Inputs  []operator
}

func (o operator) skipped() int64 {
	for _, input := range o.Inputs {
		o.Skipped += input.skipped()
	}
	return o.Skipped
}

func (c client) explain(options, query string) (e explained) {
	c.t.Helper()
	if err := json.Unmarshal([]byte(c.run("EXPLAIN (FORMAT JSON, " + options + ") " + query)[0]), &e); err != nil {
		c.t.Fatal(err)
	}
	return e
}

func (e explained) shuffled() (bytes int64) {
	for _, s := range e.Stages {
		bytes += s.Written
	}
	return bytes
}

func (e explained) spilled() (bytes int64) {
	for _, s := range e.Stages {
		bytes += s.Spilled
	}
	return bytes
}

// scanned returns a cost that falls by so many bytes with each row that is skipped.
func scanned(rowBytes int64) func(explained) int64 {
	return func(e explained) (bytes int64) {
		for _, s := range e.Stages {
			bytes -= rowBytes * s.Plan.skipped()
		}
		return bytes
	}
}

// A promise is a piece of advice that a query must get.
type promise struct {
	query string
	// why matches its reason, and cost measures what it saves.
	why  string
	cost func(explained) int64
	// fewerCuts is how many Exchanges go. needsRun says that only ANALYZE can find it.
	fewerCuts int
	needsRun  bool
}

func (c client) find(e explained, why string) history.Advice {
	c.t.Helper()
	at := slices.IndexFunc(e.Advice, func(a history.Advice) bool { return regexp.MustCompile(why).MatchString(a.Why) })
	if at < 0 {
		c.t.Fatalf("no advice matches %q: %+v", why, e.Advice)
	}
	return e.Advice[at]
}

// keeps carries advice out, and checks the rows, the cuts, the saving and that it is not given again.
func (c client) keeps(p promise) {
	c.t.Helper()
	rows, before := c.run(p.query), c.explain("ADVISE, ANALYZE", p.query)
	given := []history.Advice{c.find(before, p.why)}
	if !p.needsRun {
		given = append(given, c.find(c.explain("ADVISE", p.query), p.why))
	}
	if p.fewerCuts > 0 && before.Stages[given[0].Stage].Exchange == nil {
		c.t.Errorf("stage %d has no Exchange", given[0].Stage)
	}
	c.run(given[0].SQL)
	if again := c.run(p.query); !slices.Equal(again, rows) {
		c.t.Errorf("after %s the rows are\n%.300v, and not\n%.300v", given[0].SQL, again, rows)
	}
	after := c.explain("ADVISE, ANALYZE", p.query)
	if gone := len(before.Stages) - len(after.Stages); gone != p.fewerCuts {
		c.t.Errorf("%s removes %d cuts, want %d", given[0].SQL, gone, p.fewerCuts)
	}
	saved := p.cost(before) - p.cost(after)
	for _, advice := range given {
		if advice.SavesBytes > 2*saved || saved > 2*advice.SavesBytes {
			c.t.Errorf("%+v saves %d bytes", advice, saved)
		}
	}
	for _, advice := range append(after.Advice, c.explain("ADVISE", p.query).Advice...) {
		if advice.SQL == given[0].SQL || regexp.MustCompile(p.why).MatchString(advice.Why) {
			c.t.Errorf("given again: %+v", advice)
		}
	}
}
