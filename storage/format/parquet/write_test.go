package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	arrow "github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/objstore"
)

// sample is a column to write: its node in the schema, and its values as they should read back.
type sample struct {
	node   schema.Node
	values []types.Value
}

func leaf(name string, physical arrow.Type, logical schema.LogicalType, values ...types.Value) sample {
	length := -1
	if physical == arrow.Types.FixedLenByteArray {
		length = 16
	}
	return sample{schema.MustPrimitive(schema.NewPrimitiveNodeLogical(name, arrow.Repetitions.Optional, logical,
		physical, length, -1)), values}
}

func ints(xs ...int64) (values []types.Value) {
	for _, x := range xs {
		values = append(values, types.Value{Int: x})
	}
	return values
}

func bigints(name string, xs ...int64) sample {
	return leaf(name, arrow.Types.Int64, schema.NoLogicalType{}, ints(xs...)...)
}

// stored returns the values that are not NULL, converted for a writer, and the definition levels.
func stored[T any](values []types.Value, convert func(types.Value) T) (present []T, levels, _ []int16) {
	levels = make([]int16, len(values))
	for i, v := range values {
		if !v.Null {
			present, levels[i] = append(present, convert(v)), 1
		}
	}
	return present, levels, nil
}

func writeValues(writer file.ColumnChunkWriter, values []types.Value) (err error) {
	switch w := writer.(type) {
	case *file.BooleanColumnChunkWriter:
		_, err = w.WriteBatch(stored(values, func(v types.Value) bool { return v.Bool }))
	case *file.Int32ColumnChunkWriter:
		_, err = w.WriteBatch(stored(values, func(v types.Value) int32 { return int32(v.Int) + int32(v.Numeric.Lo) }))
	case *file.Int64ColumnChunkWriter:
		_, err = w.WriteBatch(stored(values, func(v types.Value) int64 { return v.Int + int64(v.Numeric.Lo) }))
	case *file.Float64ColumnChunkWriter:
		_, err = w.WriteBatch(stored(values, func(v types.Value) float64 { return v.Float }))
	case *file.ByteArrayColumnChunkWriter:
		_, err = w.WriteBatch(stored(values, func(v types.Value) arrow.ByteArray { return []byte(v.Bytes) }))
	case *file.FixedLenByteArrayColumnChunkWriter:
		_, err = w.WriteBatch(stored(values, func(v types.Value) arrow.FixedLenByteArray {
			if v.Bytes != "" {
				return []byte(v.Bytes)
			}
			return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(v.Numeric.Hi)), v.Numeric.Lo)
		}))
	}
	return err
}

// write returns a file that Arrow's writer made of the columns.
func write(t testing.TB, columns []sample, groupRows int, options ...arrow.WriterProperty) []byte {
	t.Helper()
	return writeWithMetadata(t, nil, columns, groupRows, options...)
}

func writeWithMetadata(
	t testing.TB, pairs map[string]string, columns []sample, groupRows int, options ...arrow.WriterProperty,
) []byte {
	t.Helper()
	var nodes schema.FieldList
	for _, c := range columns {
		nodes = append(nodes, c.node)
	}
	var out bytes.Buffer
	root := schema.MustGroup(schema.NewGroupNode("schema", arrow.Repetitions.Required, nodes, -1))
	writer := file.NewParquetWriter(&out, root, file.WithWriterProps(arrow.NewWriterProperties(options...)))
	for key, value := range pairs {
		check(t, writer.AppendKeyValueMetadata(key, value))
	}
	for first, rows := 0, len(columns[0].values); first < rows; first += groupRows {
		group := writer.AppendRowGroup()
		for _, c := range columns {
			chunk, err := group.NextColumn()
			check(t, err)
			check(t, writeValues(chunk, c.values[first:min(rows, first+groupRows)]))
		}
		check(t, group.Close())
	}
	check(t, writer.Close())
	return out.Bytes()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// randomColumns returns columns of every layout, with different repetition and NULLs.
func randomColumns(r *rand.Rand, rows int) []sample {
	generate := func(nullRate float64, value func(row int) types.Value) []types.Value {
		values := make([]types.Value, rows)
		for row := range values {
			// Some stretches have only NULLs, and some none.
			if values[row] = value(row); r.Float64() < nullRate*[]float64{1, 0, 1, 100}[row/700%4] {
				values[row] = types.Null
			}
		}
		return values
	}
	words := []string{"", "a", "ab", "abc", "twelve bytes", "thirteen byte", "größer", strings.Repeat("long ", 40)}
	return []sample{
		leaf("id", arrow.Types.Int64, schema.NoLogicalType{},
			generate(0, func(row int) types.Value { return types.Value{Int: int64(row)} })...),
		leaf("day", arrow.Types.Int32, schema.DateLogicalType{}, generate(0.1, func(row int) types.Value {
			return types.Value{Int: int64(row/50 + r.IntN(2)*r.IntN(2)*r.IntN(300))}
		})...),
		leaf("price", arrow.Types.Int64, schema.NewDecimalLogicalType(15, 2), generate(0, func(int) types.Value {
			return types.Value{Numeric: types.Widen(r.Int64N(40) - 20)}
		})...),
		leaf("wide", arrow.Types.FixedLenByteArray, schema.NewDecimalLogicalType(38, 0),
			generate(0.3, func(row int) types.Value {
				return types.Value{Numeric: types.Product(r.Int64N(99)-50, 1<<(row/40%62))}
			})...),
		leaf("ratio", arrow.Types.Double, schema.NoLogicalType{}, generate(0.02, func(row int) types.Value {
			return types.Value{Float: []float64{float64(row / 100), -0.5, math.NaN()}[r.IntN(2)*r.IntN(2)*r.IntN(3)]}
		})...),
		leaf("word", arrow.Types.ByteArray, schema.StringLogicalType{}, generate(0.2, func(int) types.Value {
			return types.Value{Bytes: words[r.IntN(len(words))]}
		})...),
		leaf("note", arrow.Types.ByteArray, schema.StringLogicalType{}, generate(0, func(row int) types.Value {
			return types.Value{Bytes: strconv.Itoa(1000+row/10) + "the quick brown fox"[:r.IntN(20)]}
		})...),
		leaf("flag", arrow.Types.Boolean, schema.NoLogicalType{},
			generate(0.05, func(int) types.Value { return types.Value{Bool: r.IntN(3) == 0} })...),
	}
}

// layouts are ways to write the same rows.
var layouts = map[string][]arrow.WriterProperty{
	"dictionary": {arrow.WithCompression(compress.Codecs.Snappy)},
	"fallback":   {arrow.WithDictionaryPageSizeLimit(300), arrow.WithDataPageSize(500), arrow.WithBatchSize(100)},
	"plain": {
		arrow.WithDictionaryDefault(false), arrow.WithCompression(compress.Codecs.Zstd), arrow.WithDataPageSize(9000),
	},
	"v2": {
		arrow.WithDataPageVersion(arrow.DataPageV2), arrow.WithCompression(compress.Codecs.Gzip),
		arrow.WithStats(false),
		arrow.WithDictionaryFor("flag", false), arrow.WithEncodingFor("flag", arrow.Encodings.RLE),
	},
	"delta": {
		arrow.WithDictionaryDefault(false), arrow.WithCompression(compress.Codecs.Brotli),
		arrow.WithCompressionLevel(1),
		arrow.WithEncodingFor("id", arrow.Encodings.DeltaBinaryPacked),
		arrow.WithEncodingFor("day", arrow.Encodings.DeltaBinaryPacked),
		arrow.WithEncodingFor("word", arrow.Encodings.DeltaLengthByteArray),
		arrow.WithEncodingFor("note", arrow.Encodings.DeltaByteArray),
	},
}

// memoryFile is a file in memory that counts how it is used.
type memoryFile struct {
	fstest.MapFile
	open, bytesRead atomic.Int64
}

type memoryHandle struct {
	objstore.Reader
	of *memoryFile
}

func (h memoryHandle) ReadAt(p []byte, offset int64) (int, error) {
	h.of.bytesRead.Add(int64(len(p)))
	return bytes.NewReader(h.of.Data).ReadAt(p, offset)
}

func (h memoryHandle) Close() error {
	h.of.open.Add(-1)
	return nil
}

func (m *memoryFile) file(constants ...types.Value) format.File {
	open := func(context.Context) (objstore.Reader, error) {
		m.open.Add(1)
		return memoryHandle{objstore.ReaderOf(bytes.NewReader(m.Data)), m}, nil
	}
	return format.File{Name: "sample.parquet", Constants: constants, Open: open}
}

func inMemory(data []byte) *memoryFile { return &memoryFile{MapFile: fstest.MapFile{Data: data}} }
