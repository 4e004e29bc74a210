package format

import (
	"context"
	"io"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// WriteOptions say how COPY TO writes.
type WriteOptions struct {
	// Compression is empty for the format's usual one.
	Compression Compression
	// Options are the format's own.
	Options []Option
	Locale  types.Locale
	// IsForDetection says that the files are to be read without options.
	IsForDetection bool
	// FieldIDs number, for a lake table, the columns and the fields of their structs, depth first.
	FieldIDs []int32
}

// Encoding is how one COPY writes its rows.
type Encoding interface {
	// Extension ends the names of partitions' files.
	Extension() string
	// Send writes all the rows to a client, in order.
	Send(out io.Writer, rows vector.Rows) error
	// Create starts a file.
	Create(out Output) (Writer, error)
	// Check is called once the files are finished, and says how any differs from what was asked for.
	Check(isPartitioned bool) (warnings []*sqlerr.Error, err error)
}

// ParallelSender is an [Encoding] that can keep so many threads busy while it sends. Its buffers count in account.
type ParallelSender interface {
	SendParallel(out io.Writer, rows vector.Stream, threads int, account *memory.Account) error
}

// Writer fills one file. Tasks encode their rows side by side, each as pieces that go wherever there is room.
// Only at the end are the pieces of the attempts that succeeded put in order.
type Writer interface {
	// Encode writes some rows. They are in the file only if keep is called, which also gives them their place.
	Encode(turn Turn, rows vector.Rows) (keep func(), err error)
	// Finish completes the file.
	Finish(ctx context.Context) error
}

// Turn is one task's turn at a file.
type Turn struct {
	// IsFew says that the rows are too few to be encoded well by themselves.
	IsFew bool
	// Fits reports whether buffers of so many bytes may be kept.
	Fits func(bytes int64) bool
}

// Output is a file that is being written, and a place for its pieces to wait.
type Output interface {
	// Write appends to the file.
	io.Writer
	// Stash keeps bytes aside, and may be called by many at once. Fetch returns them, in buffer if they fit.
	Stash(data []byte) (Extent, error)
	Fetch(buffer []byte, extent Extent) ([]byte, error)
}

// Extent is where stashed bytes lie.
type Extent struct {
	Offset int64
	Size   int
}
