// Package spark runs queries on an Apache Spark cluster, through Spark Connect. It is the one path that
// does not use our own scheduler. It is an engine part, not supported API.
//
//	logical plan -> translate, scalar -> Spark SQL -> connect -> Arrow -> carrier -> batches
//
// A query either means on Spark what it means here, or fails with 0A000 and the name of the construct.
package spark

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/stagecut/stagecut/engine/backend"
	"github.com/stagecut/stagecut/engine/backend/spark/carrier"
	"github.com/stagecut/stagecut/engine/backend/spark/connect"
	"github.com/stagecut/stagecut/engine/backend/spark/scalar"
	"github.com/stagecut/stagecut/engine/backend/spark/translate"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/explain"
)

// Config says how a cluster is reached, and how it reaches files.
type Config struct {
	// Address is sc://HOST:PORT, perhaps with parameters. Token is used unless they have one.
	Address, Token string
	// Folders are pairs DIR=URL, which say where the cluster finds our folders.
	Folders []string
	// Allowed are the URLs under which SQL may name files.
	Allowed []string
}

// settings fix all that decides an answer, whatever the cluster's own defaults are.
var settings = map[string]string{
	"spark.sql.ansi.enabled":                         "true",
	"spark.sql.caseSensitive":                        "true",
	"spark.sql.session.timeZone":                     "UTC",
	"spark.sql.timestampType":                        "TIMESTAMP_LTZ",
	"spark.sql.decimalOperations.allowPrecisionLoss": "false",
	"spark.sql.legacy.allowNegativeScaleOfDecimal":   "true",
	"spark.sql.legacy.statisticalAggregate":          "false",
	"spark.sql.ansi.enforceReservedKeywords":         "false",
	"spark.sql.crossJoin.enabled":                    "true",
	"spark.sql.analyzer.maxIterations":               "10000",
	"spark.sql.cteRecursionLevelLimit":               "-1",
	"spark.sql.cteRecursionRowLimit":                 "-1",
	"spark.sql.files.ignoreCorruptFiles":             "false",
	"spark.sql.files.ignoreMissingFiles":             "false",
	"spark.sql.legacy.parquet.nanosAsLong":           "true",
	"spark.sql.parquet.datetimeRebaseModeInRead":     "CORRECTED",
	"spark.sql.parquet.datetimeRebaseModeInWrite":    "CORRECTED",
	"spark.sql.parquet.int96RebaseModeInRead":        "CORRECTED",
	"spark.sql.parquet.int96TimestampConversion":     "false",
	"spark.sql.parquet.outputTimestampType":          "TIMESTAMP_MICROS",
	"spark.sql.execution.arrow.useLargeVarTypes":     "false",
}

// Cluster is a Spark cluster. It implements [backend.Backend].
type Cluster struct {
	client *connect.Client
	paths  paths
	// memory is charged for the rows that are sent with a query, or written here.
	memory *memory.Account
}

// Open checks a configuration. It connects only when a query needs the cluster.
func Open(config Config, account *memory.Account) (*Cluster, error) {
	address, err := connect.ParseAddress(config.Address, config.Token)
	if err != nil {
		return nil, err
	}
	paths, err := parsePaths(config.Folders, config.Allowed)
	if err != nil {
		return nil, err
	}
	client, err := connect.NewClient(address, settings)
	return &Cluster{client: client, paths: paths, memory: account}, err
}

// Close ends the session on the cluster, and with it any job that still runs.
func (c *Cluster) Close() { c.client.Close() }

func (c *Cluster) translate(s backend.Request, output translate.Output) (connect.Relation, error) {
	if s.Env.DateFormat != types.ISODates || s.Env.IntervalStyle != types.PostgresIntervals {
		return connect.SQL("", nil), scalar.Unsupported("a DateStyle or an IntervalStyle other than the default")
	}
	sources := c.newSources(s)
	text, err := translate.Query(s.Query, s.Env.Zone, sources.scan, output)
	if err == nil {
		s.Record.RunsOn("Spark", text)
	}
	return connect.SQL(text, sources.views), err
}

func unchanged(_ *scalar.Writer, _ int, value string) string { return value }

// Explain implements [backend.Backend] by Spark's physical plan.
func (c *Cluster) Explain(s backend.Request, options backend.Explain) ([]string, error) {
	if options.Analyze || options.Page != nil || options.Advise != nil || options.Format != explain.Text {
		return nil, sqlerr.Unsupported("EXPLAIN with ANALYZE, ADVISE, LINEAGE or another format than TEXT on Spark")
	}
	if write, isWrite := s.Query.Root.(*logical.Write); isWrite {
		s.Query = write.Query()
	}
	relation, err := c.translate(s, unchanged)
	if err != nil {
		return nil, err
	}
	plan, err := c.client.Explain(s.Context, relation)
	return strings.Split(strings.TrimSpace(scalar.Abridge(plan)), "\n"), inOurTerms(err)
}

// Start implements [backend.Backend].
func (c *Cluster) Start(s backend.Request) (vector.Stream, error) {
	relation, err := c.translate(s, unchanged)
	if err != nil {
		return nil, err
	}
	return c.start(s, relation.Query(), expr.Types(s.Query.Output))
}

func (c *Cluster) start(s backend.Request, plan connect.Plan, columns []types.Type) (vector.Stream, error) {
	execution, err := c.client.Execute(s.Context, plan)
	if err != nil {
		return nil, inOurTerms(err)
	}
	return &Rows{ctx: s.Context, verify: s.Verify, execution: execution, columns: columns}, nil
}

// Rows is the result of a running query. It holds one of Spark's batches at a time.
type Rows struct {
	ctx       context.Context
	verify    func() error
	execution *connect.Execution
	columns   []types.Type
	pending   []*vector.Batch
}

// Next returns a flat batch that the caller may keep, or io.EOF.
func (r *Rows) Next() (*vector.Batch, error) {
	for len(r.pending) == 0 {
		stream, err := r.execution.Next()
		if errors.Is(err, io.EOF) {
			err = cmp.Or(r.verify(), err)
		}
		if err != nil {
			return nil, inOurTerms(err)
		}
		if r.pending, err = carrier.Read(stream, r.columns); err != nil {
			// The cause may be io.EOF, which must not pass for the end of the rows.
			return nil, sqlerr.New(sqlerr.From(err).Code, "reading Spark's result: %s", err.Error())
		}
	}
	batch := r.pending[0]
	r.pending = r.pending[1:]
	return batch, r.ctx.Err()
}

// Close interrupts the query if it still runs.
func (r *Rows) Close() { r.execution.Close() }
