package stagecut

import (
	"context"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/stagecut/stagecut/frontend/embedded"
	"github.com/stagecut/stagecut/internal/column/vector/arrowform"
)

// Query runs statements as [DB.Exec] does, and streams the rows of the last one. They are computed while
// they are read, a bounded way ahead, until ctx ends. The caller must check the reader's Err once Next is
// false, and Release it. Releasing it before the end stops the query, and rolls back what the statements
// have not committed.
//
// Records are in Go's memory, and stay valid after Next, Release and [DB.Close]. Every field is nullable.
//
//	SQL type                       Arrow type
//	boolean                        bool
//	smallint, integer, bigint      int16, int32, int64
//	real, double precision         float32, float64
//	numeric(p, s)                  decimal128(p, s) or decimal256, with 38 digits if none are declared
//	text, varchar, char            utf8
//	json, jsonb                    utf8, marked arrow.json
//	bytea                          binary
//	uuid                           fixed_size_binary[16], marked arrow.uuid
//	date                           date32
//	time                           time64[us]
//	timestamp, timestamptz         timestamp[us], the second with the zone UTC
//	interval                       month_day_nano_interval
//	timestamp_ns, timestamptz_ns   timestamp[ns]
//	an array, a struct, a map      list, struct, map
//	oid; regclass and its kin      uint32; utf8
//
// A date or timestamp of infinity is its integer's greatest value, and -infinity the negation of that.
func (db *DB) Query(ctx context.Context, sql string, args ...any) (array.RecordReader, error) {
	session, err := db.embedded.NewSession()
	if err != nil {
		return nil, err
	}
	rows, err := session.Query(ctx, sql, args)
	if err == nil && session.InTransaction() {
		err = errUncommitted
	}
	if err != nil {
		session.Close()
		return nil, err
	}
	fields := make([]arrow.Field, len(rows.Columns))
	for i, column := range rows.Columns {
		fields[i] = arrowform.Field(column.Name, column.Type)
	}
	return &records{session: session, rows: rows, schema: arrow.NewSchema(fields, nil)}, nil
}

// records is a query's rows as an [array.RecordReader].
type records struct {
	session *embedded.Session
	schema  *arrow.Schema
	// rows is nil after the end.
	rows    *embedded.Rows
	current arrow.Record
	err     error
	// retained counts the references besides the first.
	retained atomic.Int64
}

func (r *records) Schema() *arrow.Schema { return r.schema }
func (r *records) Record() arrow.Record  { return r.current }
func (r *records) Err() error            { return r.err }
func (r *records) Retain()               { r.retained.Add(1) }

func (r *records) Release() {
	if r.retained.Add(-1) < 0 {
		r.session.Close()
	}
}

func (r *records) Next() bool {
	if r.rows == nil {
		return false
	}
	batch, err := r.rows.Next()
	if r.current, r.err = nil, err; batch != nil {
		r.current, err = arrowform.Export(r.schema, batch)
		r.err = embedded.Explained(err)
	}
	if r.current == nil {
		r.rows = nil
		r.session.Close()
	}
	return r.current != nil
}
