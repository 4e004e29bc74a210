// Wordcount prints the commonest words of a text file, and the stages that counted them.
//
//	go run ./examples/wordcount examples/wordcount/testdata/stages.txt
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/stagecut/stagecut/rdd"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: wordcount FILE")
	}
	if err := run(context.Background(), rdd.NewContext(rdd.Config{}), os.Args[1], os.Stdout); err != nil {
		log.Fatal(err)
	}
}

type count = rdd.Pair[string, int]

func run(ctx context.Context, c *rdd.Context, path string, out io.Writer) error {
	words := rdd.FlatMap(rdd.TextFile(c, path), strings.FieldsSeq)
	ones := rdd.Map(words, func(word string) count { return count{Key: word, Value: 1} })
	counts := rdd.ReduceByKey(ones, func(a, b int) int { return a + b })

	ranks := rdd.Map(counts, func(c count) rdd.Pair[count, struct{}] { return rdd.Pair[count, struct{}]{Key: c} })
	ranked := rdd.SortByKeyFunc(ranks, func(a, b count) int {
		return cmp.Or(cmp.Compare(b.Value, a.Value), cmp.Compare(a.Key, b.Key))
	})

	var job rdd.Job
	top, err := ranked.Take(rdd.WithObserver(ctx, func(j rdd.Job) { job = j }), 5)
	if err != nil {
		return err
	}
	for _, rank := range top {
		fmt.Fprintf(out, "%7d %s\n", rank.Key.Value, rank.Key.Key)
	}
	fmt.Fprintf(out, "\n%s\n", ranked.DebugString())
	for id, stage := range job.Stages {
		fmt.Fprintf(out, "stage %d: tasks %d, rows %d, bytes shuffled %d\n", id, stage.Tasks, stage.Rows,
			stage.ShuffleWriteBytes)
	}
	return nil
}
