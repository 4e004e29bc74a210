package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/stagecut/stagecut/bench/answer"
)

// duckDB is DuckDB inside this process, on one connection.
type duckDB struct {
	db      *sql.DB
	threads int
}

// openDuckDB opens a database file, or one in memory if the name is empty.
func openDuckDB(ctx context.Context, file string, threads int) (*duckDB, error) {
	db, err := sql.Open("duckdb", file)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	d := &duckDB{db, threads}
	// The first two give PostgreSQL's meaning. The third lets DuckDB keep footers, as Stagecut may.
	// The fourth keeps a bad plan from filling the disk.
	err = d.exec(ctx, `
		SET GLOBAL integer_division = true;
		SET GLOBAL default_null_order = 'nulls_last_on_asc_first_on_desc';
		SET GLOBAL parquet_metadata_cache = true;
		SET GLOBAL max_temp_directory_size = '4GB';
		CREATE TEMPORARY MACRO round_ties_away(x, places := 0) AS round(x * (1 + 1e-14::DOUBLE), places)`)
	if err = errors.Join(err, d.setThreads(ctx, threads)); err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

func (d *duckDB) close() { d.db.Close() }

func (d *duckDB) exec(ctx context.Context, text string) error {
	_, err := d.db.ExecContext(ctx, text)
	return err
}

func (d *duckDB) setThreads(ctx context.Context, threads int) error {
	return d.exec(ctx, fmt.Sprintf("SET threads = %d", threads))
}

// tablesIn names the Parquet files in dir, and its folders of them.
func tablesIn(dir string) (tables []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if table, ok := strings.CutSuffix(entry.Name(), ".parquet"); ok || entry.IsDir() {
			tables = append(tables, table)
		}
	}
	return tables, err
}

// filesOf returns the path of a table's file, or a pattern of its files.
func filesOf(dir, table string) string {
	if _, err := os.Stat(filepath.Join(dir, table)); err == nil {
		return filepath.Join(dir, table, "*.parquet")
	}
	return filepath.Join(dir, table+".parquet")
}

// attach makes a view, or a copy, of each table in dir.
func (d *duckDB) attach(ctx context.Context, dir string, copied bool) error {
	tables, err := tablesIn(dir)
	if err != nil {
		return err
	}
	kind := "VIEW"
	if copied {
		kind = "TABLE"
	}
	for _, table := range tables {
		file := quote(filesOf(dir, table))
		if err := d.exec(ctx, fmt.Sprintf("CREATE %s %q AS FROM read_parquet(%s)", kind, table, file)); err != nil {
			return err
		}
	}
	return nil
}

// time fetches every row but formats none, which would be our cost and not DuckDB's.
func (d *duckDB) time(ctx context.Context, text string) (time.Duration, error) {
	start := time.Now()
	rows, err := d.db.QueryContext(ctx, text)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	for rows.Next() {
	}
	return time.Since(start), rows.Err()
}

func (d *duckDB) query(ctx context.Context, text string) (answer.Table, error) {
	var table answer.Table
	rows, err := d.db.QueryContext(ctx, text)
	if err != nil {
		return table, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return table, err
	}
	values, targets := make([]any, len(types)), make([]any, len(types))
	for i, t := range types {
		table.Kinds = append(table.Kinds, kindOf(t.DatabaseTypeName()))
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return table, err
		}
		row := make(answer.Row, len(values))
		for i, value := range values {
			row[i] = postgresText(value, types[i])
		}
		table.Rows = append(table.Rows, row)
	}
	return table, rows.Err()
}

// column returns the first cell of each row.
func (d *duckDB) column(ctx context.Context, text string) ([]string, error) {
	table, err := d.query(ctx, text)
	cells := make([]string, len(table.Rows))
	for i, row := range table.Rows {
		cells[i] = row[0]
	}
	return cells, err
}

func kindOf(typeName string) answer.Kind {
	switch {
	case typeName == "DOUBLE", typeName == "FLOAT":
		return answer.Float
	case strings.HasPrefix(typeName, "DECIMAL"), strings.HasSuffix(typeName, "INT"),
		strings.HasSuffix(typeName, "INTEGER"):
		return answer.Exact
	}
	return answer.Text
}

func postgresText(value any, column *sql.ColumnType) string {
	switch v := value.(type) {
	case nil:
		return answer.Null
	case bool:
		return fmt.Sprint(v)[:1]
	case time.Time:
		if column.DatabaseTypeName() == "DATE" {
			return v.Format(time.DateOnly)
		}
		return v.Format(time.DateTime + ".999999")
	}
	return fmt.Sprint(value)
}

var roundCall = regexp.MustCompile(`(?i)\bround\s*\(`)

// reference runs a query to learn its right answers. DuckDB divides decimals in binary
// floating point, where 23 / 40 falls just short of 0.575 and rounds down. So for the
// answer, not for the time, round first moves its argument a few bits away from zero.
func (d *duckDB) reference(ctx context.Context, text string) (*answer.Reference, error) {
	text = roundCall.ReplaceAllString(text, "round_ties_away(")
	want, err := d.query(ctx, text)
	if err != nil {
		return nil, err
	}
	return answer.NewReference(want, func(descending bool, limit int) ([]answer.Row, error) {
		sorted, err := d.sortFully(ctx, text, len(want.Kinds), descending)
		if err != nil {
			return nil, err
		}
		// One thread sums floats in the same order every time.
		if err := d.setThreads(ctx, 1); err != nil {
			return nil, err
		}
		table, err := d.query(ctx, fmt.Sprintf("%s LIMIT %d", sorted, limit))
		return table.Rows, errors.Join(err, d.setThreads(ctx, d.threads))
	}), nil
}

var finalLimit = regexp.MustCompile(`(?i)(\bLIMIT\s+\d+)?[\s;]*$`)

// sortFully drops a query's LIMIT and adds every output column to its ORDER BY.
func (d *duckDB) sortFully(ctx context.Context, text string, width int, descending bool) (string, error) {
	clauses, err := d.column(ctx, fmt.Sprintf(
		"SELECT unnest(json_serialize_sql(%s) ->> '$.statements[0].node.modifiers[*].type')", quote(text)))
	if err != nil {
		return "", err
	}
	lead, direction := "\nORDER BY ", "ASC NULLS FIRST"
	if slices.Contains(clauses, "ORDER_MODIFIER") {
		lead = "\n, "
	}
	if descending {
		direction = "DESC NULLS LAST"
	}
	keys := make([]string, width)
	for i := range keys {
		keys[i] = fmt.Sprintf("%d %s", i+1, direction)
	}
	return finalLimit.ReplaceAllString(text, "") + lead + strings.Join(keys, ", "), nil
}
