package folder

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/objstore"
)

// Checksums keeps those of one file once they have been read. The zero value is ready.
type Checksums struct{ known atomic.Pointer[[]byte] }

// OpenData opens a data file, unless it is not the one that was written. No read gives a damaged byte.
func (f *Folder) OpenData(file File, kept *Checksums) (objstore.Reader, error) {
	in, err := f.fs.Open(f.DataPath(file.Name))
	if err != nil {
		return nil, err
	}
	size := file.Bytes
	if file.IsChecked() {
		size += (file.Bytes + blockBytes - 1) / blockBytes * checksumBytes
	}
	r := &checked{Reader: in, file: file}
	switch {
	case in.Size() != size:
		err = sqlerr.New(sqlerr.DataCorrupted, "it has %d bytes, and the manifest says %d", in.Size(), size)
	case !file.IsChecked():
		return in, nil
	default:
		err = r.load(kept)
	}
	if err != nil {
		in.Close()
		return nil, err
	}
	return r, nil
}

// checked reads a data file as if it had no checksums, and checks each block that it touches.
type checked struct {
	objstore.Reader
	file      File
	checksums []byte
}

func (r *checked) Size() int64 { return r.file.Bytes }

func (r *checked) load(kept *Checksums) error {
	if known := kept.known.Load(); known != nil {
		r.checksums = *known
		return nil
	}
	checksums := make([]byte, r.Reader.Size()-r.file.Bytes)
	if _, err := r.Reader.ReadAt(checksums, r.file.ChecksumsAt); err != nil {
		return err
	}
	if crc32.Checksum(checksums, castagnoli) != r.file.Checksum {
		return sqlerr.New(sqlerr.DataCorrupted, "its list of checksums does not match the manifest")
	}
	r.checksums = checksums
	kept.known.Store(&checksums)
	return nil
}

var blocks = sync.Pool{New: func() any { return new([blockBytes]byte) }}

// ReadAt reads whole blocks in place, and the others aside.
func (r *checked) ReadAt(dst []byte, offset int64) (n int, err error) {
	for n < len(dst) && err == nil {
		at, rest := offset+int64(n), dst[n:]
		if at < 0 || at >= r.file.Bytes {
			return n, io.EOF
		}
		if whole := min(int64(len(rest)), r.file.Bytes-at) / blockBytes * blockBytes; at%blockBytes == 0 && whole > 0 {
			n, err = n+int(whole), r.readBlocks(rest[:whole], at)
			continue
		}
		scratch, start := blocks.Get().(*[blockBytes]byte), at-at%blockBytes
		block := scratch[:min(blockBytes, r.file.Bytes-start)]
		err = r.readBlocks(block, start)
		n += copy(rest, block[at-start:])
		blocks.Put(scratch)
	}
	if err != nil {
		return 0, err
	}
	return n, nil
}

func (r *checked) readBlocks(dst []byte, offset int64) error {
	before := min(max(r.file.ChecksumsAt-offset, 0), int64(len(dst)))
	for i, part := range [...][]byte{dst[:before], dst[before:]} {
		if n, err := r.Reader.ReadAt(part, offset+int64(i)*(before+int64(len(r.checksums)))); n < len(part) {
			return err
		}
	}
	for block := range slices.Chunk(dst, blockBytes) {
		want := binary.LittleEndian.Uint32(r.checksums[offset/blockBytes*checksumBytes:])
		if crc32.Checksum(block, castagnoli) != want {
			return sqlerr.New(sqlerr.DataCorrupted, "the block at offset %d fails its checksum", offset)
		}
		offset += blockBytes
	}
	return nil
}
