package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A suite is a data set and its queries. A new one is a file and a line in suites.
type suite interface {
	// generate writes the files, such as TABLE.parquet, into the empty folder dir.
	generate(ctx context.Context, duck *duckDB, scale float64, dir string) error
	// queries returns the queries in order, unnamed; the first is number 1. The files are in dir.
	queries(ctx context.Context, duck *duckDB, dir string) ([]query, error)
}

var suites = map[string]suite{
	"events": scripted{"events", "queries.sql", "zstd"},
	"shapes": scripted{"shapes", "queries.sql", "snappy"},
	"files":  fileSuite{},
	"nested": nested{},
	"tpch":   tpc{generator: "dbgen", texts: "tpch_queries"},
	"tpcds":  tpc{generator: "dsdgen", texts: "tpcds_queries"},
}

func suiteNames() string {
	return strings.Join(slices.Sorted(maps.Keys(suites)), ", ")
}

type query struct {
	name, text string
	// output is nil unless the query writes a file in place of giving rows.
	output *written
}

func queriesOf(texts []string) []query {
	queries := make([]query, len(texts))
	for i, text := range texts {
		queries[i].text = text
	}
	return queries
}

// chooseQueries returns the queries that -queries names, or all.
func chooseQueries(ctx context.Context, o options, duck *duckDB) ([]query, error) {
	all, err := suites[o.suite].queries(ctx, duck, o.files())
	if err == nil && o.script != "" {
		var text []byte
		text, err = os.ReadFile(o.script)
		all = splitQueries(string(text))
	}
	if err != nil {
		return nil, err
	}
	for _, number := range o.queries {
		if number < 1 || number > len(all) {
			return nil, fmt.Errorf("%s has queries 1 to %d, not %d", o.suite, len(all), number)
		}
	}
	var chosen []query
	for i, q := range all {
		if o.queries == nil || slices.Contains(o.queries, i+1) {
			q.name = fmt.Sprintf("Q%d", i+1)
			chosen = append(chosen, q)
		}
	}
	return chosen, nil
}

// files is the folder of the suite's tables.
func (o options) files() string {
	name := fmt.Sprintf("%s-sf%g", o.suite, o.scale)
	if o.layout != "" {
		name += "-" + o.layout
	}
	return filepath.Join(o.data, name)
}

// ensureFiles generates the suite's files unless they exist. A child process
// does the work, so that it does not count towards DuckDB's peak memory.
func ensureFiles(ctx context.Context, o options) error {
	if _, err := os.Stat(o.files()); !os.IsNotExist(err) {
		return err
	}
	if o.layout != "" {
		return layOut(ctx, o)
	}
	if o.generate {
		return generateFiles(ctx, o)
	}
	return generateInChild(ctx, o, "-layout=", "-stored=false", "-cold=false")
}

// generateInChild runs this program again with -generate and further flags.
func generateInChild(ctx context.Context, o options, flags ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	child := exec.CommandContext(ctx, self, slices.Concat(os.Args[1:], flags, []string{"-generate"})...)
	child.Stderr = os.Stderr
	child.Cancel = func() error { return child.Process.Signal(os.Interrupt) }
	if err := child.Run(); err != nil {
		return fmt.Errorf("generating %s: %w", o.files(), err)
	}
	return nil
}

// generateFiles renames the folder into place last, so one that exists is whole.
func generateFiles(ctx context.Context, o options) error {
	fmt.Fprintln(os.Stderr, "Generating", o.files())
	if err := os.MkdirAll(o.data, 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(o.data, ".generating-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	tables := filepath.Join(scratch, "tables")
	if err := os.Mkdir(tables, 0o755); err != nil {
		return err
	}
	duck, err := openDuckDB(ctx, "", o.threads)
	if err != nil {
		return err
	}
	defer duck.close()
	if err := duck.exec(ctx, "SET temp_directory = "+quote(filepath.Join(scratch, "spill"))); err != nil {
		return err
	}
	if err := suites[o.suite].generate(ctx, duck, o.scale, tables); err != nil {
		return err
	}
	return os.Rename(tables, o.files())
}
