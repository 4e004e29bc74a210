// Package builtin is the one list of file formats. It is an engine part, not supported API.
package builtin

import (
	"bytes"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/arrow"
	"github.com/stagecut/stagecut/storage/format/csv"
	"github.com/stagecut/stagecut/storage/format/json"
	"github.com/stagecut/stagecut/storage/format/parquet"
	"github.com/stagecut/stagecut/storage/format/xlsx"
)

// Formats are those that SQL can read and write.
var Formats = []*format.Format{
	parquet.Format,
	csv.Format,
	json.Format,
	arrow.Format,
	arrow.StreamFormat,
	xlsx.Format,
}

func find(test func(*format.Format) bool) *format.Format {
	if i := slices.IndexFunc(Formats, test); i >= 0 {
		return Formats[i]
	}
	return nil
}

// Named returns the format of a name, or nil.
func Named(name string) *format.Format {
	return find(func(f *format.Format) bool { return f.Name == name })
}

// ReadBy returns the format that a function such as read_csv reads, or nil.
func ReadBy(function string) *format.Format {
	// DuckDB's other spellings.
	function = strings.Replace(strings.TrimSuffix(function, "_auto"), "_ndjson", "_json", 1)
	return find(func(f *format.Format) bool { return function == "read_"+f.Name })
}

// OfPath returns the format that a file's name tells, or nil.
func OfPath(path string) *format.Format {
	extension, isCompressed := format.Extension(path), format.CompressionOf(path) != format.Uncompressed
	return find(func(f *format.Format) bool {
		return slices.Contains(f.Extensions, extension) && (f.IsText || !isCompressed)
	})
}

// OfContent returns the format that a file's first bytes tell, or nil.
func OfContent(head []byte) *format.Format {
	return find(func(f *format.Format) bool { return f.Magic != "" && bytes.HasPrefix(head, []byte(f.Magic)) })
}

// Readers names the functions that read files, for a hint.
func Readers() string {
	names := make([]string, len(Formats))
	for i, f := range Formats {
		names[i] = "read_" + f.Name
	}
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}
