package stagecut

import (
	"context"
	"runtime"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/frontend/embedded"
	"github.com/stagecut/stagecut/frontend/embedded/gorow"
	"github.com/stagecut/stagecut/rdd"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// QueryRDD plans one query and returns its rows as an RDD of [DB.RDDContext]. It
// computes nothing: the query's stages become part of each job that uses the RDD.
// They are not adapted to real sizes, so the RDD's partitions are known at once.
// ctx bounds only the planning.
//
// The RDD sees created and registered tables as they are now, whatever happens to them later,
// until nothing can reach it or the database is closed. Other files that it reads
// must not change meanwhile.
//
// T is the type of the only column, or a struct with one exported field for each
// column. A field takes the column that its `db:"name"` tag names, or else the one
// with its own name, case and underscores aside. `db:"-"` leaves a field out, and
// the fields of an embedded struct count as T's own.
//
//	Go type                SQL types
//	bool                   boolean
//	an integer             smallint, integer, bigint, numeric of scale 0
//	float64                any number, rounded to the nearest
//	float32                real
//	time.Time, in UTC      date, timestamp, timestamptz
//	[]byte                 bytea
//	string                 any but boolean, the integers and the floats, as text
//
// To allow NULL, use a pointer to one of those, a Null type of database/sql, or
// [rdd.Optional]; a []byte is nil for NULL. Names and types that do not match are
// QueryRDD's error. A value that its field cannot hold is the action's.
func QueryRDD[T any](ctx context.Context, db *DB, sql string, args ...any) (*rdd.RDD[T], error) {
	params, err := embedded.Params(sql, args)
	if err != nil {
		return nil, err
	}
	session, err := db.embedded.NewSession()
	if err != nil {
		return nil, err
	}
	var rows *lineage.RDD[T]
	err = session.Use(ctx, func(ctx context.Context, session *engine.Session) error {
		batches, columns, err := session.Lineage(ctx, sql, params)
		if err == nil {
			rows, err = gorow.Convert[T](batches, columns, session.Zone())
		}
		return err
	})
	if err != nil {
		session.Close()
		return nil, err
	}
	// The session's transaction pins the snapshot. Every RDD made from the rows refers to their node.
	runtime.AddCleanup(rows.Node, func(session *embedded.Session) { go session.Close() }, session)
	return rdd.FromLineage(db.rdds, rows), nil
}
