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

func openDuckDB(ctx context.Context, threads int) (*duckDB, error) {
	db, err := sql.Open("duckdb", "")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	d := &duckDB{db, threads}
	// The first two give PostgreSQL's meaning. The third lets DuckDB keep footers, as Stagecut may.
	err = d.exec(ctx, `
		SET GLOBAL integer_division = true;
		SET GLOBAL default_null_order = 'nulls_last_on_asc_first_on_desc';
		SET GLOBAL parquet_metadata_cache = true`)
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

// attach makes a view of each Parquet file in dir.
func (d *duckDB) attach(ctx context.Context, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		table, ok := strings.CutSuffix(entry.Name(), ".parquet")
		if !ok {
			continue
		}
		file := quote(filepath.Join(dir, entry.Name()))
		if err := d.exec(ctx, fmt.Sprintf("CREATE VIEW %q AS FROM read_parquet(%s)", table, file)); err != nil {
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
	case strings.HasPrefix(typeName, "DECIMAL"), strings.HasSuffix(typeName, "INT"), strings.HasSuffix(typeName, "INTEGER"):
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

// reference runs a query to learn its right answers.
func (d *duckDB) reference(ctx context.Context, text string) (*answer.Reference, error) {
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
