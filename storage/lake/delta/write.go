package delta

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/parquet"
	"github.com/stagecut/stagecut/storage/format/parquet/column"
	"github.com/stagecut/stagecut/storage/lake"
	"github.com/stagecut/stagecut/storage/objstore"
)

// Define returns the snapshot with other columns, and makes a table of it if it is none. Keys are the positions of
// those to partition by. Its files must then all be removed.
func (s *Snapshot) Define(columns []storage.Column, keys []int) (*Snapshot, error) {
	r := newReplay(s)
	m := metadata{ID: uuid.NewString(), Configuration: map[string]string{}, CreatedTime: time.Now().UnixMilli()}
	m.Format.Provider, m.Format.Options = "parquet", map[string]string{}
	if r.protocol = cmp.Or(r.protocol, &protocol{MinReaderVersion: 1, MinWriterVersion: 2}); s.Exists() {
		m = *s.schema.metadata
	}
	if s.Exists() && s.schema.hasRules() {
		return nil, sqlerr.Unsupported("giving other columns to a Delta table that has constraints or column mapping")
	}
	named := make([]types.Field, len(columns))
	for i, c := range columns {
		named[i] = (types.Field{Name: c.Name, Type: c.Type})
		if c.Type.Contains(func(t types.Type) bool { return t.Kind == types.Timestamp }) {
			r.protocol = r.protocol.with("timestampNtz")
		}
	}
	m.PartitionColumns = []string{}
	for _, key := range keys {
		if m.PartitionColumns = append(m.PartitionColumns, columns[key].Name); columns[key].Type.IsNested() {
			return nil, sqlerr.Unsupported("partitioning a Delta table by a nested column")
		}
	}
	fields, err := fieldsFor(named)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(dataType{Type: "struct", Fields: fields})
	if err != nil {
		return nil, err
	}
	m.SchemaString, r.metadata = string(text), &m
	return r.finish()
}

// Columns returns the table's, with NOT NULL as it is declared.
func (s *Snapshot) Columns() []storage.Column {
	columns := make([]storage.Column, len(s.schema.columns))
	for i, c := range s.schema.columns {
		columns[i] = c.Column
	}
	return columns
}

// Partitions returns the positions of the columns that the table is partitioned by.
func (s *Snapshot) Partitions() []int { return s.schema.partitions }

// Layout returns the columns under the names that files have for them, and the IDs of those that files store.
func (s *Snapshot) Layout() (columns []storage.Column, ids []int32) {
	var physical func(t types.Type, m column.Mapping) types.Type
	physical = func(t types.Type, m column.Mapping) types.Type {
		if !t.IsNested() {
			return t
		}
		fields := slices.Clone(t.Fields())
		for i, part := range m.Parts {
			if part.ID != 0 { // A list's element and a map's parts have none.
				ids, fields[i].Name = append(ids, part.ID), part.Names[0]
			}
			fields[i].Type = physical(fields[i].Type, part)
		}
		return t.WithFields(fields...)
	}
	columns = lake.Plain(s.schema.columns)
	for i := 0; i < len(columns) && s.schema.mode != ""; i++ {
		m := s.schema.columns[i].Mapping
		if !slices.Contains(s.schema.partitions, i) {
			ids = append(ids, m.ID)
		}
		columns[i].Name, columns[i].Type = m.Names[0], physical(columns[i].Type, m)
	}
	return columns, ids
}

// Written is a new data file.
type Written struct{ add *add }

// Describe returns the entry of a new file at a path in the table, which has the values keys in the partition's
// columns. It reads the file's footer.
func (s *Snapshot) Describe(
	ctx context.Context, path string, keys []types.Value, data objstore.Sized,
) (Written, error) {
	a := &add{entry: entry{
		Path: (&url.URL{Path: path}).EscapedPath(), Size: data.Size(), DataChange: true,
		PartitionValues: map[string]*string{},
	}}
	columns, _ := s.Layout()
	for i, at := range s.schema.partitions {
		var err error
		if a.PartitionValues[columns[at].Name], err = partitionText(s.schema.columns[at].Column, keys[i]); err != nil {
			return Written{}, err
		}
	}
	table, err := parquet.New(ctx, path, []format.File{format.FileOf(path, data)}, parquet.Options{Columns: columns})
	if err != nil {
		return Written{}, err
	}
	all := stats{new(int64(table.Statistics().Rows)), map[string]json.RawMessage{}, map[string]json.RawMessage{},
		map[string]json.RawMessage{}}
	for i, c := range columns {
		if c.Type.IsNested() || slices.Contains(s.schema.partitions, i) {
			continue
		}
		bounds, nulls := table.Bounds(i)
		all.NullCount[c.Name] = strconv.AppendInt(nil, nulls, 10)
		if low, high := boundJSON(c.Type, bounds.Min, 0),
			boundJSON(c.Type, bounds.Max, 999); low != nil && high != nil &&
			bounds.HasRange && !bounds.MayHaveNaN {
			all.MinValues[c.Name], all.MaxValues[c.Name] = low, high
		}
	}
	text, err := json.Marshal(all)
	a.Stats = string(text)
	return Written{a}, err
}

// boundJSON returns a bound as statistics have it, or nil. A time is cut to milliseconds after adding some
// microseconds.
func boundJSON(t types.Type, value types.Value, micros int64) json.RawMessage {
	const maxBoundBytes = 64
	var text string
	switch {
	case t.IsNumber() && !math.IsInf(value.Float, 0) && !math.IsNaN(value.Float):
		return types.AppendText(nil, t, value, nil)
	case t.Kind == types.Text && len(value.Bytes) <= maxBoundBytes && utf8.ValidString(value.Bytes):
		text = value.Bytes
	case !isEveryday(t, value):
		return nil
	case t.Kind == types.Date:
		text = string(types.AppendText(nil, t, value, nil))
	case t.Kind == types.TimestampTZ:
		text = time.UnixMicro(value.Int + micros).UTC().Format("2006-01-02T15:04:05.000Z")
	case t.Kind == types.Timestamp:
		text = time.UnixMicro(value.Int + micros).UTC().Format("2006-01-02T15:04:05.000")
	default:
		return nil
	}
	quoted, _ := json.Marshal(text) // A string cannot fail.
	return quoted
}

// isEveryday reports false for a date or a time whose year does not have four digits, which others may not parse.
func isEveryday(t types.Type, value types.Value) bool {
	days := value.Int
	if t.Kind == types.Timestamp || t.Kind == types.TimestampTZ {
		days, _ = types.FloorDiv(value.Int, types.MicrosPerDay)
	} else if t.Kind != types.Date {
		return true
	}
	return days >= types.DateOf(1, 1, 1) && days <= types.DateOf(9999, 12, 31)
}

func partitionText(c storage.Column, value types.Value) (*string, error) {
	text := ""
	switch kind := c.Type.Kind; {
	case value.Null:
		return nil, nil
	case !isEveryday(c.Type, value), kind == types.Bytea:
	case kind == types.Bool:
		text = strconv.FormatBool(value.Bool)
	case kind == types.Timestamp || kind == types.TimestampTZ:
		text = time.UnixMicro(value.Int).UTC().Format("2006-01-02 15:04:05.000000")
		if kind == types.TimestampTZ {
			text = strings.Replace(text, " ", "T", 1) + "Z"
		}
	default:
		text = string(types.AppendText(nil, c.Type, value, nil))
	}
	if text == "" {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported,
			"a Delta table cannot have the value %q in its partition column %q",
			types.AppendText(nil, c.Type, value, time.UTC), c.Name).
			WithDetail("An empty string would come back as NULL, and bytes or a year past 9999 as something else.")
	}
	return &text, nil
}

// PartitionsOf returns a test for the partitions that new files are in.
func (s *Snapshot) PartitionsOf(added []Written) lake.Test {
	keyOf := func(bounds lake.Bounds) (key string) {
		for _, at := range s.schema.partitions {
			key += fmt.Sprintf("%#v", bounds(at).Min)
		}
		return key
	}
	keys := map[string]bool{}
	for _, w := range added {
		keys[keyOf(newFile(w.add, s.schema, s.Root).Bounds)] = true
	}
	return func(bounds lake.Bounds) bool { return keys[keyOf(bounds)] }
}

// Passing returns the numbers of the files that pass a test.
func (s *Snapshot) Passing(test lake.Test) (numbers []int) {
	for i, f := range s.files {
		if test(f.Bounds) {
			numbers = append(numbers, i)
		}
	}
	return numbers
}
