package main

import (
	"context"
	_ "embed"
	"fmt"
	"path/filepath"
	"strings"
)

var (
	//go:embed events/tables.sql
	eventTables string
	//go:embed events/queries.sql
	eventQueries string
)

// events is a web site's event log: skewed keys, NULLs and long strings, in zstd Parquet.
type events struct{}

func (events) generate(ctx context.Context, duck *duckDB, scale float64, dir string) error {
	if err := duck.exec(ctx,
		fmt.Sprintf("CREATE MACRO scaled(n) AS greatest(n * %f, 1)::BIGINT; %s", scale, eventTables)); err != nil {
		return err
	}
	for _, table := range []string{"events", "users"} {
		file := quote(filepath.Join(dir, table+".parquet"))
		if err := duck.exec(ctx, fmt.Sprintf("COPY %s TO %s (COMPRESSION zstd)", table, file)); err != nil {
			return err
		}
	}
	return nil
}

func (events) queries(context.Context, *duckDB, string) ([]query, error) {
	return queriesOf(strings.Split(strings.TrimSuffix(eventQueries, ";\n"), ";\n")), nil
}
