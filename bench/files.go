package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// lineitemDigest reads every column. Its sums are of whole numbers, since the engines infer different types from CSV.
const lineitemDigest = `SELECT count(*), sum(l_orderkey), sum(l_partkey), sum(l_suppkey), sum(l_linenumber),
	sum((l_quantity * 100)::bigint), sum((l_extendedprice * 100)::bigint),
	sum((l_discount * 100)::bigint), sum((l_tax * 100)::bigint),
	max(l_returnflag), max(l_linestatus), max(l_shipdate), max(l_commitdate), max(l_receiptdate),
	max(l_shipinstruct), max(l_shipmode), sum(length(l_comment))
FROM `

// fileSuite reads and writes TPC-H's lineitem.
type fileSuite struct{}

func (fileSuite) generate(ctx context.Context, duck *duckDB, scale float64, dir string) error {
	return duck.exec(ctx, fmt.Sprintf("CALL dbgen(sf = %g); COPY lineitem TO %s; COPY lineitem TO %s",
		scale, quote(filepath.Join(dir, "lineitem.parquet")), quote(filepath.Join(dir, "lineitem.csv"))))
}

func (fileSuite) queries(_ context.Context, _ *duckDB, dir string) ([]query, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	csv, parquet := quote(filepath.Join(dir, "lineitem.csv")), quote(filepath.Join(dir, "lineitem.parquet"))
	output := filepath.Join(dir, "_written.parquet")
	write := func(from string) query {
		return query{
			text:   fmt.Sprintf("COPY (SELECT * FROM %s) TO %s", from, quote(output)),
			output: &written{path: output, want: lineitemDigest + from, got: lineitemDigest + quote(output)},
		}
	}
	return []query{{text: lineitemDigest + csv}, write(csv), write(parquet)}, nil
}

// written is a file that a statement makes. DuckDB must give the same answer to got as to want.
type written struct {
	path, want, got string
}

// remove clears the way for a run, so that none is timed deleting, or judged by, another's file.
func (w *written) remove() {
	if w != nil {
		os.Remove(w.path)
	}
}
