package listing

import (
	"cmp"
	"path/filepath"
	"strings"
)

// Format is a format of files, by its name in COPY.
type Format string

// The formats. Only COPY has Text.
const (
	Parquet Format = "parquet"
	CSV     Format = "csv"
	Text    Format = "text"
)

// Compression is a way to compress, by its name in COPY.
type Compression string

// The compressions. Only Parquet has Snappy.
const (
	Uncompressed Compression = "none"
	Snappy       Compression = "snappy"
	Gzip         Compression = "gzip"
	Zstd         Compression = "zstd"
)

// Suffix returns what ends the name of a text file that is compressed this way.
func (c Compression) Suffix() string {
	return map[Compression]string{Gzip: ".gz", Zstd: ".zst"}[c]
}

// compressions are by the extension of a file's name. Not all can be read, and fewer written.
var compressions = map[string]Compression{
	".gz": Gzip, ".gzip": Gzip, ".zst": Zstd, ".zstd": Zstd, ".bz2": "bzip2", ".bzip2": "bzip2", ".xz": "xz",
	".lzma": "lzma", ".lz": "lzip", ".lz4": "lz4", ".lzo": "lzo", ".z": "compress", ".snappy": Snappy, ".sz": Snappy,
	".br": "brotli", ".deflate": "deflate", ".zlib": "zlib", ".zip": "zip", ".7z": "7z", ".rar": "rar",
	".tar": "tar", ".tgz": "tar",
}

// CompressionOf returns the compression that a file's name ends with.
func CompressionOf(path string) Compression {
	return cmp.Or(compressions[strings.ToLower(filepath.Ext(path))], Uncompressed)
}

func withoutCompression(path string) string {
	if CompressionOf(path) == Uncompressed {
		return path
	}
	return strings.TrimSuffix(path, filepath.Ext(path))
}

// Extension returns a name's extension in lower case, passing over that of a compression.
func Extension(path string) string { return strings.ToLower(filepath.Ext(withoutCompression(path))) }

// FormatOf returns the format that a file's name tells, or "".
func FormatOf(path string) Format {
	switch Extension(path) {
	case ".csv", ".tsv":
		return CSV
	case ".parquet", ".parq", ".pq":
		if CompressionOf(path) == Uncompressed {
			return Parquet
		}
	}
	return ""
}

// isSkipped reports whether listings pass over a name, as they do Spark's _SUCCESS and .crc files.
func isSkipped(name string) bool {
	return isHidden(name) || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

// isHidden reports whether a name is out of a client's reach.
func isHidden(name string) bool { return strings.HasPrefix(name, ".") && name != "." }
