package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

//go:embed macros.sql events shapes
var scripts embed.FS

// scripted is a suite whose tables are the views that a folder's tables.sql defines.
type scripted struct {
	folder, queryFile, compression string
}

func (s scripted) generate(ctx context.Context, duck *duckDB, scale float64, dir string) error {
	macros, macrosErr := scripts.ReadFile("macros.sql")
	views, viewsErr := scripts.ReadFile(s.folder + "/tables.sql")
	if err := errors.Join(macrosErr, viewsErr); err != nil {
		return err
	}
	err := duck.exec(ctx,
		fmt.Sprintf("CREATE MACRO scaled(n) AS greatest(n * %f, 1)::BIGINT; %s%s", scale, macros, views))
	if err != nil {
		return err
	}
	return duck.export(ctx, dir, s.compression)
}

func (s scripted) queries(context.Context, *duckDB, string) ([]query, error) {
	text, err := scripts.ReadFile(s.folder + "/" + s.queryFile)
	return splitQueries(string(text)), err
}

// splitQueries takes a script in which each query ends a line with a semicolon.
func splitQueries(script string) []query {
	return queriesOf(strings.Split(strings.TrimSuffix(strings.TrimSpace(script), ";"), ";\n"))
}

// export writes each of DuckDB's tables and views as a Parquet file in dir.
func (d *duckDB) export(ctx context.Context, dir, compression string) error {
	tables, err := d.column(ctx, "SHOW TABLES")
	for _, table := range tables {
		file := quote(filepath.Join(dir, table+".parquet"))
		if err := d.exec(ctx, fmt.Sprintf("COPY %s TO %s (COMPRESSION %s)", table, file, compression)); err != nil {
			return err
		}
	}
	return err
}
