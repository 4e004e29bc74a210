package parquet

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"math/big"
	"strings"
	"testing"

	arrowtypes "github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	arrow "github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// annotated queries a file with metadata, and with two rows to a group.
func annotated(t *testing.T, pairs map[string]string, columns ...sample) *query {
	t.Helper()
	return queryOf(t, Options{}, inMemory(writeWithMetadata(t, pairs, columns, 2)).file())
}

func TestBoundsOfPolarsAreNotBelieved(t *testing.T) {
	wide := func(x int64) types.Value { return types.Value{Numeric: types.Widen(x)} }
	for _, c := range []sample{
		leaf("c", arrow.Types.FixedLenByteArray, schema.NewDecimalLogicalType(38, 0), wide(1), wide(9)),
		doubles("c", types.Value{Float: 1}, types.Value{Float: 9}),
	} {
		for writer, isBelieved := range map[string]bool{"Polars": false, "DuckDB": true} {
			data := write(t, []sample{c}, 10, arrow.WithCreatedBy(writer), arrow.WithDictionaryDefault(false))
			q := queryOf(t, Options{}, inMemory(data).file())
			// The footer now leaves out the first value.
			chunk := &q.table.files[0].footer.Groups[0].Chunks[0]
			chunk.Min = chunk.Max
			q.Filters = []expr.Expr{compareTo(q.all[0], expr.Lt, c.values[1])}
			rows, err := q.run()
			check(t, err)
			located, _ := Locate(q.table, q.Columns)
			if (len(rows) == 0) != isBelieved || located[0].Sources[0].HasMisleadingStatistics == isBelieved {
				t.Errorf("%s of %s: got %q and %+v", q.all[0].Of, writer, rows, located)
			}
		}
	}
}

func TestArrowDurations(t *testing.T) {
	for unit, want := range map[arrowtypes.TimeUnit][]string{
		arrowtypes.Second: {"-00:25:00", "25:00:00"}, arrowtypes.Millisecond: {"-00:00:01.5", "00:01:30"},
		arrowtypes.Microsecond: {"-00:00:00.0015", "00:00:00.09"},
		arrowtypes.Nanosecond:  {"-00:00:00.000002", "00:00:00.00009"},
	} {
		var stream bytes.Buffer
		fields := []arrowtypes.Field{{Name: "took", Type: &arrowtypes.DurationType{Unit: unit}}}
		check(t, ipc.NewWriter(&stream, ipc.WithSchema(arrowtypes.NewSchema(fields, nil))).Close())
		withSchema := func(n int) *query {
			encoded := base64.StdEncoding.EncodeToString(stream.Bytes()[:n])
			return annotated(t, map[string]string{"ARROW:schema": encoded}, bigints("took", -1500, 90_000))
		}
		q := withSchema(stream.Len())
		q.expect(t, want...)
		q.Filters = []expr.Expr{compareTo(q.all[0], expr.Gt, types.Value{})}
		q.expect(t, want[1])
		withSchema(stream.Len()/3).expect(t, "-1500", "90000")
	}
}

func TestRangeIndexOfPandas(t *testing.T) {
	indexed := func(index string) *query {
		frame := `{"index_columns": [{"kind": "range", ` + index + `}]}`
		return annotated(t, map[string]string{"pandas": frame}, bigints("v", 1, 2, 3))
	}
	q := indexed(`"name": "id", "start": 105, "stop": 100, "step": -2`)
	q.expect(t, "1|105", "2|103", "3|101")
	q.Filters = []expr.Expr{compareTo(q.all[1], expr.Lt, types.Value{Int: 104})}
	q.expect(t, "2|103", "3|101")
	indexed(`"name": null, "start": 0, "stop": 3, "step": 1`).expect(t, "1", "2", "3")
	indexed(`"name": "of_a_larger_frame", "start": 0, "stop": 9, "step": 1`).expect(t, "1", "2", "3")
}

func TestLegacyCalendarOfSpark(t *testing.T) {
	const version, julianYearOne = "org.apache.spark.version", -719_164
	days := leaf("d", arrow.Types.Int32, schema.DateLogicalType{}, ints(julianYearOne, -141_428, -141_427)...)
	inLegacyMode := map[string]string{version: "3.5.0", "org.apache.spark.legacyDateTime": ""}
	for _, pairs := range []map[string]string{{version: "2.4.8"}, inLegacyMode} {
		q := annotated(t, pairs, days)
		q.expect(t, "0001-01-01", "1582-10-04", "1582-10-15")
		q.Filters = []expr.Expr{compareTo(q.all[0], expr.Eq, types.Value{Int: types.DateOf(1582, 10, 4)})}
		q.expect(t, "1582-10-04")
	}
	annotated(t, map[string]string{version: "3.5.0"}, days).expect(t, "0001-12-30 BC", "1582-10-14", "1582-10-15")

	instants := leaf("t", arrow.Types.Int64, schema.NewTimestampLogicalType(true, schema.TimeUnitMicros),
		ints(julianYearOne*types.MicrosPerDay+1e6)...)
	inUTC := map[string]string{version: "2.4.8", "org.apache.spark.timeZone": "UTC"}
	annotated(t, inUTC, instants).expect(t, "0001-01-01 00:00:01+00")
	_, err := annotated(t, map[string]string{version: "2.4.8"}, instants).run()
	expectError(t, err, sqlerr.FeatureNotSupported, "legacy calendar")
}

func TestLegacyTimestampsAreInstants(t *testing.T) {
	epoch := leaf("t", arrow.Types.Int64, schema.NewTimestampLogicalType(true, schema.TimeUnitMicros), ints(0)...)
	data := write(t, []sample{epoch}, 1)
	// This is the field LogicalType. Without it the older annotation is left.
	logical, end := []byte("\x4c\x8c\x11\x1c\x2c\x00\x00\x00\x00"), len(data)-trailerBytes
	if bytes.Count(data, logical) != 1 {
		t.Fatal("the footer is not as expected")
	}
	binary.LittleEndian.PutUint32(data[end:], binary.LittleEndian.Uint32(data[end:])-uint32(len(logical)))
	queryOf(t, Options{}, inMemory(bytes.Replace(data, logical, nil, 1)).file()).expect(t, "1970-01-01 00:00:00+00")
}

func TestWideDecimalsAreExact(t *testing.T) {
	decimals := func(texts ...string) *query {
		var values []types.Value
		for _, text := range texts {
			whole, fraction, _ := strings.Cut(text, ".")
			x, _ := new(big.Int).SetString(whole+fraction+strings.Repeat("0", 38-len(fraction)), 10)
			x.Mod(x, new(big.Int).Lsh(big.NewInt(1), 256))
			values = append(values, types.Value{Bytes: string(x.FillBytes(make([]byte, 32)))})
		}
		c := leaf("c", arrow.Types.ByteArray, schema.NewDecimalLogicalType(76, 38), values...)
		return queryOf(t, Options{}, inMemory(write(t, []sample{c}, 10, arrow.WithStats(false))).file())
	}
	texts := []string{"12.5" + strings.Repeat("0", 37), "-3." + strings.Repeat("3", 38)}
	decimals(texts...).expect(t, texts...)
}

func TestStringsAreChecked(t *testing.T) {
	text, json := schema.StringLogicalType{}, schema.JSONLogicalType{}
	for _, c := range []struct {
		logical schema.LogicalType
		value   string
		want    sqlerr.Code
	}{
		{text, "a\x00b", sqlerr.CharacterNotInRepertoire}, {text, "é\x00", sqlerr.CharacterNotInRepertoire},
		{json, "\"\xe9\"", sqlerr.CharacterNotInRepertoire},
		{json, `{"a": [1,`, sqlerr.InvalidTextRepresentation}, {json, "NaN", sqlerr.InvalidTextRepresentation},
	} {
		for _, layout := range layouts {
			// These lengths are stored with different numbers of zero bytes.
			for _, length := range []int{1, 256, 257} {
				read := func(last string) error {
					values := []types.Value{{Bytes: strings.Repeat("1", length)}, {Bytes: last}}
					column := leaf("note", arrow.Types.ByteArray, c.logical, values...)
					_, err := queryOf(t, Options{}, inMemory(write(t, []sample{column}, 10, layout...)).file()).run()
					return err
				}
				check(t, read("2"))
				expectError(t, read(c.value), c.want, `"note"`)
			}
		}
	}
}
