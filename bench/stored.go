package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// databases is the folder in which -stored keeps each engine's database.
func (o options) databases() string { return o.files() + "-stored" }

// source returns the flags that give Stagecut the suite's tables.
func (o options) source() []string {
	if o.stored {
		return []string{"--db", filepath.Join(o.databases(), "stagecut")}
	}
	return []string{"--files", cmp.Or(o.bucket, o.files())}
}

// duckFile is DuckDB's database, or empty if it has none on disk.
func (o options) duckFile() string {
	if o.stored {
		return filepath.Join(o.databases(), "tables.duckdb")
	}
	return ""
}

// storeTables copies the suite's files into a new database of each engine, in processes that are not measured.
func storeTables(ctx context.Context, o options) error {
	if !o.generate {
		return generateInChild(ctx, o)
	}
	tables, err := tablesIn(o.files())
	if err := errors.Join(err, os.RemoveAll(o.databases()), os.Mkdir(o.databases(), 0o755)); err != nil {
		return err
	}
	for _, table := range tables {
		files := quote(filesOf(o.files(), table))
		load := fmt.Sprintf("CREATE TABLE %s AS SELECT * FROM read_parquet(%s)", table, files)
		cmd := exec.CommandContext(ctx, o.stagecut, slices.Concat([]string{"run"}, o.source(), []string{"-c", load})...)
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", load, err, out)
		}
	}
	duck, err := openDuckDB(ctx, o.duckFile(), o.threads)
	if err != nil {
		return err
	}
	defer duck.close()
	return duck.attach(ctx, o.files(), true)
}

// coolDown starts both engines afresh if -cold says so. The system's cache of their files stays.
func (c *contest) coolDown(ctx context.Context) error {
	if !c.options.cold {
		return nil
	}
	c.duck.close()
	duck, err := openDuckDB(ctx, c.options.duckFile(), c.options.threads)
	if err != nil {
		return err
	}
	*c.duck = *duck
	c.server.stop()
	return c.server.start(ctx)
}
