// Package spill keeps batches on disk when memory is short. It is an engine part, not supported API.
//
// A file is unlinked as soon as it is made, so not even a crash leaves it behind. It
// has no index: whoever writes a batch keeps its [Extent], with the checksum, in memory.
package spill

import (
	"errors"
	"hash/crc32"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// ErrDamaged reports bytes that cannot be read back as they were written.
var ErrDamaged = errors.New("a spill file is lost or damaged")

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	openFiles  atomic.Int64
)

// OpenFiles returns how many spill files the process has.
func OpenFiles() int { return int(openFiles.Load()) }

// File is a temporary file that is made by its first write. The zero value is ready
// to use, and is safe for concurrent use.
type File struct {
	mu   sync.Mutex
	file *os.File
	end  int64
}

// Extent is the place of one batch in a file.
type Extent struct {
	file     *os.File
	offset   int64
	Bytes    int64
	checksum uint32
}

// InUse reports whether anything has been written since the file was last closed.
func (f *File) InUse() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.file != nil
}

// Close gives the disk space back, and so loses every extent. The File may be used again.
func (f *File) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file != nil {
		_ = f.file.Close() // Its contents no longer matter.
		f.file, f.end = nil, 0
		openFiles.Add(-1)
	}
}

// Append writes data at the end of the file.
func (f *File) Append(data []byte) (Extent, error) {
	extent, err := f.allot(int64(len(data)))
	if err == nil {
		extent.checksum = crc32.Checksum(data, castagnoli)
		_, err = extent.file.WriteAt(data, extent.offset)
	}
	if err != nil {
		return Extent{}, writeError(err)
	}
	return extent, nil
}

func (f *File) allot(bytes int64) (Extent, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == nil {
		file, err := os.CreateTemp("", "stagecut-spill-")
		if err != nil {
			return Extent{}, err
		}
		if err := os.Remove(file.Name()); err != nil {
			return Extent{}, errors.Join(err, file.Close())
		}
		f.file = file
		openFiles.Add(1)
	}
	f.end += bytes
	return Extent{file: f.file, offset: f.end - bytes, Bytes: bytes}, nil
}

func writeError(err error) error {
	code := sqlerr.IOError
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG) {
		code = sqlerr.DiskFull
	}
	return sqlerr.New(code, "could not write to a spill file: %v", err).
		WithHint("Set TMPDIR to a folder with more room, or raise --memory-limit.")
}

// ReadInto fills data, which is as long as the extent, or returns [ErrDamaged].
func (e Extent) ReadInto(data []byte) error {
	if _, err := e.file.ReadAt(data, e.offset); err != nil || crc32.Checksum(data, castagnoli) != e.checksum {
		return ErrDamaged
	}
	return nil
}
