package format

import (
	"bufio"
	"cmp"
	"compress/bzip2"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Compression is a way to compress, by its name in COPY.
type Compression string

// The compressions. Only Parquet has Snappy.
const (
	Uncompressed Compression = "none"
	Snappy       Compression = "snappy"
	Gzip         Compression = "gzip"
	Zstd         Compression = "zstd"
	Bzip2        Compression = "bzip2"
)

// Suffix returns what ends the name of a text file that is compressed this way.
func (c Compression) Suffix() string {
	return map[Compression]string{Gzip: ".gz", Zstd: ".zst"}[c]
}

// compressions are by the extension of a file's name. Not all can be read, and fewer written.
var compressions = map[string]Compression{
	".gz": Gzip, ".gzip": Gzip, ".zst": Zstd, ".zstd": Zstd, ".bz2": Bzip2, ".bzip2": Bzip2, ".xz": "xz",
	".lzma": "lzma", ".lz": "lzip", ".lz4": "lz4", ".lzo": "lzo", ".z": "compress", ".snappy": Snappy, ".sz": Snappy,
	".br": "brotli", ".deflate": "deflate", ".zlib": "zlib", ".zip": "zip", ".7z": "7z", ".rar": "rar",
	".tar": "tar", ".tgz": "tar",
}

// CompressionOf returns the compression that a file's name ends with.
func CompressionOf(path string) Compression {
	return cmp.Or(compressions[strings.ToLower(filepath.Ext(path))], Uncompressed)
}

// WithoutCompression returns a name without the extension of its compression.
func WithoutCompression(path string) string {
	if CompressionOf(path) == Uncompressed {
		return path
	}
	return strings.TrimSuffix(path, filepath.Ext(path))
}

// Extension returns a name's extension in lower case, passing over that of a compression.
func Extension(path string) string { return strings.ToLower(filepath.Ext(WithoutCompression(path))) }

// maxZstdWindow is what the zstd program accepts without being asked for more.
const maxZstdWindow = 128 << 20

// Decompress returns what a stream of size bytes holds. Release frees the decompressor.
func (c Compression) Decompress(in io.Reader, size int64) (_ io.Reader, release func(), err error) {
	release = func() {}
	switch {
	case !slices.Contains([]Compression{Uncompressed, Gzip, Zstd, Bzip2}, c):
		err = sqlerr.Unsupported("the compression %q", c).
			WithHint("Unpack the file, or compress it with gzip, zstd or bzip2.")
	case size == 0:
	case c == Bzip2:
		in = bzip2.NewReader(in)
	case c == Gzip:
		in, err = gzip.NewReader(bufio.NewReaderSize(in, int(min(size, 64<<10))))
	case c == Zstd:
		var decoder *zstd.Decoder
		decoder, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		in, release = decoder, decoder.Close
	}
	return in, release, err
}
