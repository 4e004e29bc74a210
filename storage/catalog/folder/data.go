package folder

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
)

// A data file is a Parquet file with a checksum of each of its blocks. They lie before the footer, where Parquet's
// readers pass over them, and the manifest has their place and their own checksum:
//
//	pages and indexes | checksums | footer
//
// The blocks are those of the file without the checksums, and that is also what a reader here is given.
const (
	blockBytes    = 8 << 10
	checksumBytes = 4
	// A Parquet file ends with the size of its footer, and four more bytes.
	trailerBytes = 8
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// dataFileName matches the files that a database makes, or made in version 1. It never removes any other.
var dataFileName = regexp.MustCompile(`^[0-9]+-[0-9a-f]{16}\.(part|parquet)$`)

// File is a data file as the manifest has it.
type File struct {
	Name string `json:"name"`
	// Bytes leaves the checksums out.
	Bytes int64 `json:"bytes"`
	// ChecksumsAt is 0 for a file of version 1, which has none.
	ChecksumsAt int64  `json:"checksums_at,omitempty"`
	Checksum    uint32 `json:"checksum,omitempty"`
}

// IsValid reports whether a database can have made the file.
func (file File) IsValid() bool {
	return dataFileName.MatchString(file.Name) && file.ChecksumsAt >= 0 && file.ChecksumsAt <= file.Bytes
}

// IsChecked reports whether the file has checksums.
func (file File) IsChecked() bool { return file.ChecksumsAt > 0 }

// DataPath returns where a data file lies.
func (f *Folder) DataPath(name string) string { return f.path(dataFolder, name) }

// Remove removes a data file that nothing reads or lists.
func (f *Folder) Remove(name string) {
	if !f.inDoubt.Load() {
		_ = f.fs.Remove(f.DataPath(name)) // What stays is dealt with at the next start.
	}
}

// Writer takes the bytes of a Parquet file. A commit syncs them, if it gets that far.
type Writer struct {
	file   *File
	out    io.WriteCloser
	buffer *bufio.Writer
	// checksums are those of the whole blocks so far, and running that of the rest.
	checksums []byte
	running   uint32
	// held is what has come since Hold.
	held      []byte
	isHolding bool
}

// Create starts a data file of a table, and keeps its description up to date. It must be removed even if Create fails.
func (f *Folder) Create(table uint64, file *File) (*Writer, error) {
	file.Name = fmt.Sprintf("%d-%016x.part", table, rand.Uint64())
	out, err := f.fs.Create(f.DataPath(file.Name))
	if err != nil {
		return nil, Error(err)
	}
	return &Writer{file: file, out: out, buffer: bufio.NewWriter(out)}, nil
}

func (w *Writer) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		n := min(len(rest), int(blockBytes-w.file.Bytes%blockBytes))
		w.running, w.file.Bytes, rest = crc32.Update(w.running, castagnoli, rest[:n]), w.file.Bytes+int64(n), rest[n:]
		if w.file.Bytes%blockBytes == 0 {
			w.checksums, w.running = binary.LittleEndian.AppendUint32(w.checksums, w.running), 0
		}
	}
	if w.isHolding {
		w.held = append(w.held, data...)
	} else if n, err := w.buffer.Write(data); err != nil {
		return n, Error(err)
	}
	return len(data), nil
}

// Hold says that the footer may come next.
func (w *Writer) Hold() { w.isHolding = true }

// Finish completes the file, whose footer must have come after Hold.
func (w *Writer) Finish() error {
	if w.file.Bytes%blockBytes != 0 {
		w.checksums = binary.LittleEndian.AppendUint32(w.checksums, w.running)
	}
	footer := footerBytes(w.held)
	w.file.ChecksumsAt, w.file.Checksum = w.file.Bytes-footer, crc32.Checksum(w.checksums, castagnoli)
	_, err := w.buffer.Write(slices.Insert(w.held, len(w.held)-int(footer), w.checksums...))
	if err := cmp.Or(err, w.buffer.Flush(), w.out.Close()); err != nil {
		return Error(err)
	}
	return nil
}

// Abandon gives the file up, in place of Finish.
func (w *Writer) Abandon() { w.out.Close() }

// footerBytes returns the size of the footer and the trailer with which some bytes end.
func footerBytes(end []byte) int64 {
	return int64(binary.LittleEndian.Uint32(end[len(end)-trailerBytes:])) + trailerBytes
}

// AddChecksums copies a file of version 1 to a new one, which must be removed even if that fails.
func (f *Folder) AddChecksums(table uint64, from File, to *File) error {
	in, err := f.OpenData(from, nil)
	if err != nil {
		return err
	}
	defer in.Close()
	var trailer [trailerBytes]byte
	if _, err := in.ReadAt(trailer[:], max(from.Bytes-trailerBytes, 0)); err != nil {
		return err
	}
	body := from.Bytes - footerBytes(trailer[:])
	if body <= 0 {
		return errors.New("its footer claims to be larger than the file")
	}
	w, err := f.Create(table, to)
	if err != nil {
		return err
	}
	source := io.NewSectionReader(in, 0, from.Bytes)
	if _, err = io.CopyN(w, source, body); err == nil {
		w.Hold()
		_, err = io.CopyN(w, source, from.Bytes-body)
	}
	if err != nil {
		w.Abandon()
		return err
	}
	return w.Finish()
}
