package web_test

import (
	"fmt"
	"html"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/frontend/web"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func TestFailureIsPlaced(t *testing.T) {
	s := open(t, engine.Config{}, web.Access{})
	s.fails("SELECT 1; SELECT 'é',\n  'ü', lengthh('a') + 1; SELECT 2")
	s.latestShows("Line 2, column 8", "<mark>lengthh</mark>", "<b>Hint</b> ")
	s.fails("SELECT 1 +")
	s.latestShows("Line 1, column 11")
	// What is left out of the text would shift the mark.
	s.fails("SELECT 's3://key:a-long-secret@bucket', nothing")
	if page := s.latestShows("does not exist"); strings.Contains(page, "<mark>") {
		t.Error("the mark is in the wrong place")
	}
	for sql, where := range map[string]string{
		"SELECT sum(1 / (g - 299999)) FROM generate_series(1, 300000) g": "stage 0</a>, task 7",
		"SELECT 1 / (g - 299999) FROM generate_series(1, 300000) g":      "stage 0</a>, task 7",
		"SELECT 1 / (max(g) - 300000) FROM generate_series(1, 300000) g": "stage 1</a>, task 0",
	} {
		s.fails(sql)
		page := s.latestShows(where, `<td class="error">failed`)
		if got := matches(`id="stage-(\d)" class="stage c\d failed`, page); got != where[6:7] ||
			!strings.Contains(page, ` failed" tabindex=`) {
			t.Errorf("%s marks the stages %q, or no task", sql, got)
		}
	}
	// An error beyond the rows that were wanted is none.
	s.do("SELECT 1 / (g - 37501) FROM generate_series(1, 300000) g LIMIT 3")
	if page := s.latestShows(); strings.Contains(page, `failed" tabindex`) || strings.Contains(page, "c0 failed") {
		t.Error("a query that finished has a failure")
	}
}

func TestWhatTheClientSawFailHasFailed(t *testing.T) {
	s := open(t, engine.Config{}, web.Access{})
	conn, failed := s.connect(), 0
	expect := func(err error, texts ...string) {
		t.Helper()
		if err == nil {
			t.Fatal("it did not fail")
		}
		failed++
		s.latestShows(append(texts, `class="state failed"`)...)
		s.shows("/metrics", fmt.Sprintf("stagecut_queries_total{state=\"failed\"} %d\n", failed))
	}
	expect(conn.PgConn().ExecParams(t.Context(), "SELECT $1 + $2", [][]byte{[]byte("1"), []byte("one")},
		[]uint32{pgtype.Int4OID, pgtype.Int4OID}, nil, nil).Read().Err, "invalid input syntax", "In parameter $2",
		`$1 = <span class="literal">1<`)

	s.do("CREATE TABLE t (k int UNIQUE DEFERRABLE INITIALLY DEFERRED)")
	_, err := conn.Exec(t.Context(), "INSERT INTO t VALUES (1); INSERT INTO t VALUES (1)")
	expect(err, "COMMIT", "duplicate key")
	var pipeline pgx.Batch
	pipeline.Queue("INSERT INTO t VALUES ($1)", 1)
	pipeline.Queue("INSERT INTO t VALUES ($1)", 1)
	expect(conn.SendBatch(t.Context(), &pipeline).Close(), "COMMIT", "duplicate key")

	_, err = conn.Exec(t.Context(), "SET client_encoding = latin1; SELECT chr(20013) FROM generate_series(1, 9)")
	expect(err, "LATIN1")

	_, err = conn.Exec(t.Context(), "BEGIN; SELECT nothing")
	expect(err)
	_, err = conn.Exec(t.Context(), "COMMIT")
	must(t, err)
	s.latestShows(`class="state rolled_back">rolled back`, "nothing was committed")
	s.shows("/metrics", `stagecut_queries_total{state="rolled_back"} 1`)
	s.do("BEGIN; ROLLBACK")
	s.latestShows(`class="state finished"`)
}

// gate returns a database in which no task starts without a ticket, until all are freed.
func gate(t *testing.T) (s site, tickets chan<- struct{}, freeAll func()) {
	gate := make(chan struct{})
	s = open(t, engine.Config{Testing: engine.Testing{Faults: func(*fragment.Stage, int, int) fragment.Fault {
		<-gate
		return fragment.Fault{}
	}}}, web.Access{})
	freeAll = sync.OnceFunc(func() { close(gate) })
	t.Cleanup(freeAll)
	return s, gate, freeAll
}

// start runs a statement meanwhile. Wait returns its error.
func (s site) start(sql string) (wait func() error) {
	ended := make(chan error, 1)
	go func() {
		_, err := s.run(sql)
		ended <- err
	}()
	return func() error { return <-ended }
}

// running waits until the latest statement that runs is as wanted.
func (s site) running(what string, so func(history.Progress) bool) (entry *history.Entry) {
	s.t.Helper()
	eventually(s.t, what, func() bool {
		running, _ := s.db.History().List()
		if len(running) > 0 {
			entry = running[0]
		}
		return entry != nil && so(entry.Progress())
	})
	return entry
}

func TestProgressCountsRows(t *testing.T) {
	s, tickets, freeAll := gate(t)
	wait := s.start("SELECT count(*) FROM generate_series(1, 800000) g WHERE g % 3 = 0")
	for range 2 {
		tickets <- struct{}{}
	}
	entry := s.running("two of eight tasks", func(p history.Progress) bool { return p.TasksDone == 2 })
	page := s.shows("/query/1", "<b>24%</b> 200,000 of about 800,008 rows read", `value="0.249"`,
		fmt.Sprintf("SELECT pg_cancel_backend(%d);", entry.PID))
	if strings.Contains(page, `class="shares"`) {
		t.Error("a running query has a full bar")
	}
	s.shows("/", "24%")
	freeAll()
	must(t, wait())
	s.shows("/query/1", "Critical path", "Task time")
}

func TestThePidCancels(t *testing.T) {
	s := open(t, engine.Config{}, web.Access{})
	wait := s.start("SELECT sum(g) FROM generate_series(1, 1000000000000) g")
	s.running("rows within a task", func(p history.Progress) bool { return p.RowsDone > 0 && p.TasksDone == 0 })
	s.do(matches(`id="cancel-sql">([^<]*)`, s.shows("/query/1", "of about 1000.00 billion rows")))
	if wait() == nil {
		t.Fatal("it was not cancelled")
	}
	if page := s.shows("/query/1", `class="state cancelled"`, ">stopped"); strings.Contains(page, "c0 failed") {
		t.Error("a stage that was stopped has failed")
	}
}

func TestFiguresAgree(t *testing.T) {
	s := open(t, engine.Config{}, web.Access{})
	s.do("SELECT count(*) OVER (PARTITION BY greatest(g, 390000)) FROM generate_series(1, 400000) g")
	page := s.latestShows("small partitions into")
	partition := matches(`partition (\d+) has`, page)
	task := matches(`that it wrote, read by task (\d+) of stage 1`, page)
	s.latestShows(fmt.Sprintf("<title>Stage 1, task %s (partition %s of stage 0): ", task, partition),
		"<title>Partition "+partition+": "+matches(`has ([^<]*?) of the`, page))
	if read := matches(`Stage 1, task `+task+` [^<]* read ([\d,]+) rows`, page); !strings.HasPrefix(read, "39") {
		t.Errorf("task %s read %s rows", task, read)
	}

	for limit, want := range map[string]string{"LIMIT 3": "3", "LIMIT 3 OFFSET 4": "3", "OFFSET 299990": "10"} {
		query := "SELECT g FROM generate_series(1, 300000) g " + limit
		file := s.do("EXPLAIN (ANALYZE, FORMAT HTML) " + query)
		s.do(query)
		for _, page := range []string{file, s.latestShows("<dt>Rows<dd>" + want + "<")} {
			if got := matches(`y="18">([\d,]+) rows<`, page); got != want {
				t.Errorf("%s: the result has %s rows", limit, got)
			}
		}
	}
	s.do("EXPLAIN ANALYZE " + joined)
	if strings.Contains(s.latestShows(), "<dt>Rows") {
		t.Error("the lines of a plan pass for rows")
	}
}

func TestSlowTaskOnEvenInputIsFlagged(t *testing.T) {
	s := open(t, engine.Config{Testing: engine.Testing{Faults: func(stage *fragment.Stage, task, _ int) fragment.Fault {
		if stage.ID == 0 && task == 5 {
			time.Sleep(400 * time.Millisecond)
		}
		return fragment.Fault{}
	}}}, web.Access{})
	s.do("SELECT count(*) FROM generate_series(1, 160000) g")
	s.latestShows(`class="badge">slow task`, "task 5 computed for", "no more than twice their rows", `class="c0 slow"`)
}

func TestWriteShowsItsPlans(t *testing.T) {
	s := open(t, engine.Config{}, web.Access{})
	s.do(`CREATE TABLE parent (k int PRIMARY KEY); CREATE TABLE child (k int REFERENCES parent ON DELETE CASCADE);
		INSERT INTO parent SELECT generate_series(1, 100); INSERT INTO child SELECT generate_series(1, 100)`)
	s.do("WITH gone AS (DELETE FROM parent WHERE k > 90 RETURNING k) INSERT INTO parent SELECT k + 100 FROM gone")
	page := s.latestShows("Committing: ", "<tspan>insert into parent</tspan>", "<tspan>delete from child</tspan>")
	const want = "First delete from parent The statement itself Then follow child_k_fkey Then check parent_pkey"
	if got := matches(`<h3>([^<]*)`, page); !strings.HasPrefix(got, want) {
		t.Errorf("the plans are %s", got)
	}
	if got := matches(`id="stage-(\w+)"`, page); !strings.HasPrefix(got, "A0 0 B0 ") {
		t.Errorf("the stages are %s", got)
	}
	s.fails("INSERT INTO parent VALUES (1)")
	s.latestShows("Key (k)=(1) already exists", "Then check parent_pkey", `Its last plan was that of <a href="#stage-A`)
}

const halving = `WITH RECURSIVE tree(n) AS (SELECT 1 UNION ALL
	SELECT g FROM tree JOIN generate_series(2, 63) g ON g / 2 = n) SELECT count(*) FROM tree`

func TestRecursionShowsItsRounds(t *testing.T) {
	s := open(t, engine.Config{}, web.Access{})
	file := s.do("EXPLAIN (ANALYZE, FORMAT HTML) " + halving)
	s.do(halving)
	for _, page := range []string{file, s.latestShows("Rounds of tree", "7 rounds", "gave 63 rows", "HashJoin")} {
		if got := matches(`<title>Round \d: (\d+) row`, page); got != "1 2 4 8 16 32 0 1 2 4 8 16 32 0" {
			t.Errorf("the rounds gave %s rows", got)
		}
	}
	s.latestShows("<title>Stage 0. Round 6: 32 rows", "Round 1, the part before UNION", "the longest of the later")
	if tasks := s.latest().Totals.Tasks; tasks < 1+7 {
		t.Errorf("the metrics count %d tasks", tasks)
	}

	const counting = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT %s FROM r WHERE n < 1000) SELECT max(n) FROM r"
	s.do(fmt.Sprintf(counting, "n + 1"))
	page := s.latestShows("1,001 rounds", "gave 1,000 rows", "<title>Rounds 1–8: 8 rows", "<title>Round 1001: 0 rows")
	if bars := strings.Count(page, "<title>Round"); bars != 2*126 {
		t.Errorf("there are %d bars", bars)
	}
	s.fails(fmt.Sprintf(counting, "n + 1 + 0 / (n - 500)"))
	s.latestShows("Round 501, which failed")

	// The rounds of one recursion within another are work of the outer one's.
	s.do(`WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + m FROM r,
		(WITH RECURSIVE i(m) AS (SELECT 1 UNION ALL SELECT m + 1 FROM i WHERE m < 20) SELECT min(m) m FROM i) x
		WHERE n < 3) SELECT max(n) FROM r`)
	if s.latestShows("4 rounds", "gave 3 rows"); s.latest().Totals.Tasks < 2*20 {
		t.Errorf("the metrics count %d tasks", s.latest().Totals.Tasks)
	}

	wait := s.start("WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r")
	entry := s.running("many rounds", func(p history.Progress) bool { return p.Round > 200 })
	s.shows(fmt.Sprint("/query/", entry.ID), "In round ", "Rounds of r")
	if s.db.Activity().Cancel(entry.PID); wait() == nil {
		t.Error("it was not cancelled")
	}
}

func TestTwoRunsSideBySide(t *testing.T) {
	s := open(t, engine.Config{}, web.Access{})
	s.do(joined)
	s.do("SELECT count(*) FROM generate_series(1, 300000)")
	s.do("explain analyze " + strings.NewReplacer("/*+ SHUFFLE_HASH(b) */", "", "200000", "1000").Replace(joined))
	if got := matches(`href="../compare\?([^"]*)`, s.latestShows()); html.UnescapeString(got) != "a=1&b=3" {
		t.Errorf("the other runs are %s", got)
	}
	page := s.shows("/compare?a=1&b=3", "Query 1", "Query 3", ">gone", ">new", `id="a-stage-0"`, `id="b-stage-0"`)
	last := fmt.Sprintf(`href="#a-stage-%d"[^>]*>\d</a><td><a [^>]*href="#b-stage-(\d)"`,
		len(s.db.History().Find(1).Stages)-1)
	if got := matches(last, page); got != fmt.Sprint(len(s.latest().Stages)-1) {
		t.Errorf("the last stage of the one is paired with %q of the other", got)
	}
}

var someAdvice = []history.Advice{
	{Stage: 1, Why: "both sides move to meet on <k>", SQL: `ALTER TABLE "<t>" SET (bucket_by = 'k');`,
		SavesBytes: 3 << 20},
	{Stage: 0, Why: "one key has 90% of the rows"},
	{Stage: 99, Why: "this concerns no stage", SQL: "ANALYZE t;"},
}

// advised records a copy of the latest query, with advice. It ends when end is called.
func (s site) advised(advice func() []history.Advice) (path string, end func()) {
	ran := s.latest()
	record := s.db.History().Begin(ran.Origin)
	record.Advice = advice
	record.Watch(func() []history.Stage { return slices.Clone(ran.Stages) })()
	return fmt.Sprint("/query/", record.Entry().ID), func() { record.End(ran.Rows, nil) }
}

func TestAdviceIsOnItsStage(t *testing.T) {
	s, asked := open(t, engine.Config{}, web.Access{}), 0
	s.do(joined)
	path, end := s.advised(func() []history.Advice { asked++; return someAdvice })
	s.shows(path)
	end()
	for _, other := range []string{"/", "/compare?a=1&b=2", "/query/1"} {
		s.shows(other)
	}
	if asked != 0 {
		t.Fatal("advice was sought before the ended query's own page was")
	}
	page := s.shows(path, "saves 3.0 MB", "meet on &lt;k&gt;", "this concerns no stage", `data-copy="advice-0-sql"`)
	for stage, want := range []string{"1", "0 0", ""} {
		box := strings.Split(page, `<g id="stage-`)[stage+1]
		if got := matches(`href="#advice-(\d)"`, box); got != want {
			t.Errorf("stage %d links to the advice %q", stage, got)
		}
	}
	if s.shows(path); asked != 1 {
		t.Errorf("advice was sought %d times", asked)
	}
	path, end = s.advised(func() []history.Advice { panic(sqlerr.New(sqlerr.UndefinedTable, "it was dropped")) })
	end()
	s.shows(path, "Stage 0")
}
