// Joins shows the partition of each row after a join, a map, a union and a full
// outer join, and how many stages each of them takes.
//
//	go run ./examples/joins
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/stagecut/stagecut/rdd"
)

type pair = rdd.Pair[string, int]

func main() {
	c := rdd.NewContext(rdd.Config{})
	keyed := func(value int, keys ...string) *rdd.RDD[pair] {
		pairs := make([]pair, len(keys))
		for i, key := range keys {
			pairs[i] = pair{Key: key, Value: value}
		}
		return rdd.Parallelize(c, pairs, rdd.Partitions(2))
	}

	joined := rdd.Join(keyed(1, "a", "b", "c", "d"), keyed(2, "a", "d", "e", "f"))
	show("join", joined)

	letters := rdd.Parallelize(c, []string{"a", "b", "c", "d"}, rdd.Partitions(2))
	mapped := rdd.Map(letters, func(key string) pair { return pair{Key: key, Value: 4} })
	show("map", mapped)

	united := mapped.Union(keyed(6, "a", "d", "e", "f"))
	show("union", united)

	// The first join's two shuffles are still held, so their stages are skipped.
	show("full outer join", rdd.FullOuterJoin(united, joined, rdd.Partitions(4)))
}

func show[T any](title string, r *rdd.RDD[T]) {
	ctx := rdd.WithObserver(context.Background(), func(job rdd.Job) {
		skipped := 0
		for _, stage := range job.Stages {
			if stage.Skipped {
				skipped++
			}
		}
		fmt.Printf("%s: stages %d, skipped %d\n", title, len(job.Stages), skipped)
	})
	partitions, err := rdd.Glom(r).Collect(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for index, rows := range partitions {
		fmt.Printf("  partition %d: %v\n", index, rows)
	}
}
