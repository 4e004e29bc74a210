package engine

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/engine/backend/spark"
	"github.com/stagecut/stagecut/engine/copy"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function/builtin"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/explain"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/export"
	"github.com/stagecut/stagecut/storage/listing"
)

// tablesRead says which kinds of table the binder has opened for a statement.
type tablesRead struct{ user, system bool }

// onSpark reports whether a bound query runs on the cluster. One that asks
// only about the catalog or the session does not.
func (s *statement) onSpark(query logical.Query) bool {
	return s.tx.settings.OnSpark() && (s.read.user || !s.read.system && !asksAboutServer(query))
}

// changeOnSpark reports whether the cluster computes the rows that a statement adds to a table.
func (s *statement) changeOnSpark(c *change) bool {
	return s.tx.settings.OnSpark() && s.read.user && c.rewrite == nil
}

func asksAboutServer(query logical.Query) (asks bool) {
	logical.RewriteAll(query.Root, func(n logical.Node) logical.Node {
		if generate, ok := n.(*logical.Generate); ok {
			asks = asks || slices.ContainsFunc(generate.Calls, func(c logical.GenerateCall) bool { return builtin.IsAboutServer(c.Func.Name) })
		}
		for _, e := range logical.Expressions(n) {
			asks = asks || expr.Any(e, func(e expr.Expr) bool {
				call, ok := e.(*expr.Call)
				return e.Type().IsReg() || ok && builtin.IsAboutServer(call.Func.Name)
			})
		}
		return n
	})
	return asks
}

// withSpark optimizes a bound query, and hands it to one of the cluster's methods.
func withSpark[T any](s *statement, query logical.Query, use func(spark.Statement) (T, error)) (result T, err error) {
	if query, err = s.optimize(query); err != nil {
		return result, err
	}
	return use(spark.Statement{
		Context: s.ctx, Query: query, Env: s.env, Memory: s.db.scheduler.Memory(), Verify: s.verifyFiles,
		Translated: func(text string) { s.record.RunsOn("Spark", text) },
	})
}

// rows starts a bound query on whichever engine runs it.
func (s *statement) rows(query logical.Query) (rowSource, error) {
	if s.onSpark(query) {
		return withSpark(s, query, s.db.spark.Start)
	}
	return s.start(query)
}

func (s *statement) explainOnSpark(query logical.Query, options explainOptions) ([]string, error) {
	if options.analyze || options.html || options.format != explain.Text {
		return nil, sqlerr.Unsupported("EXPLAIN with ANALYZE, LINEAGE or another format than TEXT on Spark")
	}
	plan, err := withSpark(s, query, s.db.spark.Explain)
	return strings.Split(strings.TrimSpace(plan), "\n"), err
}

// readURLs opens files that only the cluster can reach.
func (s *statement) readURLs(request listing.Request) (storage.Table, error) {
	if request.Format == "" && listing.FormatOf(request.Paths[0]) == listing.Parquet {
		request.Format = listing.Parquet
	}
	if request.Format != listing.Parquet || len(request.Options) > 0 {
		return nil, sqlerr.Unsupported("reading a URL other than by read_parquet without options")
	}
	return s.db.spark.ReadParquet(s.ctx, request.Paths)
}

// addFromSpark writes the rows that the cluster computes to a table.
func (s *statement) addFromSpark(c *change) ([]written, error) {
	rows, err := withSpark(s, c.query, s.db.spark.Start)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	output, err := c.write(s.tx.catalogOf(c.table.Name.Schema), s.db.scheduler.Memory(), rows.Each)
	return []written{output}, err
}

// exportFromSpark writes the rows that the cluster computes to a file of text.
func (s *statement) exportFromSpark(query logical.Query, output *export.Export) ([]*export.Part, error) {
	rows, err := withSpark(s, query, s.db.spark.Start)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	part, err := output.Write(s.db.scheduler.Memory(), s.ctx.Err, rows.Each)
	return []*export.Part{part}, err
}

// saveOnSpark has the cluster write Parquet files.
func (s *statement) saveOnSpark(query logical.Query, node *ast.Copy, columns []storage.Column, keys []int, options copy.Options) (rows int64, err error) {
	if options.Overwrite {
		return 0, sqlerr.Unsupported("OVERWRITE on Spark").WithHint("Write to a new path.")
	}
	out := spark.Output{Path: node.Path, PartitionBy: keys, Compression: string(options.Compression), GroupRows: options.GroupRows}
	for _, column := range columns {
		out.Names = append(out.Names, column.Name)
	}
	if !spark.IsURL(out.Path) {
		if out.Path, err = s.db.files.folder.Vacate(out.Path); err != nil {
			return 0, err
		}
	}
	return withSpark(s, query, func(statement spark.Statement) (int64, error) { return s.db.spark.Write(statement, out) })
}
