// Rdd times a word count and a join through Stagecut's rdd package and through
// Spark's Scala RDDs, on the same files, and checks that their answers agree.
package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"
)

var (
	data    = flag.String("data", "data", "the `folder` that keeps generated files and Spark")
	program = flag.String("jobs", "../bin/rddjobs", "the `path` of test/rddjobs, built")
	threads = flag.Int("threads", 2, "threads for each engine")
	warmUps = flag.Int("warm-ups", 2, "runs of each job that are not timed")
	runs    = flag.Int("runs", 3, "timed runs; the best is reported")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	if *threads < 1 || *runs < 1 || *warmUps < 1 {
		return errors.New("-threads, -runs and -warm-ups must be positive")
	}
	dir, err := filepath.Abs(*data)
	if err != nil {
		return err
	}
	input := filepath.Join(dir, "rdd")
	if err := generate(input); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "bench-rdd")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	cmd, err := sparkCommand(ctx, dir, scratch, input, *threads)
	if err != nil {
		return err
	}
	spark, err := start(cmd)
	if err != nil {
		return err
	}
	defer spark.stop()
	ours, err := start(exec.CommandContext(ctx, *program, input, strconv.Itoa(*threads)))
	if err != nil {
		return err
	}
	defer ours.stop()

	fmt.Printf("%-10s %12s %12s %13s\n", "job", "Stagecut ms", "Spark ms", "times as fast")
	for _, job := range []string{"wordcount", "join"} {
		if err := compare(job, ours, spark); err != nil {
			return fmt.Errorf("%s: %w", job, err)
		}
	}
	return nil
}

// compare runs a job turn by turn, so that a busy moment on the machine falls on both sides.
func compare(job string, ours, spark *side) error {
	var ourTimes, sparkTimes []time.Duration
	for range *warmUps + *runs {
		want, sparkTime, sparkErr := spark.ask(job)
		got, ourTime, err := ours.ask(job)
		if err := errors.Join(sparkErr, err); err != nil {
			return err
		}
		if got != want {
			return fmt.Errorf("our answer is %q, and Spark's is %q", got, want)
		}
		ourTimes, sparkTimes = append(ourTimes, ourTime), append(sparkTimes, sparkTime)
	}
	ourBest, sparkBest := slices.Min(ourTimes[*warmUps:]), slices.Min(sparkTimes[*warmUps:])
	fmt.Printf("%-10s %12d %12d %13.1f\n", job, ourBest.Milliseconds(), sparkBest.Milliseconds(),
		sparkBest.Seconds()/ourBest.Seconds())
	return nil
}

// side is a process that answers each job's name with one line.
type side struct {
	cmd     *exec.Cmd
	jobs    io.WriteCloser
	answers *bufio.Scanner
	log     bytes.Buffer
}

func start(cmd *exec.Cmd) (*side, error) {
	jobs, inErr := cmd.StdinPipe()
	answers, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	s := &side{cmd: cmd, jobs: jobs, answers: bufio.NewScanner(answers)}
	cmd.Stderr = &s.log
	return s, cmd.Start()
}

func (s *side) ask(job string) (string, time.Duration, error) {
	began := time.Now()
	if _, err := fmt.Fprintln(s.jobs, job); err != nil || !s.answers.Scan() {
		s.stop()
		return "", 0, fmt.Errorf("%s gave no answer:\n%s", s.cmd.Path, &s.log)
	}
	return s.answers.Text(), time.Since(began), nil
}

// stop ends the process's input, and so the process.
func (s *side) stop() {
	s.jobs.Close()
	_ = s.cmd.Wait() // A failure that matters has shown as a missing answer.
}
