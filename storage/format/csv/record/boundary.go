package record

import (
	"bytes"
	"errors"
	"io"
)

// Boundary returns the start of a record after from and before limit, if it can
// prove one, in a file of the given size whose records have the given width.
//
// The first line after from either begins a record or goes on inside quotes.
// Both readings are followed until they meet at a record, or one proves
// malformed. So in a well-formed file the result is certain. In any other it is
// at least the start of a line, and the reader of the range that ends there fails
// if its last quote is still open: a wrong cut never goes unnoticed.
func (d Dialect) Boundary(file io.ReaderAt, size, from, limit int64, width int) (start int64, found bool, err error) {
	line, found, err := Find(file, from-1, limit-1, []byte{'\n'})
	if !found {
		return 0, false, err
	}
	if start = line + 1; d.Syntax == CopyText {
		var before [1]byte
		_, err = file.ReadAt(before[:], max(line-1, 0))
		return start, before[0] != '\\', err
	}
	if d.Quote == 0 {
		return start, true, nil
	}
	// Without a quote in reach, a field that is open here could never close.
	if _, found, err = Find(file, start, min(start+int64(d.MaxBytes), size), []byte{d.Quote}); !found {
		return start, true, err
	}
	start, found, err = d.settle(file, size, start, limit, width)
	return start, found && start < limit, err
}

// settle follows both readings of the line at start.
func (d Dialect) settle(file io.ReaderAt, size, start, limit int64, width int) (_ int64, found bool, err error) {
	outside := NewReader(io.NewSectionReader(file, start, size-start), d)
	// An opening quote, as if it stood at start-1, puts the other reader inside a field.
	inside := NewReader(io.MultiReader(bytes.NewReader([]byte{d.Quote}), io.NewSectionReader(file, start, size-start)),
		d)
	if rest, err := inside.Record(); err != nil || rest.Width > width {
		return start, true, unlessMalformed(err)
	}
	first := start - 1 + inside.Offset()
	for {
		a, b := start+outside.Offset(), start-1+inside.Offset()
		behind, survivor := outside, first
		if b < a {
			behind, survivor = inside, start
		}
		if a == b || min(a, b) >= limit {
			return a, a == b, nil
		}
		if _, err := behind.Next(width, 1); errors.Is(err, io.EOF) {
			return 0, false, nil
		} else if err != nil {
			return survivor, true, unlessMalformed(err)
		}
	}
}

// unlessMalformed returns err if it is a failure to read the file, which proves nothing about its text.
func unlessMalformed(err error) error {
	if fault, ok := errors.AsType[*Fault](err); ok && fault.Err != nil && !isAboutText(fault.Err) {
		return fault.Err
	}
	return nil
}

// Find returns the first offset at which a file has the pattern, between from and end.
func Find(file io.ReaderAt, from, end int64, pattern []byte) (at int64, found bool, err error) {
	var buffer []byte
	for overlap := int64(len(pattern) - 1); from+overlap < end; {
		if len(buffer) < usualBufferBytes/4 {
			buffer = make([]byte, max(4*len(buffer), 2<<10))
		}
		chunk := buffer[:min(int64(len(buffer)), end-from)]
		if n, err := file.ReadAt(chunk, from); n < len(chunk) {
			return 0, false, err
		}
		if i := bytes.Index(chunk, pattern); i >= 0 {
			return from + int64(i), true, nil
		}
		from += int64(len(chunk)) - overlap
	}
	return 0, false, nil
}

// HasEndMarker reports whether a file may hold the line that ends COPY's data.
func HasEndMarker(file io.ReaderAt, size int64) (bool, error) {
	_, found, err := Find(file, 0, size, []byte(endMarker))
	return found, err
}
