// Command demo writes a small sample data set, always the same, for query.sql:
//
//	go run ./examples/demo DIR
//	stagecut run --files DIR examples/demo/query.sql
package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"
)

const (
	customerCount = 5_000
	orderCount    = 200_000
	rowGroupRows  = 50_000
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: demo DIR")
	}
	dir, random := os.Args[1], rand.New(rand.NewPCG(1, 2))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(write(dir, "customers", customers(random)),
		write(dir, "orders", orders(random))); err != nil {
		log.Fatal(err)
	}
}

func customers(random *rand.Rand) arrow.Record {
	countries := []string{"India", "Brazil", "Germany", "Japan", "Kenya", "Canada"}
	b := newBuilder(
		arrow.Field{Name: "id", Type: arrow.PrimitiveTypes.Int32},
		arrow.Field{Name: "name", Type: arrow.BinaryTypes.String},
		arrow.Field{Name: "country", Type: arrow.BinaryTypes.String},
	)
	for id := int32(1); id <= customerCount; id++ {
		b.Field(0).(*array.Int32Builder).Append(id)
		b.Field(1).(*array.StringBuilder).Append(fmt.Sprint("Customer ", id))
		b.Field(2).(*array.StringBuilder).Append(skewed(random, countries))
	}
	return b.NewRecord()
}

func orders(random *rand.Rand) arrow.Record {
	statuses := []string{"shipped", "open", "returned"}
	firstDay := arrow.Date32FromTime(time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC))
	b := newBuilder(
		arrow.Field{Name: "id", Type: arrow.PrimitiveTypes.Int32},
		arrow.Field{Name: "customer_id", Type: arrow.PrimitiveTypes.Int32},
		arrow.Field{Name: "ordered_on", Type: arrow.FixedWidthTypes.Date32},
		arrow.Field{Name: "status", Type: arrow.BinaryTypes.String},
		arrow.Field{Name: "amount", Type: &arrow.Decimal128Type{Precision: 10, Scale: 2}},
	)
	for i := range int32(orderCount) {
		b.Field(0).(*array.Int32Builder).Append(1 + i)
		b.Field(1).(*array.Int32Builder).Append(1 + random.Int32N(customerCount))
		b.Field(2).(*array.Date32Builder).Append(firstDay + arrow.Date32(i*366/orderCount))
		b.Field(3).(*array.StringBuilder).Append(skewed(random, statuses))
		b.Field(4).(*array.Decimal128Builder).Append(decimal128.FromI64(100 + random.Int64N(50_000)))
	}
	return b.NewRecord()
}

// skewed picks earlier choices more often.
func skewed(random *rand.Rand, choices []string) string {
	return choices[min(random.IntN(len(choices)), random.IntN(len(choices)))]
}

func newBuilder(fields ...arrow.Field) *array.RecordBuilder {
	return array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
}

// write goes through memory, since Arrow's writer does not report every failed write.
func write(dir, name string, rows arrow.Record) error {
	var file bytes.Buffer
	table := array.NewTableFromRecords(rows.Schema(), []arrow.Record{rows})
	if err := pqarrow.WriteTable(table, &file, rowGroupRows, nil, pqarrow.DefaultWriterProps()); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name+".parquet"), file.Bytes(), 0o644)
}
