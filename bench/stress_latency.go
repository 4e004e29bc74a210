package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	cancelBound = 200 * time.Millisecond
	selectBound = 50 * time.Millisecond
	// A heavy query is watched for so long at most, and cancelled at so many points of that time.
	watchTime    = 1500 * time.Millisecond
	cancelPoints = 3
	selectPause  = 5 * time.Millisecond
)

// heavyQueries each spend their time in one operator, over TPC-H's tables.
var heavyQueries = []query{
	{name: "scan and filter",
		text: "SELECT count(*) FROM lineitem WHERE regexp_replace(l_comment, '[a-m]+ ', '', 'g') = l_shipmode"},
	{name: "generate_series", text: "SELECT sum(n) FROM generate_series(1, 100000000000) n"},
	{name: "exchange",
		text: "SELECT max(l_comment), sum(l_tax) FROM (SELECT /*+ REPARTITION(200, l_partkey) */ * FROM lineitem) t"},
	{name: "aggregate", text: "SELECT max(n) FROM (SELECT count(*) AS n FROM lineitem GROUP BY l_comment) t"},
	{name: "distinct", text: "SELECT count(DISTINCT l_comment), count(DISTINCT l_extendedprice) FROM lineitem"},
	{name: "ordered aggregate",
		text: "SELECT length(string_agg(l_comment, '' ORDER BY l_comment)), median(l_extendedprice) FROM lineitem"},
	{name: "hash join",
		text: "SELECT max(a.l_comment || b.l_comment) FROM lineitem a JOIN lineitem b USING (l_orderkey, " +
			"l_linenumber)"},
	{name: "nested loop", text: "SELECT count(*) FROM orders a JOIN customer b ON a.o_totalprice + b.c_acctbal < 0"},
	{name: "sort", text: "SELECT l_comment FROM lineitem ORDER BY l_comment OFFSET 100000000"},
	{name: "top n",
		text: "SELECT max(l_comment) FROM (SELECT l_comment FROM lineitem ORDER BY l_comment DESC LIMIT 500000) t"},
	{name: "window", text: `SELECT max(m) FROM (SELECT min(l_extendedprice)
		OVER (PARTITION BY l_linestatus ORDER BY l_partkey
		ROWS BETWEEN 1000 PRECEDING AND 1000 FOLLOWING) AS m FROM lineitem) t`},
	{name: "recursion", text: "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT count(*) FROM r"},
}

// measureLatency runs each heavy query once beside a client that keeps asking for SELECT 1, and then cancels it at
// several points.
func measureLatency(ctx context.Context, o options, _ *duckDB) (failures error) {
	s := limitedServer(o)
	defer s.stop()
	if err := s.start(ctx); err != nil {
		return err
	}
	light, err := pgconn.Connect(ctx, s.url)
	if err != nil {
		return err
	}
	defer light.Close(ctx)
	fmt.Printf("%-18s %8s %8s\n", "longest, in ms", "cancel", "SELECT 1")
	for _, q := range heavyQueries {
		done, beside := make(chan struct{}), make(chan time.Duration, 1)
		var lightErr error
		go func() {
			var longest time.Duration
			longest, lightErr = longestSelect(ctx, light, done)
			beside <- longest
		}()
		start := time.Now()
		cancel, err := cancelAfter(ctx, s.conn, q.text, watchTime)
		length := time.Since(start) - cancel
		close(done)
		selected := <-beside
		for point := 1; err == nil && point <= cancelPoints; point++ {
			var took time.Duration
			took, err = cancelAfter(ctx, s.conn, q.text, length*time.Duration(point)/(cancelPoints+1))
			cancel = max(cancel, took)
		}
		if err := errors.Join(err, lightErr); err != nil {
			return fmt.Errorf("%s: %w", q.name, err)
		}
		fmt.Printf("%-18s %8.1f %8.1f\n", q.name, cancel.Seconds()*1000, selected.Seconds()*1000)
		if cancel > cancelBound || selected > selectBound {
			failures = errors.Join(failures,
				fmt.Errorf("%s: past %v for a cancel, or %v for SELECT 1", q.name, cancelBound, selectBound))
		}
	}
	return failures
}

// cancelAfter returns the time from asking for a query's cancel to its end, or 0 if it ended before.
func cancelAfter(ctx context.Context, conn *pgconn.PgConn, text string, delay time.Duration) (time.Duration, error) {
	ended := make(chan error, 1)
	go func() { ended <- conn.Exec(ctx, text).Close() }()
	select {
	case err := <-ended:
		return 0, err
	case <-time.After(delay):
	}
	start := time.Now()
	requestErr, err := conn.CancelRequest(ctx), <-ended
	if isCancelled(err) {
		err = nil
	}
	return time.Since(start), errors.Join(requestErr, err)
}

func longestSelect(ctx context.Context, conn *pgconn.PgConn, done <-chan struct{}) (longest time.Duration, err error) {
	for err == nil {
		select {
		case <-done:
			return longest, nil
		case <-time.After(selectPause):
		}
		start := time.Now()
		err = conn.Exec(ctx, "SELECT 1").Close()
		longest = max(longest, time.Since(start))
	}
	return longest, err
}
