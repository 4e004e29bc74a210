package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// modelCores says what -cores cores would do, on a machine that lacks them. It measures the CPU time that so many
// threads cost, and works out each query's critical path from the times of its tasks.
func modelCores(ctx context.Context, o options, queries []query) error {
	alone := o
	alone.settings = append(alone.settings, fmt.Sprint("SET plan_threads = ", o.cores))
	few, many := &server{options: o, threads: o.threads}, &server{options: o, threads: o.cores}
	// With one thread no task is held up by another.
	serial := &server{options: alone, threads: 1}
	for _, s := range []*server{few, many, serial} {
		defer s.stop()
		if err := s.start(ctx); err != nil {
			return err
		}
	}
	fmt.Printf("%s: CPU time on %d and on %d threads, and a model of %[3]d cores\n\n", o.title(), o.threads, o.cores)
	fmt.Printf("%-6s %12s %12s %6s %14s %9s\n", "query", "few", "many", "ratio", "critical path", "speed-up")
	var fewTotal, manyTotal time.Duration
	var logs float64
	for _, q := range queries {
		fewCPU, fewErr := few.cpuTime(ctx, q.text, o.runs)
		manyCPU, manyErr := many.cpuTime(ctx, q.text, o.runs)
		work, path, pathErr := serial.criticalPath(ctx, q.text, o)
		if err := errors.Join(fewErr, manyErr, pathErr); err != nil {
			return fmt.Errorf("%s: %w", q.name, err)
		}
		fewTotal, manyTotal, logs = fewTotal+fewCPU, manyTotal+manyCPU, logs+math.Log(work/path)
		fmt.Printf("%-6s %9.1f ms %9.1f ms %6.2f %11.1f ms %9.1f\n", q.name,
			fewCPU.Seconds()*1e3, manyCPU.Seconds()*1e3, float64(manyCPU)/float64(fewCPU), path, work/path)
	}
	fmt.Printf("\nCPU time          %.2f s and %.2f s, ratio %.2f\nmodelled speed-up %.1f, as a geometric mean\n",
		fewTotal.Seconds(), manyTotal.Seconds(), float64(manyTotal)/float64(fewTotal),
		math.Exp(logs/float64(len(queries))))
	return nil
}

// cpuTime returns the least CPU time of some runs, after a warm-up.
func (s *server) cpuTime(ctx context.Context, text string, runs int) (least time.Duration, _ error) {
	for run := range runs + 1 {
		before, beforeErr := cpuTimeOf(s.process.Pid)
		_, err := s.query(ctx, text)
		after, afterErr := cpuTimeOf(s.process.Pid)
		if err := errors.Join(beforeErr, err, afterErr); err != nil {
			return 0, err
		}
		if run == 1 || after-before < least {
			least = after - before
		}
	}
	return least, nil
}

// cpuTimeOf adds up the time for which a process's threads have run. It needs Linux.
func cpuTimeOf(pid int) (total time.Duration, _ error) {
	files, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	if err != nil || files == nil {
		return 0, errors.New("the system does not tell threads' CPU time")
	}
	for _, file := range files {
		var nanos int64
		if text, err := os.ReadFile(file); err == nil { // A thread may have ended.
			_, _ = fmt.Sscan(string(text), &nanos)
		}
		total += time.Duration(nanos)
	}
	return total, nil
}

type measuredStage struct {
	ID      int     `json:"id"`
	Parents []int   `json:"parents"`
	Tasks   float64 `json:"task_time_ms"`
	Longest float64 `json:"longest_task_ms"`
}

// criticalPath returns the milliseconds that a query takes on one core, and the fewest that it could on -cores. A
// stage begins when its parents have ended, and takes its longest task's time or an even share of all. What is no
// task's time, such as planning, counts in full.
func (s *server) criticalPath(ctx context.Context, text string, o options) (work, path float64, _ error) {
	path = math.Inf(1)
	for range o.runs {
		start := time.Now()
		answer, err := s.query(ctx, "EXPLAIN (ANALYZE, FORMAT JSON) "+text)
		elapsed := time.Since(start).Seconds() * 1e3
		if err != nil {
			return 0, 0, err
		}
		var lines []string
		for _, row := range answer.Rows {
			lines = append(lines, row[0])
		}
		var plan struct {
			Stages []measuredStage `json:"stages"`
		}
		if err := json.Unmarshal([]byte(strings.Join(lines, "\n")), &plan); err != nil {
			return 0, 0, err
		}
		ends, inTasks, last := map[int]float64{}, 0.0, 0.0
		for _, stage := range plan.Stages {
			for _, parent := range stage.Parents {
				ends[stage.ID] = max(ends[stage.ID], ends[parent])
			}
			ends[stage.ID] += max(stage.Longest, stage.Tasks/float64(o.cores))
			inTasks, last = inTasks+stage.Tasks, max(last, ends[stage.ID])
		}
		if modelled := last + max(elapsed-inTasks, 0); modelled < path {
			work, path = elapsed, modelled
		}
	}
	return work, path, nil
}
