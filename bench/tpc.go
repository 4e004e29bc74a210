package main

import (
	"context"
	"fmt"
	"path/filepath"
)

// tpc is TPC-H or TPC-DS, by the names of DuckDB's functions for its data and its queries.
type tpc struct {
	generator, texts string
}

func (t tpc) generate(ctx context.Context, duck *duckDB, scale float64, dir string) error {
	if err := duck.exec(ctx, fmt.Sprintf("CALL %s(sf = %g)", t.generator, scale)); err != nil {
		return err
	}
	tables, err := duck.column(ctx, "SHOW TABLES")
	if err != nil {
		return err
	}
	for _, table := range tables {
		file := filepath.Join(dir, table+".parquet")
		if err := duck.exec(ctx, fmt.Sprintf("COPY %s TO %s", table, quote(file))); err != nil {
			return err
		}
	}
	return nil
}

func (t tpc) queries(ctx context.Context, duck *duckDB, _ string) ([]query, error) {
	texts, err := duck.column(ctx, fmt.Sprintf("SELECT query FROM %s() ORDER BY query_nr", t.texts))
	return queriesOf(texts), err
}
