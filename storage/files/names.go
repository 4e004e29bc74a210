package files

import (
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

// CompressionOf returns the compression that a file's name ends with.
func CompressionOf(path string) Compression {
	for _, compression := range []Compression{Gzip, Zstd} {
		if strings.EqualFold(filepath.Ext(path), compression.Suffix()) {
			return compression
		}
	}
	return Uncompressed
}

// Extension returns a name's extension in lower case, passing over that of a compression.
func Extension(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), CompressionOf(path).Suffix()))
}

// FormatOf returns the format that a file's name tells, or "".
func FormatOf(path string) Format {
	switch extension := Extension(path); {
	case extension == ".csv", extension == ".tsv":
		return CSV
	case extension == ".parquet" && CompressionOf(path) == Uncompressed:
		return Parquet
	}
	return ""
}

// isHidden reports whether listings skip a name, as they do Spark's _SUCCESS and .crc files.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}
