package spill

import "bytes"

// bufferedBytes is the most that a Buffer holds in memory.
const bufferedBytes = 256 << 10

// Buffer keeps a stream so that it can be read again: in memory while it is small, and else in a file.
// The zero value is empty. It is written by one goroutine, and then read by any.
type Buffer struct {
	file File
	// The first flushed bytes are in the file, and the rest in tail.
	flushed int64
	tail    []byte
}

// Write implements io.Writer.
func (b *Buffer) Write(data []byte) (int, error) {
	if b.tail = append(b.tail, data...); len(b.tail) >= bufferedBytes {
		if _, err := b.file.Append(b.tail); err != nil {
			return 0, err
		}
		b.flushed, b.tail = b.flushed+int64(len(b.tail)), b.tail[:0]
	}
	return len(data), nil
}

// Size returns the bytes written.
func (b *Buffer) Size() int64 { return b.flushed + int64(len(b.tail)) }

// ReadAt implements io.ReaderAt.
func (b *Buffer) ReadAt(data []byte, offset int64) (n int, err error) {
	if offset < b.flushed {
		n, err = b.file.file.ReadAt(data[:min(int64(len(data)), b.flushed-offset)], offset)
		if err != nil || n == len(data) {
			return n, err
		}
	}
	more, err := bytes.NewReader(b.tail).ReadAt(data[n:], offset+int64(n)-b.flushed)
	return n + more, err
}

// Close gives the disk space back.
func (b *Buffer) Close() { b.file.Close() }
