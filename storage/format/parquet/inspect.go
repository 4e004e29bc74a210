package parquet

import (
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/parquet/column"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
	"github.com/stagecut/stagecut/storage/objstore"
)

// These tables show footers, under the names that DuckDB gives the columns.

// MetadataTable has a row for each column chunk of some files.
func MetadataTable(files []format.File) *format.Streamed {
	return footerTable(files, chunkRows, `file_name:text row_group_id row_group_num_rows row_group_num_columns
		row_group_bytes column_id num_values path_in_schema:text type:text stats_min:text stats_max:text
		stats_null_count stats_distinct_count stats_min_value:text stats_max_value:text compression:text encodings:text
		dictionary_page_offset data_page_offset total_compressed_size total_uncompressed_size bloom_filter_offset
		bloom_filter_length row_group_compressed_bytes`)
}

// SchemaTable has a row for each element of some files' schemas.
func SchemaTable(files []format.File) *format.Streamed {
	return footerTable(files, elementRows, `file_name:text name:text type:text type_length repetition_type:text
		num_children converted_type:text scale precision field_id logical_type:text sql_type:text column_id`)
}

// footerTable takes the names of columns, which are bigint unless they are marked as text.
func footerTable(
	files []format.File, rowsOf func(name string, f *footer, zone *time.Location) iter.Seq[[]types.Value], names string,
) *format.Streamed {
	t := &format.Streamed{Files: files}
	for name := range strings.FieldsSeq(names) {
		name, isText := strings.CutSuffix(name, ":text")
		if t.Stored = append(t.Stored, storage.Column{Name: name, Type: types.Of(types.Int8)}); isText {
			t.Stored[len(t.Stored)-1].Type = types.Of(types.Text)
		}
	}
	t.Decode = func(file *format.File, in objstore.Reader, env *function.Env, emit vector.Emit) error {
		data, err := readFooter(in, in.Size(), nil)
		var parsed *footer
		if err == nil {
			parsed, err = parseFooter(data, in.Size())
		}
		if err != nil {
			return (&tableFile{File: *file}).blame("", err)
		}
		return storage.EmitValues(t.Stored, rowsOf(file.Name, parsed, env.Zone), emit)
	}
	return t
}

func textValue(text string) types.Value { return storage.TextOrNull(format.AsText(text)) }

func numberIf[N int | int32 | int64](isKnown bool, n N) types.Value {
	return types.Value{Int: int64(n), Null: !isKnown}
}

// nth returns a word of a list, or NULL.
func nth[N ~int32 | ~int64](n N, words string) types.Value {
	if list := strings.Fields(words); n >= 0 && int(n) < len(list) && list[n] != "-" {
		return types.Value{Bytes: list[n]}
	}
	return types.Null
}

const (
	physicalNames = "BOOLEAN INT32 INT64 INT96 FLOAT DOUBLE BYTE_ARRAY FIXED_LEN_BYTE_ARRAY"
	codecNames    = "UNCOMPRESSED SNAPPY GZIP LZO BROTLI LZ4 ZSTD LZ4_RAW"
	encodingNames = `PLAIN - PLAIN_DICTIONARY RLE BIT_PACKED DELTA_BINARY_PACKED DELTA_LENGTH_BYTE_ARRAY
		DELTA_BYTE_ARRAY RLE_DICTIONARY BYTE_STREAM_SPLIT`
	meaningNames = "- STRING MAP LIST ENUM DECIMAL DATE TIME TIMESTAMP INTERVAL INT UNKNOWN JSON BSON UUID FLOAT16"
	unitNames    = "- MILLIS MICROS NANOS"
)

func chunkRows(name string, f *footer, zone *time.Location) iter.Seq[[]types.Value] {
	paths := leafPaths(f.Footer.Schema)
	return func(yield func([]types.Value) bool) {
		for id, group := range f.Groups {
			var bytes, compressed int64
			for _, c := range group.Chunks {
				bytes, compressed = bytes+c.UncompressedSize, compressed+c.Size
			}
			for i, c := range group.Chunks {
				least, most := boundText(f.Leaves[i], c.Min, zone), boundText(f.Leaves[i], c.Max, zone)
				if !yield([]types.Value{
					textValue(name), {Int: int64(id)}, {Int: group.Rows}, {Int: int64(len(group.Chunks))}, {Int: bytes},
					{Int: int64(i)}, {Int: c.Values}, textValue(paths[i]), nth(c.Physical, physicalNames), least, most,
					numberIf(c.Nulls >= 0, c.Nulls), numberIf(c.Distinct >= 0, c.Distinct), least, most,
					nth(c.Codec, codecNames), encodingsText(c.Encodings), numberIf(c.DictionarySize > 0, c.Start),
					{Int: c.Start + c.DictionarySize}, {Int: c.Size}, {Int: c.UncompressedSize},
					numberIf(c.Bloom > 0, c.Bloom), numberIf(c.BloomSize > 0, c.BloomSize), {Int: compressed},
				}) {
					return
				}
			}
		}
	}
}

func encodingsText(set uint16) types.Value {
	var names []string
	for encoding, name := range strings.Fields(encodingNames) {
		if set>>encoding&1 != 0 {
			names = append(names, name)
		}
	}
	return textValue(strings.Join(names, ", "))
}

func boundText(leaf *column.Leaf, raw []byte, zone *time.Location) types.Value {
	value, of := leaf.Bound(raw)
	switch {
	case value.Null:
		return value
	case of.Layout() == types.Bytes && of.Kind != types.Bytea && (of.Kind != types.UUID || len(raw) != 16):
		return types.Value{Bytes: format.AsText(value.Bytes)} // A writer may have cut it anywhere.
	}
	return types.Value{Bytes: string(types.AppendText(nil, of, value, zone))}
}

// leafPaths returns the names on the way to each leaf.
func leafPaths(schema []meta.Element) (paths []string) {
	var names []string
	left := []int32{schema[0].Children}
	for _, e := range schema[1:] {
		for len(left) > 1 && left[len(left)-1] == 0 {
			left, names = left[:len(left)-1], names[:len(names)-1]
		}
		if left[len(left)-1]--; e.Physical == meta.Group {
			left, names = append(left, e.Children), append(names, e.Name)
		} else {
			paths = append(paths, strings.Join(append(names, e.Name), ", "))
		}
	}
	return paths
}

func elementRows(name string, f *footer, _ *time.Location) iter.Seq[[]types.Value] {
	return func(yield func([]types.Value) bool) {
		leaves := f.Leaves
		for id, e := range f.Footer.Schema {
			sqlType, isDecimal := types.Null, e.Meaning == meta.Decimal
			if e.Physical != meta.Group && id > 0 && len(leaves) > 0 {
				_, of := leaves[0].Bound(nil)
				sqlType, leaves = textValue(of.String()), leaves[1:]
			}
			if !yield([]types.Value{
				textValue(name), {Bytes: format.AsText(e.Name)}, nth(e.Physical, physicalNames),
				numberIf(e.Physical == meta.FixedByteArray, e.Length), nth(e.Repetition, "REQUIRED OPTIONAL REPEATED"),
				numberIf(e.Physical == meta.Group, e.Children), textValue(convertedName(e.Logical)),
				numberIf(isDecimal, e.Scale), numberIf(isDecimal, e.Precision), numberIf(e.HasID, e.ID),
				textValue(logicalName(e.Logical)), sqlType, {Int: int64(id)},
			}) {
				return
			}
		}
	}
}

// convertedName returns the older annotation that means the like, if there is one.
func convertedName(l meta.Logical) string {
	switch name := nth(l.Meaning, meaningNames).Bytes; l.Meaning {
	case meta.String:
		return "UTF8"
	case meta.Integer:
		if l.Unsigned {
			name = "UINT"
		}
		return fmt.Sprintf("%s_%d", name, l.Bits)
	case meta.Time, meta.Timestamp:
		if l.Unit != meta.Nanos {
			return name + "_" + nth(l.Unit, unitNames).Bytes
		}
	case meta.Map, meta.List, meta.Enum, meta.Decimal, meta.Date, meta.Interval, meta.JSON:
		return name
	}
	return ""
}

// logicalName returns an annotation as Parquet's specification writes it.
func logicalName(l meta.Logical) string {
	name := nth(l.Meaning, meaningNames).Bytes
	switch l.Meaning {
	case meta.Decimal:
		return fmt.Sprintf("%s(%d, %d)", name, l.Precision, l.Scale)
	case meta.Integer:
		return fmt.Sprintf("%s(%d, %t)", name, l.Bits, !l.Unsigned)
	case meta.Time, meta.Timestamp:
		return fmt.Sprintf("%s(isAdjustedToUTC=%t, unit=%s)", name, l.UTC, nth(l.Unit, unitNames).Bytes)
	}
	return name
}
