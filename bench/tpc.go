package main

import (
	"context"
	"fmt"
)

// tpc is TPC-H or TPC-DS, by the names of DuckDB's functions for its data and its queries.
type tpc struct {
	generator, texts string
}

func (t tpc) generate(ctx context.Context, duck *duckDB, scale float64, dir string) error {
	if err := duck.exec(ctx, fmt.Sprintf("CALL %s(sf = %g)", t.generator, scale)); err != nil {
		return err
	}
	return duck.export(ctx, dir, "snappy")
}

func (t tpc) queries(ctx context.Context, duck *duckDB, _ string) ([]query, error) {
	texts, err := duck.column(ctx, fmt.Sprintf("SELECT query FROM %s() ORDER BY query_nr", t.texts))
	return queriesOf(texts), err
}
