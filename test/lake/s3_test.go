package lake

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/s3test"
	"github.com/stagecut/stagecut/test/slt"
)

const numbers = "(SELECT i, i % 7 AS k, md5(i::text) AS s FROM generate_series(1, 30000) i)"

const summary = "SELECT count(*), sum(i), sum(k), min(s), count(DISTINCT s) FROM "

func TestEveryFormatOnS3(t *testing.T) {
	for _, share := range []float64{0, 0.05, 0.3} {
		server := s3test.Start(t)
		server.Use(s3test.Failing(share, 1))
		c := open(t, engine.Config{})
		want := c.do(summary + numbers + " t")
		for name, options := range map[string]string{
			"a.parquet": "", "a.csv": "(HEADER)", "a.csv.gz": "(HEADER)", "a.json": "", "a.arrow": "",
			"by key": "(PARTITION_BY k)", "texts": "(FORMAT csv, HEADER, PARTITION_BY k)",
			"delta": "(FORMAT delta, PARTITION_BY k)",
		} {
			c.do(fmt.Sprintf("COPY %s TO 's3://b/in/%s' %s", numbers, name, options))
			c.expect(summary+"'s3://b/in/"+name+"'", want)
		}
		c.expect(summary+"'s3://b/in/by*/k=*/*.parquet'", want)
		c.do("CREATE TABLE t (i int, k int, s text); COPY t FROM 's3://b/in/a.csv' (HEADER)")
		c.expect(summary+"t", want)
		c.expect(summary+"'"+server.URL+"/b/in/a.parquet'", want)
		c.expect(summary+"'"+server.URL+"/b/in/a.csv.gz?signature=1'", want)
		c.refuses("SELECT * FROM 's3://b/in/none.parquet'", sqlerr.UndefinedFile)
		open(t, engine.Config{FilesDir: "s3://b/in"}).expect(summary+"delta", want)
	}
}

func TestReplacedObjectFailsTheQuery(t *testing.T) {
	server := s3test.Start(t)
	c := open(t, engine.Config{})
	rows := func(digit string) []byte { return []byte("n\n" + strings.Repeat(digit+"\n", 3<<20)) }
	must(t, server.Put("b/t.csv", rows("1")))
	var once sync.Once
	server.Use(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if span := r.Header.Get("Range"); span != "" && len(span) > len("bytes=2000000-3000000")-1 {
			once.Do(func() { _ = server.Put("b/t.csv", rows("2")) })
		}
		next.ServeHTTP(w, r)
	})
	got, err := c.try("SELECT min(n), max(n) FROM 's3://b/t.csv'")
	if got != "2|2" && (err == nil || sqlerr.From(err).Code != sqlerr.SerializationFailure) {
		t.Errorf("got %q, %v", got, err)
	}
	c.expect("SELECT min(n), max(n) FROM 's3://b/t.csv'", "2|2")
}

func TestCancelEndsRequests(t *testing.T) {
	server := s3test.Start(t)
	c := open(t, engine.Config{})
	c.do("COPY " + numbers + " TO 's3://b/t' (PARTITION_BY k)")
	for _, method := range []string{http.MethodGet, http.MethodPut} {
		for after := range int32(12) {
			ctx, cancel := context.WithCancel(t.Context())
			var seen atomic.Int32
			server.Use(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if r.Method != method || seen.Add(1) <= after%6 || method == http.MethodGet && after > 5 &&
					r.Header.Get("Range") == "" {
					next.ServeHTTP(w, r)
					return
				}
				cancel()
				_, _ = io.Copy(io.Discard, r.Body)
				<-r.Context().Done()
			})
			fresh := open(t, engine.Config{})
			_, err := slt.Execute(ctx, fresh.Session, "COPY (SELECT * FROM 's3://b/t') TO 's3://b/u' (PARTITION_BY k)")
			cancel()
			if left := matching(server.Keys("b"), "u/"); err == nil || sqlerr.From(err).Code != sqlerr.QueryCanceled ||
				left != nil {
				t.Fatalf("at %s %d: got %v, leaving %v", method, after, err, left)
			}
		}
	}
}

func TestWaitingHoldsNoThread(t *testing.T) {
	server := s3test.Start(t)
	open(t, engine.Config{}).do("COPY " + numbers + " TO 's3://b/t.parquet'")
	c := open(t, engine.Config{Threads: 1})
	c.do("SELECT * FROM 's3://b/t.parquet' LIMIT 0")
	waiting, answered := make(chan struct{}, 100), make(chan struct{})
	server.Use(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Header.Get("Range") != "" {
			waiting <- struct{}{}
			<-answered
		}
		next.ServeHTTP(w, r)
	})
	go func() {
		defer close(answered)
		<-waiting
		if got, err := c.another().try("SELECT sum(i) FROM generate_series(1, 100000) i"); got != "5000050000" {
			t.Errorf("meanwhile: %q, %v", got, err)
		}
	}()
	c.expect("SELECT max(s) > 'f' FROM 's3://b/t.parquet'", "t")
}

func TestFailedUploadLeavesNothing(t *testing.T) {
	server := s3test.Start(t)
	c := open(t, engine.Config{})
	const large = "COPY (SELECT repeat('x', 1000) FROM generate_series(1, 20000)) TO 's3://b/large.csv' (HEADER false)"
	server.Use(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Get("partNumber") == "2" || strings.Contains(r.URL.Path, "k=5") && r.Method == http.MethodPut {
			http.Error(w, "<Error><Code>AccessDenied</Code><Message>"+s3test.Secret+"</Message></Error>",
				http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
	for _, sql := range []string{
		large, "COPY " + numbers + " TO 's3://b/t' (PARTITION_BY k)",
		"COPY " + numbers + " TO 's3://b/d' (FORMAT delta, PARTITION_BY k)",
		"COPY (SELECT 1 / (30000 - i) FROM " + numbers + " t) TO 's3://b/zero.parquet'",
	} {
		_, err := c.try(sql)
		if err == nil || server.Keys("b") != nil ||
			strings.Contains(fmt.Sprintf("%#v", sqlerr.From(err)), s3test.Secret) {
			t.Errorf("%s: got %v, leaving %v", sql, err, server.Keys("b"))
		}
	}
	requests := server.Requests()
	if len(matching(requests, "POST", "uploads")) != 1 || len(matching(requests, "DELETE", "uploadId")) != 1 {
		t.Errorf("the upload was not aborted: %v", matching(requests, "upload"))
	}
	server.Use(s3test.Failing(0.4, 2))
	c.do(large)
	server.Use(nil)
	c.expect("SELECT count(*) FROM read_csv('s3://b/large.csv', header => false)", "20000")
}

func TestExplainCountsRequests(t *testing.T) {
	server := s3test.Start(t)
	open(t, engine.Config{}).do("COPY " + numbers + " TO 's3://b/t.parquet'")
	server.Requests()
	plan := open(t, engine.Config{}).do("EXPLAIN ANALYZE SELECT max(s) FROM 's3://b/t.parquet'")
	counted := 0
	for _, match := range regexp.MustCompile(`(\d+) requests?`).FindAllStringSubmatch(plan, -1) {
		n, _ := strconv.Atoi(match[1])
		counted += n
	}
	if sent := server.Requests(); counted != len(sent) || len(sent) > 8 {
		t.Errorf("sent %v, and showed %s", sent, plan)
	}
}

func TestSecretsInURLsStayHidden(t *testing.T) {
	server := s3test.Start(t)
	must(t, server.Put("b/t.csv", []byte("n\n1\nx,y,z\n")))
	must(t, server.Put("b/u.csv", []byte("n\n1\n")))
	c := open(t, engine.Config{})
	for _, name := range []string{"t.csv", "u.csv", "none.csv"} {
		url := strings.Replace(server.URL, "//", "//ann:hush@", 1) + "/b/" + name + "?token=hush"
		for _, sql := range []string{
			"SELECT * FROM read_csv('%s', filename => true)", "EXPLAIN (ANALYZE, VERBOSE) SELECT * FROM '%s'",
			"COPY (SELECT 1) TO '%s'", "SELECT * FROM read_delta('%s')", "SELECT * FROM read_iceberg('%s')",
		} {
			rows, err := c.try(fmt.Sprintf(sql, url))
			if err != nil {
				rows += fmt.Sprintf("%v %#v", err, *sqlerr.From(err))
			}
			if strings.Contains(rows, "hush") {
				t.Errorf("%s of %s shows %s", sql, name, rows)
			}
		}
	}
	c.expect("SELECT count(*) FROM pg_settings WHERE setting LIKE '%"+s3test.Secret+"%'", "0")
}
