package format

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Rejects takes the bad rows that the scans of one table pass over. A row counts once, however often it is read, so
// a task may run again. It is safe for concurrent use, and its owner must free it.
type Rejects struct {
	// Table is where the rows are to be kept. If it is empty they are dropped.
	Table string
	// Keeps, unless it is 0, is how many of the first rows are kept.
	Keeps int
	// Allows, unless it is 0, is how many there may be before the scan fails.
	Allows int
	Memory *memory.Account

	mu       sync.Mutex
	rows     map[place]Reject
	reserved *memory.Reservation
	// isFreed turns away the tasks that a LIMIT has left running.
	isFreed bool
}

// Reject is a row that could not be read.
type Reject struct {
	File string
	Line int64
	// Offset tells rows on one line apart.
	Offset int64
	Kind   RejectKind
	// Column is empty unless one is to blame.
	Column string
	// Text is the row as the file has it.
	Text string
	// Code and Message are those of the error that the row would have been.
	Code    sqlerr.Code
	Message string
}

// RejectKind is a broad reason, as DuckDB names it.
type RejectKind string

// The kinds.
const (
	BadValue       RejectKind = "CAST"
	MissingColumns RejectKind = "MISSING COLUMNS"
	TooManyColumns RejectKind = "TOO MANY COLUMNS"
	BadQuotes      RejectKind = "UNQUOTED VALUE"
	BadEncoding    RejectKind = "INVALID ENCODING"
	BadSyntax      RejectKind = "INVALID JSON"
)

type place struct {
	file         string
	line, offset int64
}

func (r *Reject) place() place { return place{r.File, r.Line, r.Offset} }

func (r *Reject) size() int64 {
	const overhead = 256
	return overhead + int64(len(r.Text)+len(r.Message))
}

// AsText returns a copy of a file's bytes that a column of text can hold.
func AsText(text string) string {
	return strings.Clone(strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD"))
}

// Add notes a row, whose text need not outlast the call.
func (r *Rejects) Add(row Reject) error {
	if r.Table == "" {
		return nil
	}
	row.File, row.Text, row.Message = AsText(row.File), AsText(row.Text), AsText(row.Message)
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, isKnown := r.rows[row.place()]; isKnown || r.isFreed {
		return nil
	}
	if r.Allows > 0 && len(r.rows) == r.Allows {
		return sqlerr.New(sqlerr.InvalidTextRepresentation, "skipped more than REJECT_LIMIT (%d) rows", r.Allows).
			WithDetail("One of them is line %d of %q: %s.", row.Line, row.File, row.Message)
	}
	if r.rows == nil {
		r.rows, r.reserved = map[place]Reject{}, r.Memory.Reserve("the rejected rows")
	}
	if r.rows[row.place()] = row; r.Keeps > 0 && len(r.rows) > 2*r.Keeps {
		return r.dropLater()
	}
	return r.reserved.Grow(row.size())
}

// dropLater goes by the rows' places, so that what is kept does not depend on which task came first.
func (r *Rejects) dropLater() error {
	kept, size := r.first(), int64(0)
	clear(r.rows)
	for _, row := range kept {
		r.rows[row.place()], size = row, size+row.size()
	}
	return r.reserved.Resize(size)
}

func (r *Rejects) first() []Reject {
	rows := slices.SortedFunc(maps.Values(r.rows), func(a, b Reject) int {
		return cmp.Or(strings.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Offset, b.Offset))
	})
	return rows[:min(len(rows), cmp.Or(r.Keeps, len(rows)))]
}

// Rows returns those that are kept, by file and line.
func (r *Rejects) Rows() []Reject {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.first()
}

// Free forgets the rows.
func (r *Rejects) Free() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.rows != nil {
		r.reserved.Release()
	}
	r.rows, r.isFreed = nil, true
}
