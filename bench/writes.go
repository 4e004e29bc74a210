package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	keyedRows = 10_000_000
	// singleRuns is how many single-row statements of each kind are timed.
	singleRuns = 200
)

// keyLayout makes the key of row n, which stands for $.
type keyLayout struct{ name, typeName, key string }

var keyLayouts = []keyLayout{
	{"ascending", "bigint", "$"},
	{"scattered", "bigint", "$ * 2654435761 % 4294967311"},
	{"text", "text", "'k' || ($ * 2654435761 % 4294967311)"},
}

func (l keyLayout) of(n string) string { return strings.ReplaceAll(l.key, "$", n+"::bigint") }

// rows returns a query of the rows whose numbers are in a series.
func (l keyLayout) rows(first, last, step int) string {
	return fmt.Sprintf("SELECT %s AS id, (n %% 5000)::integer AS customer, (n %% 99999)::numeric(12,2) AS amount, "+
		"'note ' || n %% 1000 AS note FROM generate_series(%d, %d, %d) s(n)", l.of("n"), first, last, step)
}

func (l keyLayout) load(table string, rows int) string {
	return fmt.Sprintf("CREATE TABLE %s (id %s PRIMARY KEY, customer integer, amount numeric(12,2), note text); "+
		"INSERT INTO %[1]s %[3]s", table, l.typeName, l.rows(1, rows, 1))
}

// merge changes one row in a hundred. A tenth of its rows are new.
func (l keyLayout) merge(rows int) string {
	return "MERGE INTO large t USING (" + l.rows(rows/10, rows+rows/10, 100) + ") s ON t.id = s.id " +
		"WHEN MATCHED THEN UPDATE SET amount = t.amount + s.amount " +
		"WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.customer, s.amount, s.note)"
}

// compareWrites times changes of a keyed table against DuckDB's database file, and single rows against the table's
// size.
func compareWrites(ctx context.Context, o options) error {
	o.stored, o.suite = true, "writes"
	for _, layout := range keyLayouts {
		fmt.Printf("%s keys\n", layout.name)
		if err := errors.Join(layout.compare(ctx, o), os.RemoveAll(o.databases())); err != nil {
			return err
		}
	}
	return nil
}

func (l keyLayout) compare(ctx context.Context, o options) error {
	if err := errors.Join(os.RemoveAll(o.databases()), os.MkdirAll(o.databases(), 0o755)); err != nil {
		return err
	}
	duck, err := openDuckDB(ctx, o.duckFile(), o.threads)
	if err != nil {
		return err
	}
	defer duck.close()
	ours, rows := &server{options: o, threads: o.threads}, int(keyedRows*o.scale)
	defer ours.stop()
	if err := ours.start(ctx); err != nil {
		return err
	}
	for _, step := range [][2]string{{"load", l.load("large", rows)}, {"MERGE of 1%", l.merge(rows)}} {
		start := time.Now()
		if err := ours.conn.Exec(ctx, step[1]).Close(); err != nil {
			return err
		}
		took := time.Since(start)
		if err := duck.exec(ctx, step[1]); err != nil {
			return err
		}
		printRatio(step[0], "Stagecut", took, "DuckDB", time.Since(start)-took)
	}
	const totals = "SELECT count(*) || ' ' || sum(amount) FROM large"
	got, err := ours.query(ctx, totals)
	want, duckErr := duck.column(ctx, totals)
	if err := errors.Join(err, duckErr, ours.conn.Exec(ctx, l.load("small", rows/100)).Close()); err != nil {
		return err
	}
	if got.Rows[0][0] != want[0] {
		return fmt.Errorf("the table has %s, and DuckDB's %s", got.Rows[0][0], want[0])
	}
	return l.timeSingleRows(ctx, ours, rows)
}

// timeSingleRows prints the median time of each kind of statement. The two tables take turns.
func (l keyLayout) timeSingleRows(ctx context.Context, ours *server, rows int) error {
	for _, kind := range []struct {
		name, format string
		isNew        bool
	}{
		{"lookup", "SELECT * FROM %s WHERE id = %s", false},
		{"UPDATE", "UPDATE %s SET amount = amount + 1 WHERE id = %s", false},
		{"INSERT", "INSERT INTO %s VALUES (%s, 1, 1, 'new')", true},
	} {
		var times [2][]time.Duration
		for i := range 2 * singleRuns {
			table, n := [...]string{"large", "small"}[i%2], 1+i*7919*7919%[...]int{rows, rows / 100}[i%2]
			if kind.isNew {
				n = 2*rows + i
			}
			start := time.Now()
			results, err := ours.conn.Exec(ctx, fmt.Sprintf(kind.format, table, l.of(strconv.Itoa(n)))).ReadAll()
			if times[i%2] = append(times[i%2], time.Since(start)); err != nil {
				return err
			}
			if tag := results[0].CommandTag; tag.RowsAffected() != 1 {
				return fmt.Errorf("%s of row %d in %s gave %s", kind.name, n, table, tag)
			}
		}
		slices.Sort(times[0])
		slices.Sort(times[1])
		printRatio("one "+kind.name, "large", times[0][singleRuns/2], "small", times[1][singleRuns/2])
	}
	return nil
}

func printRatio(what, name string, took time.Duration, otherName string, other time.Duration) {
	fmt.Printf("  %-12s %9s %9.2f ms %9s %9.2f ms %7.2f\n", what, name, took.Seconds()*1e3, otherName,
		other.Seconds()*1e3, took.Seconds()/other.Seconds())
}
