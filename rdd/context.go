package rdd

import (
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/rdd/internal/codec"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// Config sets up a [Context]. The zero value is usable.
type Config struct {
	// Threads is how many tasks compute at once. The default is GOMAXPROCS.
	Threads int
	// MemoryLimit bounds the bytes of shuffles, persisted partitions and the
	// tables of keyed operations. What does not fit goes to disk. The default is no limit.
	MemoryLimit int64
}

// Context is the threads and memory that a set of RDDs share. It is safe for
// concurrent use and needs no closing.
type Context struct {
	scheduler *fragment.Scheduler
	history   *history.History
	codecs    *codec.Registry
}

// NewContext returns a context with threads of its own.
func NewContext(config Config) *Context {
	account := memory.NewAccount(config.MemoryLimit)
	return NewContextOn(history.New(fragment.NewScheduler(fragment.Config{Threads: config.Threads, Memory: account})))
}

// RegisterCodec lets values of T be shuffled and persisted, alone or inside
// other types. Call it before building RDDs that need it.
//
// No codec is needed for booleans, numbers, strings, time.Time (which keeps its
// instant and offset), and structs, arrays, slices, maps and pointers made of
// those. One is needed for interfaces, functions, channels, types that contain
// themselves, and structs with pointers in unexported fields.
//
// encode appends a value to buf, as an AppendBinary method does. decode is given
// exactly those bytes, and must not change or keep them. For T to be a key, equal
// values must encode alike and decode to equal values.
func RegisterCodec[T any](
	c *Context, encode func(value T, buf []byte) ([]byte, error), decode func(data []byte) (T, error),
) {
	codec.Register(c.codecs, encode, decode)
}

// Retryable marks an error as one that may pass. A task that fails with it is
// run again, up to four times in all; any other error fails the job at once.
// It returns nil for nil.
func Retryable(err error) error {
	if err == nil {
		return nil
	}
	return &lineage.TransientError{Err: err}
}
