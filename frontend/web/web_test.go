package web_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/frontend/pgwire"
	"github.com/stagecut/stagecut/frontend/web"
)

const (
	joined = `SELECT /*+ SHUFFLE_HASH(b) */ a % 10, count(*)
		FROM generate_series(1, 300000) a JOIN generate_series(1, 200000) b ON a = b GROUP BY 1 ORDER BY 2, 1`
	markup = `</pre></title></svg><script>document.title='ran'</script><img src=x>`
)

var quotingMarkup = fmt.Sprintf(
	`SELECT "%s", count(*) FROM generate_series(1, 300000) g("%[1]s") WHERE "%[1]s"::text <> $$%s$$ GROUP BY 1`,
	markup[:40], markup)

// site is a database and its pages.
type site struct {
	t  *testing.T
	db *engine.Database
	http.Handler
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, config engine.Config, access web.Access) site {
	config.Threads = 2
	db, err := engine.Open(config)
	must(t, err)
	t.Cleanup(func() { db.Close() })
	return site{t, db, web.Handler(db.History(), access)}
}

func (s site) session(ctx context.Context, sql string, handle func(*engine.Result) error) error {
	session, err := s.db.NewSession(engine.SessionOptions{})
	if err != nil {
		return err
	}
	defer session.Close()
	return session.Run(ctx, sql, handle)
}

// run returns the first value of an EXPLAIN.
func (s site) run(sql string) (plan string, err error) {
	err = s.session(s.t.Context(), sql, func(result *engine.Result) error {
		for {
			batch, err := result.Next()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			if result.Tag() == "EXPLAIN" {
				plan = batch.Columns[0].Text(0)
			}
		}
	})
	return plan, err
}

func (s site) do(sql string) string {
	s.t.Helper()
	plan, err := s.run(sql)
	must(s.t, err)
	return plan
}

func (s site) fails(sql string) {
	s.t.Helper()
	if _, err := s.run(sql); err == nil {
		s.t.Fatal(sql, " did not fail")
	}
}

// connect returns a client that speaks the protocol, for what only that can do.
func (s site) connect() *pgx.Conn {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(s.t, err)
	var serving sync.WaitGroup
	serving.Go(func() {
		pgwire.Serve(s.t.Context(), listener, s.db, pgwire.Options{Log: slog.New(slog.DiscardHandler)})
	})
	s.t.Cleanup(serving.Wait)
	conn, err := pgx.Connect(s.t.Context(), "postgres://stagecut@"+listener.Addr().String()+"?sslmode=disable")
	must(s.t, err)
	s.t.Cleanup(func() { conn.Close(context.WithoutCancel(s.t.Context())) })
	return conn
}

func (s site) latest() *history.Entry {
	_, ended := s.db.History().List()
	return ended[0]
}

func (s site) ask(request *http.Request) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	s.ServeHTTP(response, request)
	return response
}

// shows returns a page, and checks that it holds some texts.
func (s site) shows(path string, texts ...string) string {
	s.t.Helper()
	response := s.ask(httptest.NewRequest(http.MethodGet, "http://localhost"+path, nil))
	page := response.Body.String()
	page, _, _ = strings.Cut(page[max(strings.Index(page, "<body"), 0):], "<footer>")
	for _, text := range texts {
		if !strings.Contains(page, text) || response.Code != http.StatusOK {
			s.t.Fatalf("%s (%d) lacks %q:\n%s", path, response.Code, text, page)
		}
	}
	return page
}

func (s site) latestShows(texts ...string) string {
	s.t.Helper()
	return s.shows(fmt.Sprint("/query/", s.latest().ID), texts...)
}

// eventually waits until something is so.
func eventually(t *testing.T, what string, so func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !so(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain for ", what)
		}
	}
}

func TestListAndMetrics(t *testing.T) {
	s := open(t, engine.Config{}, web.Access{})
	s.shows("/", "Nothing has run yet")
	s.do("SET adaptive = off; " + joined)
	for _, sql := range []string{"SELECT 1 / (g - 5) FROM generate_series(1, 9) g", "SELEC 1"} {
		if _, err := s.run(sql); err == nil {
			t.Fatal(sql, " did not fail")
		}
	}
	s.shows("/", `href="query/2"`, "generate_series", `<td class="rows">10`, "division by zero", "syntax error")
	s.shows("/query/3", "division by zero (SQLSTATE 22012)")
	s.shows("/metrics", `stagecut_queries_total{state="finished"} 2`, `stagecut_queries_total{state="failed"} 2`,
		"stagecut_query_duration_seconds_count 4", "stagecut_memory_reserved_bytes 0", "stagecut_queries_running 0")
}

func TestPagesHaveTheStagesOfExplain(t *testing.T) {
	s := open(t, engine.Config{}, web.Access{})
	for _, query := range []string{
		joined, "SELECT 1",
		"WITH c AS (SELECT g % 7 k, sum(g) s FROM generate_series(1, 300000) g GROUP BY 1) SELECT * FROM c x JOIN c " +
			"y ON x.k = y.k + 1",
		"SELECT g FROM generate_series(1, 300000) g WHERE g > (SELECT max(h) FROM generate_series(1, 9) h) UNION " +
			"SELECT 1 LIMIT 3",
	} {
		for _, options := range []string{"", "ANALYZE, "} {
			want := strings.Count(s.do("EXPLAIN ("+options+"FORMAT JSON) "+query), `"parents"`)
			file := s.do("EXPLAIN (" + options + "FORMAT HTML) " + query)
			if got := strings.Count(file, `id="stage-`); got != want {
				t.Errorf("%s%s: the file has %d stages, want %d", options, query, got, want)
			}
			if strings.Contains(file, "<script") || strings.Contains(file, "../") ||
				strings.Contains(file, "worker 1") != (options != "") {
				t.Errorf("%s%s: the file does not stand alone, or is wrong about having run", options, query)
			}
		}
	}
	s.do(joined)
	s.latestShows("HashJoin", "hash(a)", "JOIN needs equal a together", "worker 1", "Partition 1: ")
}

func TestTroubleIsPointedOut(t *testing.T) {
	if testing.Short() {
		t.Skip("it sorts until it spills")
	}
	s := open(t, engine.Config{}, web.Access{})
	s.do(joined)
	// On a busy machine any task may be slow.
	if page := s.latestShows(); strings.Count(page, `class="badge"`) > strings.Count(page, `class="badge">slow`) {
		t.Error("a sound query has a finding")
	}
	s.do("SELECT count(*) OVER (PARTITION BY greatest(g, 390000)) FROM generate_series(1, 400000) g")
	s.latestShows(`class="badge">skew`, `class="hot"`)

	s = open(t, engine.Config{MemoryLimit: 8 << 20}, web.Access{})
	s.do("SELECT g FROM generate_series(1, 1500000) g ORDER BY -g")
	s.latestShows(`class="badge">spilled`, `class="trouble"`)

	s = open(t, engine.Config{Testing: engine.Testing{Faults: func(stage *fragment.Stage, partition,
		attempt int) fragment.Fault {
		return fragment.Fault{Fail: stage.ID == 0 && partition == 0 && attempt == 0}
	}}}, web.Access{})
	s.do(joined)
	s.latestShows(`class="badge">retried`, ", failed and ran again")
}

func TestBlockedTasksTakeNoTime(t *testing.T) {
	s := open(t, engine.Config{}, web.Access{})
	must(t, s.session(t.Context(), "SELECT g FROM generate_series(1, 1000000000000) g",
		func(result *engine.Result) error {
			_, err := result.Next()
			var before time.Duration
			eventually(t, "the clocks to stop while nobody reads", func() bool {
				running, _ := s.db.History().List()
				stood := running[0].Totals.TaskTime == before && len(running[0].Stages[0].Running) > 0
				before = running[0].Totals.TaskTime
				return stood
			})
			s.shows("/query/1", "<body data-live ", `class="stage c0 running"`)
			return err
		}))
	if state := s.latest().State; state != history.Closed {
		t.Errorf("the query is %s", state)
	}
}

func TestSQLStaysText(t *testing.T) {
	s := open(t, engine.Config{}, web.Access{})
	file := s.do("EXPLAIN (ANALYZE, FORMAT HTML) " + quotingMarkup)
	if _, err := s.run("SELECT $$" + markup + "$$::int"); err == nil {
		t.Fatal("the cast did not fail")
	}
	const escaped = "&lt;script&gt;"
	if _, err := s.connect().Exec(t.Context(), "SELECT $1::text, 1 + '"+markup+"'", markup); err == nil {
		t.Fatal("the sum did not fail")
	}
	_, err := s.connect().Exec(t.Context(), "SELECT $1::text", markup)
	must(t, err)
	for _, page := range []string{
		file, s.shows("/"), s.shows("/query/1"), s.shows("/query/2"), s.shows("/query/3"), s.latestShows(),
		s.shows("/compare?a=1&b=2"), s.shows("/?q=none" + url.QueryEscape(`">`+markup)),
		s.shows("/?hold=1&sort=" + url.QueryEscape(`">`+markup)),
	} {
		if !strings.Contains(page, escaped) || strings.Contains(page, "<script>document") ||
			strings.Contains(page, "<img") {
			t.Errorf("markup was lost or let in:\n%s", page)
		}
	}
}

func TestAccess(t *testing.T) {
	s := open(t, engine.Config{}, web.Access{Password: "sesame", Hosts: []string{"Reports.test:4040", ":4040"}})
	for _, test := range []struct {
		method, host, path, password string
		want                         int
	}{
		{"GET", "localhost:4040", "/", "sesame", http.StatusOK},
		{"HEAD", "127.0.0.1", "/", "sesame", http.StatusOK},
		{"GET", "[::1]:80", "/metrics", "sesame", http.StatusOK},
		{"GET", "reports.test.", "/", "sesame", http.StatusOK},
		{"GET", "localhost", "/", "", http.StatusUnauthorized},
		{"GET", "localhost", "/metrics", "sesam", http.StatusUnauthorized},
		{"GET", "other.test", "/", "sesame", http.StatusForbidden},
		{"GET", "localhost.other.test", "/metrics", "sesame", http.StatusForbidden},
		{"GET", "127.0.0.1.other.test", "/", "sesame", http.StatusForbidden},
		{"GET", "", "/", "sesame", http.StatusForbidden},
		{"POST", "localhost", "/", "sesame", http.StatusMethodNotAllowed},
		{"DELETE", "localhost", "/query/1", "sesame", http.StatusMethodNotAllowed},
		{"GET", "localhost", "/query/7", "sesame", http.StatusNotFound},
		{"GET", "localhost", "/query/x", "sesame", http.StatusNotFound},
	} {
		request := httptest.NewRequest(test.method, test.path, nil)
		if request.Host = test.host; test.password != "" {
			request.SetBasicAuth("anyone", test.password)
		}
		response := s.ask(request)
		if response.Code != test.want ||
			!strings.HasPrefix(response.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%+v: got %d, %v", test, response.Code, response.Header())
		}
	}
}

// Under the race detector, this shows that looking at a job is safe while it is planned again.
func TestPagesCanBeReadWhileQueriesRun(t *testing.T) {
	s := open(t, engine.Config{}, web.Access{})
	ended := make(chan error, 1)
	go func() {
		_, err := s.run(joined + "; EXPLAIN ANALYZE " + joined + "; CREATE TABLE t (k, n) AS " + joined)
		ended <- err
	}()
	for len(ended) == 0 {
		running, _ := s.db.History().List()
		for _, entry := range running {
			s.shows(fmt.Sprint("/query/", entry.ID), "generate_series")
		}
		time.Sleep(time.Millisecond)
	}
	must(t, <-ended)
	s.shows("/query/3", "CREATE", `class="state finished"`, `id="stage-3"`)
}

func TestRoleSeesOnlyItsOwnQueries(t *testing.T) {
	s := open(t, engine.Config{}, web.Access{})
	s.Handler = web.Handler(s.db.History(), web.Access{Password: "server", Roles: s.db})
	s.do(`CREATE ROLE ann LOGIN PASSWORD 'of-ann'; CREATE ROLE bob LOGIN PASSWORD 'of-bob';
		CREATE ROLE watcher LOGIN PASSWORD 'of-watcher' IN ROLE pg_read_all_stats; CREATE ROLE idle PASSWORD 'of-idle'`)
	session, err := s.db.NewSession(engine.SessionOptions{User: "ann", Role: s.db.Login("ann", true).Role})
	must(t, err)
	defer session.Close()
	must(t, session.Run(t.Context(), "SELECT 'query of ann'", func(*engine.Result) error { return nil }))
	id := fmt.Sprint(s.latest().ID)
	for _, c := range []struct {
		user, password string
		list, page     int
	}{
		{"ann", "of-ann", 200, 200}, {"bob", "of-bob", 200, 404}, {"watcher", "of-watcher", 200, 200},
		{"stagecut", "server", 200, 200}, {"ann", "server", 401, 401}, {"ann", "of-bob", 401, 401},
		{"idle", "of-idle", 401, 401}, {"nobody", "", 401, 401},
	} {
		for path, want := range map[string]int{
			"/": c.list, "/?q=ann": c.list, "/?hold=" + id: c.list, "/query/" + id: c.page,
			"/compare?a=" + id + "&b=" + id: c.page,
		} {
			request := httptest.NewRequest(http.MethodGet, "http://localhost"+path, nil)
			request.SetBasicAuth(c.user, c.password)
			response := s.ask(request)
			page := response.Body.String()
			if response.Code != want || strings.Contains(page, "query of ann") != (c.page == 200) ||
				strings.Contains(page, "of-ann") {
				t.Errorf("%s as %s: got %d, want %d:\n%s", path, c.user, response.Code, want, page)
			}
		}
	}
}

func TestRoleIsOfferedOnlyItsOwnRuns(t *testing.T) {
	s := open(t, engine.Config{}, web.Access{})
	s.Handler = web.Handler(s.db.History(), web.Access{Roles: s.db})
	s.do("CREATE ROLE ann LOGIN PASSWORD 'ann'; CREATE ROLE bob LOGIN PASSWORD 'bob'")
	var ids []int64
	for _, user := range []string{"ann", "bob", "ann"} {
		session, err := s.db.NewSession(engine.SessionOptions{User: user, Role: s.db.Login(user, true).Role})
		must(t, err)
		must(t, session.Run(t.Context(), "CREATE TEMP TABLE t AS "+joined, func(*engine.Result) error { return nil }))
		session.Close()
		ids = append(ids, s.latest().ID)
	}
	asAnn := func(path string) *httptest.ResponseRecorder {
		request := httptest.NewRequest(http.MethodGet, "http://localhost"+path, nil)
		request.SetBasicAuth("ann", "ann")
		return s.ask(request)
	}
	page := asAnn(fmt.Sprint("/query/", ids[2])).Body.String()
	if !strings.Contains(page, fmt.Sprintf(`id="run-%d"`, ids[0])) || strings.Count(page, `id="run-`) != 1 {
		t.Errorf("the other runs are not Ann's one:\n%s", page)
	}
	for _, pair := range []string{"/compare?a=%d&b=%d", "/compare?b=%d&a=%d"} {
		if code := asAnn(fmt.Sprintf(pair, ids[0], ids[1])).Code; code != http.StatusNotFound {
			t.Errorf("%s with Bob's query gives %d", pair, code)
		}
	}
	if list := asAnn("/").Body.String(); !strings.Contains(list, ">2 statements<") {
		t.Errorf("the list does not count Ann's two:\n%s", list)
	}
}
