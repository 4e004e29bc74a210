package main

import (
	"context"
	_ "embed"
	"fmt"
	"path/filepath"
	"strings"
)

var (
	//go:embed nested/tables.sql
	nestedTables string
	//go:embed nested/queries.sql
	nestedQueries string
)

const plainOrders, gzippedOrders = "lines.ndjson", "zipped.ndjson.gz"

// nested is orders with structs and lists: as NDJSON, as Parquet, and as JSON in a text column.
type nested struct{}

func (nested) generate(ctx context.Context, duck *duckDB, scale float64, dir string) error {
	in := func(name string) string { return quote(filepath.Join(dir, name)) }
	return duck.exec(ctx, fmt.Sprintf(`CREATE MACRO scaled(n) AS greatest(n * %f, 1)::BIGINT; %s;
		COPY orders TO %s; COPY documents TO %s;
		COPY orders TO %s (FORMAT json); COPY orders TO %s (FORMAT json, COMPRESSION gzip)`,
		scale, nestedTables, in("orders.parquet"), in("documents.parquet"), in(plainOrders), in(gzippedOrders)))
}

func (nested) queries(_ context.Context, _ *duckDB, dir string) ([]query, error) {
	dir, err := filepath.Abs(dir)
	texts := strings.NewReplacer("$plain", quote(filepath.Join(dir, plainOrders)),
		"$gzipped", quote(filepath.Join(dir, gzippedOrders))).Replace(nestedQueries)
	return splitQueries(texts), err
}
