package arrow

import (
	"context"
	"encoding/binary"
	"io"

	"github.com/apache/arrow/go/v17/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/objstore"
)

const (
	// A stream is cut into about maxPieces, each of at least pieceBytes.
	pieceBytes = 4 << 20
	maxPieces  = 64
	// A message begins with a mark and the size of its metadata, in which these fields have its kind and its body's
	// size.
	prefixBytes, kindField, bodyField = 8, 6, 10
	maxMetadataBytes                  = 16 << 20
)

// split returns a large stream as several, each of its schema and some of its record batches, so that tasks can share
// it. Anything else stays whole, and the reader reports what is wrong with it.
func split(ctx context.Context, file format.File) []format.File {
	if file.IsRemote { // Each message would take a request.
		return []format.File{file}
	}
	cuts, err := findCuts(ctx, file)
	if err != nil || len(cuts) < 3 {
		return []format.File{file}
	}
	pieces := make([]format.File, len(cuts)-1)
	for i := range pieces {
		pieces[i] = file
		pieces[i].Open = func(ctx context.Context) (objstore.Reader, error) {
			in, err := file.Open(ctx)
			return piece{in, cuts[0], cuts[i], cuts[i+1]}, err
		}
	}
	return pieces
}

// findCuts returns where some record batches begin, the first among them, and then where the last ends. There are
// none if a dictionary changes on the way.
func findCuts(ctx context.Context, file format.File) (cuts []int64, err error) {
	defer sqlerr.Contain(&err) // The library does not check the bounds of damaged metadata.
	in, err := file.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	share := max(in.Size()/maxPieces, pieceBytes)
	for at := int64(0); in.Size() > share && ctx.Err() == nil; {
		kind, size := describeMessage(in, at)
		switch {
		case at == in.Size() || size == prefixBytes:
			return append(cuts, at), nil
		case size <= 0 || size > in.Size()-at || kind != ipc.MessageRecordBatch && cuts != nil:
			return nil, nil
		case kind == ipc.MessageRecordBatch && (cuts == nil || at-cuts[len(cuts)-1] >= share):
			cuts = append(cuts, at)
		}
		at += size
	}
	return nil, ctx.Err()
}

// describeMessage returns a size of 0 for what is no message, and of prefixBytes for the end of the stream.
func describeMessage(in io.ReaderAt, at int64) (kind ipc.MessageType, size int64) {
	var prefix [prefixBytes]byte
	n, _ := in.ReadAt(prefix[:], at)
	length := binary.LittleEndian.Uint32(prefix[4:])
	switch {
	case n < prefixBytes || string(prefix[:4]) != streamMagic || length > maxMetadataBytes:
		return kind, 0
	case length == 0:
		return kind, prefixBytes
	}
	metadata := make([]byte, length)
	if n, _ := in.ReadAt(metadata, at+prefixBytes); n < len(metadata) {
		return kind, 0
	}
	message := flatbuffers.Table{Bytes: metadata, Pos: flatbuffers.GetUOffsetT(metadata)}
	body := message.GetInt64Slot(bodyField, 0)
	if body < 0 {
		return kind, 0
	}
	return ipc.MessageType(message.GetByteSlot(kindField, 0)), prefixBytes + int64(length) + body
}

// piece is a file's bytes before head, and then those from one offset to another.
type piece struct {
	objstore.Reader
	head, from, to int64
}

func (p piece) Size() int64 { return p.head + p.to - p.from }

func (p piece) ReadAt(data []byte, offset int64) (n int, err error) {
	if offset < p.head {
		n, err = p.Reader.ReadAt(data[:min(int64(len(data)), p.head-offset)], offset)
		if err != nil || n == len(data) {
			return n, err
		}
	}
	more, err := io.NewSectionReader(p.Reader, p.from, p.to-p.from).ReadAt(data[n:], offset+int64(n)-p.head)
	return n + more, err
}
