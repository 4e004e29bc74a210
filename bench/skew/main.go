// Skew shows how busy the cores are in a shuffle join where one key holds half
// the rows, with adaptive execution off and on.
package main

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

var (
	stagecut = flag.String("stagecut", "../bin/stagecut", "the `path` of the binary to measure")
	threads  = flag.Int("threads", runtime.GOMAXPROCS(0), "threads")
)

const (
	runs = 5
	// Each key of facts matches four rows of keys, so the join is most of the work.
	tables = `
		CREATE TABLE facts AS SELECT CASE WHEN n %% 2 = 0 THEN %d ELSE n / 2 %% 100000 END AS k, n AS v
			FROM generate_series(1, 20000000) n;
		CREATE TABLE keys AS SELECT n %% 100000 AS k, n AS w FROM generate_series(1, 400000) n;
		SET broadcast_threshold = 0;`
	explain = "EXPLAIN (ANALYZE, FORMAT JSON) SELECT sum(v % w) FROM facts JOIN keys USING (k);"
)

// stage is the part of EXPLAIN's output that is reported.
type stage struct {
	Parents    []int
	Tasks      int
	Skew       float64
	Millis     float64 `json:"time_ms"`
	TaskMillis float64 `json:"task_time_ms"`
}

func main() {
	flag.Parse()
	fmt.Printf("%-8s %-8s %6s %6s %8s %11s\n", "hot key", "adaptive", "tasks", "skew", "join ms", "cores busy")
	// The key decides which partition is the large one, and so how late its task starts.
	for key := range 3 {
		for _, adaptive := range []string{"off", "on"} {
			best, err := measure(key, adaptive)
			if err != nil {
				log.Fatal(err)
			}
			fmt.Printf("%-8d %-8s %6d %6.1f %8.0f %6.2f of %d\n", key, adaptive, best.Tasks, best.Skew, best.Millis,
				best.TaskMillis/best.Millis, *threads)
		}
	}
}

// measure returns the join's stage in the run where it was quickest.
func measure(key int, adaptive string) (stage, error) {
	script := fmt.Sprintf(tables, key) + "SET adaptive = " + adaptive + ";" + strings.Repeat(explain, runs)
	cmd := exec.Command(*stagecut, "run", "--format", "csv", "--threads", strconv.Itoa(*threads), "-c", script)
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return stage{}, fmt.Errorf("%w: %s", err, exit.Stderr)
	} else if err != nil {
		return stage{}, err
	}
	records, err := csv.NewReader(bytes.NewReader(output)).ReadAll()
	if err != nil {
		return stage{}, err
	}
	var joins []stage
	for header := 0; header+1 < len(records); header += 2 {
		var plan struct{ Stages []stage }
		if err := json.Unmarshal([]byte(records[header+1][0]), &plan); err != nil {
			return stage{}, err
		}
		joins = append(joins, slices.DeleteFunc(plan.Stages, func(s stage) bool { return len(s.Parents) != 2 })...)
	}
	if len(joins) != runs {
		return stage{}, fmt.Errorf("%d runs had %d stages that read two shuffles", runs, len(joins))
	}
	return slices.MinFunc(joins, func(a, b stage) int { return cmp.Compare(a.Millis, b.Millis) }), nil
}
