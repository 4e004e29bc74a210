// Package backend says what the engine needs of whatever runs a logical plan. Package local runs it as RDD
// lineage on our own scheduler, and package spark on a cluster. It is an engine part, not supported API.
package backend

import (
	"context"

	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/exec"
	"github.com/stagecut/stagecut/physical/explain"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/listing"
)

// Backend runs plans. It is safe for concurrent use.
type Backend interface {
	// Runs reports whether a bound query is for this backend. Otherwise it runs locally.
	Runs(query logical.Query, reads Reads) bool
	// OpenRemote opens files that only this backend can reach. It returns nil for any others.
	OpenRemote(ctx context.Context, request listing.Request) (storage.Table, error)
	// Start starts a query, whose rows are computed while they are read.
	Start(request Request) (vector.Stream, error)
	// Write runs a plan whose root is a [logical.Write], and commits its sink.
	Write(request Request) (rows int64, err error)
	// Explain returns the lines that show how a plan runs.
	Explain(request Request, options Explain) ([]string, error)
}

// Reads says which kinds of table a statement reads.
type Reads struct{ User, System bool }

// Request is an optimized plan with what running it takes.
type Request struct {
	Context  context.Context
	Query    logical.Query
	Env      *function.Env
	Settings exec.Settings
	// Record is the statement's in the history. It is nil unless that is kept.
	Record *history.Record
	// Verify fails if a file has changed since the plan was bound. It is for a backend that reads by path.
	Verify func() error
	// Ran, if not nil, is shown a plan that has run on this machine, before its shuffles are freed.
	Ran func(*exec.Execution)
}

// Explain is what EXPLAIN asks for.
type Explain struct {
	// Analyze runs the plan, and commits what it writes.
	Analyze bool
	Format  explain.Format
	// Page, if it is not nil, asks for the web page of a statement of that origin in place of any format.
	Page *history.Origin
	// Advise, if not nil, gives the advice to show with a plan. Metrics are nil unless that has run.
	Advise func(root *plan.Node, metrics fragment.Metrics) ([]history.Advice, error)
}

// ParquetSink is a sink of Parquet files, which a backend may write in its own way.
type ParquetSink interface {
	// ParquetFiles returns nil if the files are of another format.
	ParquetFiles() *ParquetFiles
}

// ParquetFiles describes a new folder of Parquet files.
type ParquetFiles struct {
	// Path is as SQL gave it.
	Path string
	// Claim checks that a local path is free and may be written, and returns where it is.
	Claim func() (string, error)
	Names []string
	// PartitionBy lists columns by position.
	PartitionBy []int
	Overwrite   bool
	Compression format.Compression
	// Options are those of COPY that the format has checked.
	Options []format.Option
}

// Fill opens a sink, lets work write to it, and commits it.
func Fill(ctx context.Context, sink storage.Sink, work func() error) (rows int64, err error) {
	defer sink.Close()
	if err := sink.Open(); err != nil {
		return 0, err
	}
	if err := work(); err != nil {
		return 0, err
	}
	return sink.Commit(ctx)
}
