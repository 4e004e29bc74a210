package csv

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/objstore"
)

// partitionBytesPerRow, times the rows in a batch, is the least text that is worth a task.
const partitionBytesPerRow = 256

// scan is a planned scan.
type scan struct {
	storage.ScanRequest
	partitions [][]piece
}

// piece is the rows of a file from one of its cuts up to the next.
type piece struct {
	*cuts
	index int
}

// cuts divide a file evenly. Each moves on to the start of a record when it is first
// needed, and is dropped if none can be proved before the next cut.
type cuts struct {
	file *textFile
	// moved is 0 for a cut that is yet to be looked at, and -1 for one that is dropped.
	moved []atomic.Int64
	// settled are the first cuts, in the place of moved, of a file whose bad rows are rejected.
	mu      sync.Mutex
	settled []place
}

func (c *cuts) even(i int) int64 {
	return c.file.start.offset + c.file.weight()/int64(len(c.moved))*int64(i)
}

// offset returns where piece i begins, or -1 if the piece before it takes its rows.
func (c *cuts) offset(handle objstore.Reader, i int) (int64, error) {
	f := c.file
	switch {
	case i == 0:
		return f.start.offset, nil
	case i == len(c.moved):
		return f.size(), nil
	case c.moved[i].Load() == 0:
		start, found, err := f.dialect.Boundary(handle, f.size(), c.even(i), c.even(i+1), f.width)
		if err != nil {
			return 0, err
		}
		if !found {
			start = -1
		}
		c.moved[i].Store(start)
	}
	return c.moved[i].Load(), nil
}

// bounds returns the piece's range of a seekable file.
func (p piece) bounds(handle objstore.Reader) (start, end int64, err error) {
	if start, err = p.offset(handle, p.index); start < 0 {
		return 0, 0, nil
	}
	end = -1
	for next := p.index + 1; end < 0 && err == nil; next++ {
		end, err = p.offset(handle, next)
	}
	return start, end, err
}

// Scan implements [storage.Table].
func (t *Table) Scan(request storage.ScanRequest) (storage.Scan, error) {
	s := &scan{ScanRequest: request, partitions: [][]piece{nil}}
	if s.BatchRows <= 0 {
		s.BatchRows = vector.BatchRows
	}
	files := slices.DeleteFunc(slices.Clone(t.files), func(f *textFile) bool { return request.Excludes(f.constant) })
	var total, taken int64
	for _, f := range files {
		total += f.weight()
	}
	share := max(total/int64(max(request.Partitions, 1)), int64(s.BatchRows)*partitionBytesPerRow)
	for _, f := range files {
		n := int64(1)
		if f.isSeekable() && !f.whole {
			n = max((f.weight()+share/2)/share, 1)
		}
		c := &cuts{file: f, moved: make([]atomic.Int64, n)}
		for i := range c.moved {
			if size := f.weight() / n; taken > 0 && taken+size/2 > share && len(s.partitions) < request.Partitions {
				s.partitions, taken = append(s.partitions, nil), 0
			}
			last := &s.partitions[len(s.partitions)-1]
			*last, taken = append(*last, piece{c, i}), taken+f.weight()/n
		}
	}
	return s, nil
}

func (s *scan) Partitions() int { return len(s.partitions) }
