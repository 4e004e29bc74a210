// Rddjobs is Stagecut's side of the benchmark in bench/rdd, whose Jobs.scala is
// Spark's. For each line of its input it runs the job of that name from the
// files, and prints the answer as one line.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/rdd"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: rddjobs FOLDER THREADS")
	}
	dir, c := os.Args[1], rdd.NewContext(rdd.Config{Threads: int(number(os.Args[2]))})
	jobs := map[string]func(*rdd.Context, string) *rdd.RDD[digest]{"wordcount": wordCount, "join": join}
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		job, ok := jobs[input.Text()]
		if !ok {
			log.Fatal("the jobs are wordcount and join")
		}
		total, err := job(c, dir).Reduce(context.Background(), func(a, b digest) digest {
			return digest{a.rows + b.rows, a.sum + b.sum}
		})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(total.rows, total.sum)
	}
}

// digest stands for some rows of a result, so that two answers can be compared.
type digest struct{ rows, sum int64 }

func digestOf(text string, n int64) digest {
	var hash int32 // Java's, for ASCII
	for i := range len(text) {
		hash = 31*hash + int32(text[i])
	}
	return digest{1, int64(hash) * n}
}

func wordCount(c *rdd.Context, dir string) *rdd.RDD[digest] {
	type count = rdd.Pair[string, int]
	words := rdd.FlatMap(rdd.TextFile(c, filepath.Join(dir, "text.txt")), strings.FieldsSeq)
	ones := rdd.Map(words, func(word string) count { return count{Key: word, Value: 1} })
	counts := rdd.ReduceByKey(ones, func(a, b int) int { return a + b })
	return rdd.Map(counts, func(c count) digest { return digestOf(c.Key, int64(c.Value)) })
}

func join(c *rdd.Context, dir string) *rdd.RDD[digest] {
	orders := rdd.Map(rdd.TextFile(c, filepath.Join(dir, "orders.csv")), func(line string) rdd.Pair[int64, int64] {
		customer, cents := firstTwo(line)
		return rdd.Pair[int64, int64]{Key: number(customer), Value: number(cents)}
	})
	customers := rdd.Map(rdd.TextFile(c, filepath.Join(dir, "customers.csv")),
		func(line string) rdd.Pair[int64, string] {
			customer, name := firstTwo(line)
			return rdd.Pair[int64, string]{Key: number(customer), Value: name}
		})
	return rdd.Map(rdd.Join(orders, customers), func(p rdd.Pair[int64, rdd.Joined[int64, string]]) digest {
		return digestOf(p.Value.Right, p.Value.Left)
	})
}

func firstTwo(line string) (first, second string) {
	first, rest, _ := strings.Cut(line, ",")
	second, _, _ = strings.Cut(rest, ",")
	return first, second
}

func number(text string) int64 {
	n, err := strconv.Atoi(text)
	if err != nil {
		panic(err)
	}
	return int64(n)
}
