package stagecut

import (
	"cmp"
	"context"
	"io"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/arrowform"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
)

// Register reads records to their end, and makes a copy of them a read-only table that all sessions see.
// The table is held in memory, counts against MemoryLimit, and is never written to DBDir. It replaces a
// registered table of that name and hides a file's; that of a created table is refused. Transactions that
// are under way go on seeing what they saw, and an error changes nothing. The caller still releases records.
//
// Besides the types that [DB.Query] gives, it takes these, plain or in a dictionary or run-end encoding:
//
//	Arrow type                          SQL type
//	int8, uint8; uint16; uint32         smallint; integer; bigint
//	uint64                              numeric(20, 0)
//	float16                             real
//	large_utf8, string_view, null       text
//	the other binary types              bytea
//	date64                              date
//	times and timestamps in other units time, timestamp or, with any zone, timestamptz
//	durations and the other intervals   interval
//	the other lists                     an array
//
// The nanoseconds of times and intervals are rounded down to microseconds. Unions and other extension
// types are refused, as is a value that its SQL type cannot hold, such as text that is not UTF-8.
func (db *DB) Register(ctx context.Context, name string, records array.RecordReader) error {
	return db.inSession(ctx, func(ctx context.Context, session *engine.Session) error {
		importer, err := arrowform.NewImporter(records.Schema())
		if err != nil {
			return err
		}
		var columns []storage.Column
		for i, t := range importer.Types() {
			columns = append(columns, storage.Column{Name: records.Schema().Field(i).Name, Type: t})
		}
		return session.Register(ctx, name, columns, func(write vector.Emit) error {
			for ctx.Err() == nil && records.Next() {
				err := importer.Import(records.Record(), func(batch *vector.Batch) error {
					return cmp.Or(ctx.Err(), write(batch))
				})
				if err != nil {
					return err
				}
			}
			return readerError(records.Err())
		})
	})
}

func readerError(err error) error {
	// Some of Arrow's own readers report their end so.
	if err == nil || err == io.EOF { //nolint:errorlint // an error that wraps io.EOF is no end
		return nil
	}
	return sqlerr.New(cmp.Or(sqlerr.Code(SQLState(err)), sqlerr.IOError), "reading the records: %w", err)
}

// Unregister drops a table that [DB.Register] made. Its memory is freed once no transaction can see it.
func (db *DB) Unregister(ctx context.Context, name string) error {
	return db.inSession(ctx, func(ctx context.Context, session *engine.Session) error {
		return session.Unregister(ctx, name)
	})
}

func (db *DB) inSession(ctx context.Context, work func(context.Context, *engine.Session) error) error {
	session, err := db.embedded.NewSession()
	if err != nil {
		return err
	}
	defer session.Close()
	return session.Use(ctx, work)
}
