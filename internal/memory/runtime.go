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
)

var (
	tuned   sync.Once
	ballast []byte
)

// TuneRuntime fits Go's heap to a program that is only Stagecut. An embedding program's heap is its own.
//
// The collector's pace follows the live heap, which is tiny between queries. A block that
// is never touched, and so takes no real memory, keeps it from running many times a query.
func TuneRuntime() {
	tuned.Do(func() {
		if os.Getenv("NOHUGE") == "" {
			preferHugePages()
		}
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(gcPercent)
		}
		ballast = make([]byte, ballastBytes)
	})
}
