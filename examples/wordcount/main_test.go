package main

import (
	"context"
	"log"
	"os"

	"github.com/stagecut/stagecut/rdd"
)

func Example() {
	if err := run(context.Background(), rdd.NewContext(rdd.Config{Threads: 2}), "testdata/stages.txt",
		os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	//       7 a
	//       4 stage
	//       3 shuffle
	//       3 the
	//       2 each
	//
	// (2) SortByKey #0 by range
	// +-(2) Map #1  [range shuffle]
	//   | (2) ReduceByKey #2 by hash  [one-to-one]
	//     +-(2) Map #3  [hash shuffle]
	//       | (2) FlatMap #4  [one-to-one]
	//         | (2) TextFile #5  [one-to-one]
	//
	// stage 0: tasks 2, rows 28, bytes shuffled 373
	// stage 1: tasks 2, rows 24, bytes shuffled 321
	// stage 2: tasks 1, rows 5, bytes shuffled 0
}
