package memory

import (
	"os"
	"runtime/debug"
	"sync"
)

const (
	// gcPercent is lower than Go's own, since a heap of pointer-free columns is quick to collect.
	gcPercent = 40
	// ballastBytes lets gcPercent of this much garbage build up before Go collects any.
	ballastBytes = 256 << 20
	// Under a limit below hugePagesFrom, the unused parts of huge pages would be too much of the memory.
	hugePagesFrom = 2 << 30
	// overheadBytes is what Go may hold besides the limit and its share for garbage.
	overheadBytes = 32 << 20
)

var (
	tuned   sync.Once
	ballast []byte //nolint:unused // It is only ever held.
)

// DefaultLimit returns a limit that suits the machine or the process's control group, or 0 if their size is unknown.
func DefaultLimit() int64 { return machineBytes() / 3 * 2 }

// TuneRuntime fits Go's heap to a program that is only Stagecut. An embedding program's heap is its own.
//
// The collector's pace follows the live heap, which is tiny between queries. A block that
// is never touched, and so takes no real memory, keeps it from running many times a query.
// Under a limit, which 0 is not, it also runs whenever garbage takes the heap much past that.
func TuneRuntime(limit int64) {
	tuned.Do(func() {
		if limit == 0 || limit >= hugePagesFrom {
			preferHugePages()
		}
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(gcPercent)
		}
		if limit > 0 && os.Getenv("GOMEMLIMIT") == "" {
			debug.SetMemoryLimit(ballastBytes + limit + limit/8 + overheadBytes)
		}
		ballast = make([]byte, ballastBytes)
	})
}
