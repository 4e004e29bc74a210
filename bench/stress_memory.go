package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"os"
	"path/filepath"
	"time"
)

// largeQueries each hold or move all of TPC-H's lineitem.
var largeQueries = []struct {
	name, text string
	ordered    bool
}{
	{"sort", "SELECT * FROM lineitem ORDER BY l_shipdate, l_comment, l_orderkey, l_linenumber", true},
	{"group", "SELECT l_comment, count(*), sum(l_quantity) FROM lineitem GROUP BY l_comment", false},
	{"join", `SELECT a.l_orderkey, a.l_comment, b.l_comment FROM lineitem a
		JOIN lineitem b ON a.l_orderkey = b.l_orderkey AND a.l_linenumber = b.l_linenumber`, false},
	{"window", `SELECT l_orderkey, l_comment, row_number() OVER w, sum(l_quantity) OVER w,
		lag(l_comment) OVER w FROM lineitem
		WINDOW w AS (PARTITION BY l_linestatus ORDER BY l_shipdate, l_orderkey, l_linenumber)`, false},
}

var digestSeed = maphash.MakeSeed()

// digest stands for rows that are too many to keep.
type digest struct {
	ordered bool
	rows    int
	hash    uint64
}

func (d *digest) add(row []byte) {
	if d.rows++; d.ordered {
		d.hash = maphash.Comparable(digestSeed, d.hash)
	}
	d.hash += maphash.Bytes(digestSeed, row)
}

// spillLargeQueries runs each large query on a server of its own, and checks its rows and its peak of memory.
func spillLargeQueries(ctx context.Context, o options, duck *duckDB) (failures error) {
	for _, q := range largeQueries {
		got, want := digest{ordered: q.ordered}, digest{ordered: q.ordered}
		if err := duck.digest(ctx, q.text, &want); err != nil {
			return err
		}
		s := limitedServer(o)
		err := s.start(ctx)
		start := time.Now()
		if err == nil {
			err = s.digest(ctx, q.text, &got)
		}
		elapsed := time.Since(start)
		if s.stop(); err == nil && got != want {
			err = fmt.Errorf("its %d rows are not DuckDB's %d", got.rows, want.rows)
		}
		resident, excess := o.stress.checkResident(s.peak)
		fmt.Printf("%-7s %8d rows %6.1f s   %s\n", q.name, got.rows, elapsed.Seconds(), resident)
		if err := errors.Join(err, excess); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", q.name, err))
		}
	}
	return failures
}

func (s *server) digest(ctx context.Context, text string, into *digest) error {
	result := s.conn.ExecParams(ctx, text, nil, nil, nil, nil)
	for result.NextRow() {
		into.add(bytes.Join(result.Values(), []byte("|")))
	}
	_, err := result.Close()
	return err
}

func (d *duckDB) digest(ctx context.Context, text string, into *digest) error {
	scratch, err := os.MkdirTemp("", "stagecut-rows-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	path := filepath.Join(scratch, "rows.csv")
	if err := d.exec(ctx, fmt.Sprintf("COPY (%s) TO %s (DELIMITER '|', HEADER false, QUOTE '', ESCAPE '')", text,
		quote(path))); err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		into.add(lines.Bytes())
	}
	return lines.Err()
}

// maxSlowdown is how many times its unlimited time a suite may take under the limit.
const maxSlowdown = 3

// compareWithLimit runs a suite under the limit and, unless only checking, also with the default one.
func compareWithLimit(ctx context.Context, o options, duck *duckDB) (failures error) {
	queries, err := answerQueries(ctx, o, duck)
	if err != nil {
		return err
	}
	servers, runs := []*server{limitedServer(o), {options: o, threads: o.threads}}, o.runs
	if o.check {
		servers, runs = servers[:1], 1
	}
	for _, s := range servers {
		defer s.stop()
	}
	fmt.Printf("%-5s %10s %10s\n", "ms", "limited", "unlimited")
	c := &contest{options: o, duck: duck}
	var total [2]time.Duration
	for _, q := range queries {
		var best [2]time.Duration
		for run := range runs {
			for i, s := range servers {
				if err := s.start(ctx); err != nil {
					return err
				}
				elapsed, err := c.ask(ctx, s, q.query, q.reference)
				if err != nil {
					failures = errors.Join(failures, fmt.Errorf("%s: %w", q.name, err))
				}
				if run == 0 || elapsed < best[i] {
					best[i] = elapsed
				}
			}
		}
		total[0], total[1] = total[0]+best[0], total[1]+best[1]
		fmt.Printf("%-5s %10d %10d\n", q.name, best[0].Milliseconds(), best[1].Milliseconds())
	}
	servers[0].stop()
	resident, excess := o.stress.checkResident(servers[0].peak)
	fmt.Printf("%-5s %10d %10d\n%s\n", "total", total[0].Milliseconds(), total[1].Milliseconds(), resident)
	if !o.check {
		slowdown := total[0].Seconds() / total[1].Seconds()
		if fmt.Printf("%.2f times the unlimited time, of %d allowed\n", slowdown, maxSlowdown); slowdown > maxSlowdown {
			failures = errors.Join(failures, errors.New("too slow under the limit"))
		}
	}
	return errors.Join(failures, excess)
}
