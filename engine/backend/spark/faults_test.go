//go:build spark

package spark_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/slt"
)

// patience is how long a test waits for what must happen.
const patience = 5 * time.Minute

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestLargeResultStreamsInFlatMemory(t *testing.T) {
	const rowBytes, mostGrowth = 1 << 10, 48 << 20
	rows := 1 << 20
	if testing.Short() {
		rows /= 8
	}
	session := connect(t, open(t, engine.Config{Spark: cluster(t)}), "spark")
	query := fmt.Sprintf(
		"SELECT i, repeat((i %% 10)::text, %d) FROM (SELECT /*+ REPARTITION(32) */ i FROM generate_series(1, %d) i) t",
		rowBytes, rows)
	before := liveHeap()
	var growth, bytes, sum, measuredAt int64
	err := session.Run(t.Context(), query, func(result *engine.Result) error {
		for {
			batch, err := result.Next()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			if bytes == 0 {
				time.Sleep(5 * time.Second) // Rows must not pile up here meanwhile.
			}
			for row := range batch.Len {
				sum, bytes = sum+batch.Columns[0].Ints()[row], bytes+int64(len(batch.Columns[1].Bytes(row)))
			}
			if measuredAt == 0 || bytes-measuredAt > 16<<20 {
				growth, measuredAt = max(growth, liveHeap()-before), bytes
			}
		}
	})
	t.Logf("%d MB streamed, and the heap grew by at most %d MB", bytes>>20, growth>>20)
	if n := int64(rows); err != nil || bytes != n*rowBytes || sum != n*(n+1)/2 || growth > mostGrowth {
		t.Errorf("got %d bytes whose numbers sum to %d: %v", bytes, sum, err)
	}
}

// executors returns the processes that the test's own cluster has started.
func executors(t *testing.T) (pids []int) {
	lists, _ := filepath.Glob("/proc/" + os.Getenv("SPARK_PID") + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			if command, _ := os.ReadFile("/proc/" + child + "/cmdline"); strings.Contains(string(command),
				"ExecutorBackend") {
				pid, _ := strconv.Atoi(child)
				pids = append(pids, pid)
			}
		}
	}
	if len(pids) == 0 {
		t.Fatal("found no executor under SPARK_PID")
	}
	return pids
}

// awaitWork returns once each process has computed for another second.
func awaitWork(t *testing.T, pids ...int) {
	const userTimeField, ticksPerSecond = 13, 100
	ticks := func(pid int) int {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if err != nil {
			t.Fatal(err)
		}
		n, _ := strconv.Atoi(strings.Fields(string(stat))[userTimeField])
		return n
	}
	for _, pid := range pids {
		for goal, deadline := ticks(pid)+ticksPerSecond,
			time.Now().Add(patience); ticks(pid) < goal; time.Sleep(20 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("an executor stays idle")
			}
		}
	}
}

// endless takes every core of the cluster for days, so a later query can run only if it has been stopped.
const endless = "SELECT max(i % 7) FROM generate_series(1, 1000000000000000) i"

func mustBeFree(t *testing.T, session *engine.Session) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	if got, err := slt.Execute(ctx, session, "SELECT sum(i) FROM generate_series(1, 100) i"); err != nil ||
		!slices.Equal(got.Rows, []string{"5050"}) {
		t.Fatalf("the next query gave %v, %v", got.Rows, err)
	}
}

func TestJobsAreStopped(t *testing.T) {
	session := connect(t, open(t, engine.Config{Spark: cluster(t)}), "spark")
	mustBeFree(t, session)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error)
	go func() {
		_, err := slt.Execute(ctx, session, endless)
		ended <- err
	}()
	awaitWork(t, executors(t)...)
	if cancel(); codeOf(<-ended) != sqlerr.QueryCanceled {
		t.Error("the query was not cancelled")
	}
	mustBeFree(t, session)

	for _, timeout := range []string{"20ms", "100ms", "2s"} {
		mustFail(t, session, "SET LOCAL statement_timeout = '"+timeout+"'; "+endless, sqlerr.QueryCanceled, "timeout")
	}
	// The next query must not get ahead of the jobs that it is there to detect.
	time.Sleep(3 * time.Second)
	mustBeFree(t, session)

	// A session that ends, as when its client disconnects, closes its cursors.
	leaving, err := open(t, engine.Config{Spark: cluster(t)}).NewSession(engine.SessionOptions{})
	if err != nil {
		t.Fatal(err)
	}
	execute(t, leaving, "SET engine = 'spark'; BEGIN; DECLARE c CURSOR FOR "+endless)
	awaitWork(t, executors(t)...)
	leaving.Close()
	mustBeFree(t, session)
}

func TestQuerySurvivesTheLossOfAnExecutor(t *testing.T) {
	const query = "SELECT k, count(*), max(md5(i::text)) FROM (SELECT /*+ REPARTITION(8) */ i, i % 5 AS k FROM " +
		"generate_series(1, 2000000) i) t GROUP BY k ORDER BY k"
	session := connect(t, open(t, engine.Config{Spark: cluster(t)}), "local")
	want := execute(t, session, query).Rows
	execute(t, session, "SET engine = 'spark'")
	mustBeFree(t, session)
	var got slt.Outcome
	ended := make(chan error, 1)
	go func() {
		var err error
		got, err = slt.Execute(t.Context(), session, query)
		ended <- err
	}()
	victim := executors(t)[0]
	if awaitWork(t, victim); len(ended) > 0 {
		t.Fatalf("the query ended too soon: %v", <-ended)
	}
	if err := syscall.Kill(victim, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if err := <-ended; err != nil || !slices.Equal(got.Rows, want) {
		t.Errorf("got %q, %v; want %q", got.Rows, err, want)
	}
}
