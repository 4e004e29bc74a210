package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

const (
	requestDelay = 30 * time.Millisecond
	// A query from S3 may take twice its local time, and lakeAllowance more.
	lakeAllowance = 150 * time.Millisecond
	lakeBucket    = "s3://bench"
)

// serveBucket starts an S3 server on loopback with a folder's files, and points this process's children at it.
func serveBucket(dir string) (*httptest.Server, error) {
	backend, files := s3mem.New(), os.DirFS(dir)
	err := errors.Join(backend.CreateBucket("bench"),
		fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(files, name)
			if err == nil {
				headers := map[string]string{"Last-Modified": time.Now().UTC().Format(http.TimeFormat)}
				_, err = backend.PutObject("bench", name, headers, bytes.NewReader(data), int64(len(data)), nil)
			}
			return err
		}))
	s3 := gofakes3.New(backend).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(requestDelay)
		s3.ServeHTTP(w, r)
	}))
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_ACCESS_KEY_ID": "bench", "AWS_SECRET_ACCESS_KEY": "bench",
		"AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true", "AWS_ALLOW_HTTP": "true",
		"BENCH_BUCKET": lakeBucket,
	} {
		err = errors.Join(err, os.Setenv(name, value))
	}
	if err != nil {
		server.Close()
	}
	return server, err
}

// lakeContest has Stagecut on local files, and it and Polars on the same files in a bucket.
type lakeContest struct {
	*contest
	remote *server
	polars *peer
}

// lakeTiming has a query's best times. A cold run is a new server's first query.
type lakeTiming struct{ local, cold, warm, polars time.Duration }

func (l lakeContest) measure(ctx context.Context, q query) (lakeTiming, error) {
	reference, err := l.duck.reference(ctx, q.text)
	best := lakeTiming{local: time.Hour, cold: time.Hour, warm: time.Hour}
	take := func(best *time.Duration, s *server) {
		var elapsed time.Duration
		if err == nil {
			err = s.start(ctx)
		}
		if err == nil {
			elapsed, err = l.ask(ctx, s, q, reference)
		}
		*best = min(*best, elapsed)
	}
	for range l.options.runs {
		l.remote.stop()
		take(&best.local, l.server)
		take(&best.cold, l.remote)
		take(&best.warm, l.remote)
	}
	if err == nil {
		best.polars, err = l.polars.best(ctx, q.text, reference.Rows())
	}
	return best, err
}

func compareLake(ctx context.Context, o options, duck *duckDB, queries []query) error {
	bucket, err := serveBucket(o.files())
	if err != nil {
		return err
	}
	defer bucket.Close()
	l := lakeContest{newContest(o, duck), &server{options: o, threads: o.threads}, &peer{name: "polars", options: o}}
	l.remote.options.bucket = lakeBucket
	defer l.stop()
	defer l.remote.stop()
	defer l.polars.stop()

	const row = "%-6s %10v %10v %10v %10v %10v\n"
	fmt.Printf("%s, best of %d runs, %v for each request\n\n"+row, o.title(), o.runs, requestDelay,
		"query", "local", "allowed", "S3, cold", "S3, warm", "Polars")
	var total, beside lakeTiming
	coldWithin, warmWithin := 0, 0
	show := func(name string, t lakeTiming, queries int) {
		ms := func(d time.Duration) string { return fmt.Sprintf("%d ms", d.Milliseconds()) }
		fmt.Printf(row, name, ms(t.local), ms(2*t.local+time.Duration(queries)*lakeAllowance), ms(t.cold), ms(t.warm),
			ms(t.polars))
	}
	for _, q := range queries {
		t, err := l.measure(ctx, q)
		if err != nil {
			return fmt.Errorf("%s: %w", q.name, err)
		}
		show(q.name, t, 1)
		if total.add(t); t.polars > 0 {
			beside.add(t)
		}
		if t.cold <= 2*t.local+lakeAllowance {
			coldWithin++
		}
		if t.warm <= 2*t.local+lakeAllowance {
			warmWithin++
		}
	}
	show("total", total, len(queries))
	fmt.Printf("\nwithin what is allowed: %d of %d cold, %d warm\ncold over Polars, where it ran: %.2f\n",
		coldWithin, len(queries), warmWithin, float64(beside.cold)/float64(beside.polars))
	return nil
}

func (t *lakeTiming) add(more lakeTiming) {
	*t = lakeTiming{t.local + more.local, t.cold + more.cold, t.warm + more.warm, t.polars + more.polars}
}
