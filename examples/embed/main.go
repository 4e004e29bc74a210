// Embed gives Stagecut some Arrow records as a table, and queries it for Arrow records and through database/sql.
//
//	go run ./examples/embed
package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/stagecut/stagecut"
)

func main() {
	db, err := stagecut.Open(stagecut.Config{MemoryLimit: 1 << 30})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	for _, step := range []func(context.Context, *stagecut.DB) error{register, queryArrow, queryRow} {
		if err := step(context.Background(), db); err != nil {
			log.Fatal(err)
		}
	}
}

func register(ctx context.Context, db *stagecut.DB) error {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "sensor", Type: arrow.BinaryTypes.String},
		{Name: "celsius", Type: arrow.PrimitiveTypes.Float64},
	}, nil)
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	builder.Field(0).(*array.StringBuilder).AppendValues([]string{"roof", "cellar", "roof", "cellar"}, nil)
	builder.Field(1).(*array.Float64Builder).AppendValues([]float64{19, 11.5, 24, -40}, nil)
	records, err := array.NewRecordReader(schema, []arrow.Record{builder.NewRecord()})
	if err != nil {
		return err
	}
	defer records.Release()
	return db.Register(ctx, "readings", records)
}

func queryArrow(ctx context.Context, db *stagecut.DB) error {
	records, err := db.Query(ctx,
		"SELECT sensor, count(*), avg(celsius) FROM readings WHERE celsius > $1 GROUP BY 1 ORDER BY 1", -30)
	if err != nil {
		return err
	}
	defer records.Release()
	for records.Next() {
		columns := records.Record().Columns()
		sensors, counts, means := columns[0].(*array.String), columns[1].(*array.Int64), columns[2].(*array.Float64)
		for row := range sensors.Len() {
			fmt.Println(sensors.Value(row), counts.Value(row), means.Value(row))
		}
	}
	return records.Err()
}

func queryRow(ctx context.Context, db *stagecut.DB) error {
	pool := sql.OpenDB(db.Connector())
	defer pool.Close()
	var warmest float64
	if err := pool.QueryRowContext(ctx, "SELECT max(celsius) FROM readings WHERE sensor = $1", "roof").
		Scan(&warmest); err != nil {
		return err
	}
	fmt.Println("warmest", warmest)
	return nil
}
