package stagecut_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"strings"

	"github.com/stagecut/stagecut"
	"github.com/stagecut/stagecut/rdd"
)

// SQL picks the lines, and Go counts their words, in one job.
func Example() {
	ctx := context.Background()
	db, err := stagecut.Open(stagecut.Config{Threads: 2})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	_, err = db.Exec(ctx, `
		CREATE TABLE posts (author text, body text);
		INSERT INTO posts VALUES ('ann', 'cut the stage'), ('bob', 'no'), ('ann', 'the cut')`)
	if err != nil {
		log.Fatal(err)
	}

	lines, err := stagecut.QueryRDD[string](ctx, db, "SELECT body FROM posts WHERE author = 'ann'")
	if err != nil {
		log.Fatal(err)
	}
	ones := rdd.Map(rdd.FlatMap(lines, strings.FieldsSeq), func(word string) rdd.Pair[string, int] {
		return rdd.Pair[string, int]{Key: word, Value: 1}
	})
	fmt.Println(rdd.SortByKey(rdd.ReduceByKey(ones, func(a, b int) int { return a + b })).Collect(ctx))
	// Output: [(cut,2) (stage,1) (the,2)] <nil>
}

func ExampleDB_Query() {
	db, err := stagecut.Open(stagecut.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	records, err := db.Query(context.Background(), "SELECT n * n FROM generate_series(1, $1) n", 4)
	if err != nil {
		log.Fatal(err)
	}
	defer records.Release()
	for records.Next() {
		fmt.Println(records.Record().Column(0))
	}
	if err := records.Err(); err != nil {
		log.Fatal(err)
	}
	// Output: [1 4 9 16]
}

func ExampleQueryRDD() {
	ctx := context.Background()
	db, err := stagecut.Open(stagecut.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	type total struct {
		Region     sql.NullString
		OrderCount int
		Amount     float64 `db:"sum"`
	}
	totals, err := stagecut.QueryRDD[total](ctx, db, `
		SELECT region, count(*) AS order_count, sum(price)
		FROM (VALUES ('north', 1.50), ('north', 2.25), (NULL, 4.00)) AS orders (region, price)
		GROUP BY region ORDER BY region`)
	if err != nil {
		log.Fatal(err)
	}
	for row, err := range totals.All(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%+v\n", row)
	}
	// Output:
	// {Region:{String:north Valid:true} OrderCount:2 Amount:3.75}
	// {Region:{String: Valid:false} OrderCount:1 Amount:4}
}

// A query's rows join with any other RDD of the database's context.
func ExampleDB_RDDContext() {
	ctx := context.Background()
	db, err := stagecut.Open(stagecut.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	squares, err := stagecut.QueryRDD[rdd.Pair[int, int]](ctx, db,
		"SELECT n AS key, n * n AS value FROM generate_series(1, 9) n")
	if err != nil {
		log.Fatal(err)
	}
	names := rdd.Parallelize(db.RDDContext(), []rdd.Pair[int, string]{{Key: 7, Value: "seven"}})
	fmt.Println(rdd.Join(names, squares).Collect(ctx))
	// Output: [(7,(seven,49))] <nil>
}
