package engine_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/fragment"
)

// emptyFiles truncates the process's open files that were made in dir, and returns how many there were.
func emptyFiles(dir string) (emptied int) {
	handles, _ := filepath.Glob("/proc/self/fd/*") // The pattern is well formed.
	for _, handle := range handles {
		if target, err := os.Readlink(handle); err == nil && strings.HasPrefix(target, dir) &&
			os.Truncate(handle, 0) == nil {
			emptied++
		}
	}
	return emptied
}

func TestLostSpillFilesAreRecomputed(t *testing.T) {
	const query = "SELECT n, s FROM (SELECT /*+ REPARTITION(40) */ * FROM wide) t ORDER BY s, n"
	roomy := openTester(t, engine.Config{})
	roomy.do(wideRows)
	want := roomy.do(query)
	// Before the first result task there is one file, and before the second also that of the ranges.
	for _, victim := range []int{0, 1} {
		dir, emptied := t.TempDir(), 0
		t.Setenv("TMPDIR", dir)
		c := openTester(t, engine.Config{Threads: 1, MemoryLimit: 2 * smallLimit, Testing: engine.Testing{
			BatchRows: 256,
			Faults: func(stage *fragment.Stage, partition, attempt int) fragment.Fault {
				if stage.Output == nil && partition == victim && attempt == 0 {
					emptied = emptyFiles(dir)
				}
				return fragment.Fault{}
			},
		}})
		c.do(wideRows)
		if got := c.do(query); got != want || emptied == 0 {
			t.Errorf("before partition %d: %d files were emptied, and the rows are right: %t", victim,
				emptied, got == want)
		}
		c.holdsNothing()
	}
}
