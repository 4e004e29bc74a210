package memory

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

const (
	// gcPercent is lower than Go's own, since a heap of pointer-free columns is quick to collect.
	gcPercent = 15
	// idleGarbage may build up however small the live heap is. Between queries that is tiny, and the
	// collector would otherwise run many times in each.
	idleGarbage = 96 << 20
	// leastHeap is what Go takes a smaller live heap for.
	leastHeap = 4 << 20
	// Under a limit below hugePagesFrom, the unused parts of huge pages would be too much of the memory.
	hugePagesFrom = 2 << 30
	// overheadBytes is what Go may hold besides the limit and its share for garbage.
	overheadBytes = 32 << 20
)

var (
	tuned    sync.Once
	ownsHeap atomic.Bool
)

// DefaultLimit returns a limit that suits the machine or the process's control group, or 0 if their size is unknown.
func DefaultLimit() int64 { return machineBytes() / 3 * 2 }

// TuneRuntime fits Go's heap to a program that is only Stagecut. An embedding program's heap is its own.
// Under a limit, which 0 is not, the collector also runs whenever garbage takes the heap much past that.
func TuneRuntime(limit int64) {
	tuned.Do(func() {
		if limit == 0 || limit >= hugePagesFrom {
			preferHugePages()
		}
		if os.Getenv("GOGC") == "" {
			pace()
		}
		ownsHeap.Store(os.Getenv("GOMEMLIMIT") == "")
		boundHeap(limit)
	})
}

func boundHeap(limit int64) {
	if limit > 0 && ownsHeap.Load() {
		debug.SetMemoryLimit(limit + limit/8 + overheadBytes)
	}
}

// pace sets the percentage at which the next collection starts, and does so again after that one.
func pace() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	heap := max(int64(live[0].Value.Uint64()), leastHeap)
	debug.SetGCPercent(int((gcPercent*max(heap-allCached.Load(), 0)+100*idleGarbage)/heap) + 1)
	runtime.AddCleanup(new([32]byte), func(struct{}) { pace() }, struct{}{})
}
