package delta

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage/lake"
	"github.com/stagecut/stagecut/storage/objstore"
	"github.com/stagecut/stagecut/storage/prune"
)

// file is a [lake.File]. Snapshots with the same schema share it.
type file struct {
	*add
	schema *schema
	object objstore.Object
	root   string

	parsed sync.Once
	rows   int64
	stats  []columnStats
}

// columnStats has its bounds as JSON, or empty.
type columnStats struct {
	min, max string
	// nulls is -1 if it is unknown.
	nulls int64
}

func newFile(a *add, s *schema, root string) *file {
	lineage := s.ID + " " + strconv.FormatInt(a.ModificationTime, 10)
	return &file{add: a, schema: s, root: root, object: lake.Immutable(resolve(root, a.Path), a.Size, lineage)}
}

func (f *file) Object() objstore.Object    { return f.object }
func (*file) Equalities() []*lake.Equality { return nil }

func (f *file) Rows() int64 {
	f.parsed.Do(f.parseStats)
	return f.rows
}

// stats is the JSON of an add's statistics.
type stats struct {
	NumRecords *int64                     `json:"numRecords"`
	MinValues  map[string]json.RawMessage `json:"minValues"`
	MaxValues  map[string]json.RawMessage `json:"maxValues"`
	NullCount  map[string]json.RawMessage `json:"nullCount"`
}

// parseStats takes statistics that it cannot read for absent, since they only save work.
func (f *file) parseStats() {
	var all stats
	if f.rows = -1; json.Unmarshal([]byte(f.Stats), &all) != nil {
		return
	}
	f.rows, f.stats = *cmp.Or(all.NumRecords, &f.rows), make([]columnStats, len(f.schema.fields))
	for i, field := range f.schema.fields {
		name := f.schema.physicalName(field)
		nulls, err := strconv.ParseInt(string(all.NullCount[name]), 10, 64)
		if f.stats[i].nulls = -1; err == nil && !f.schema.columns[i].Type.IsNested() {
			f.stats[i] = columnStats{string(all.MinValues[name]), string(all.MaxValues[name]), nulls}
		}
	}
}

func (f *file) Bounds(index int) prune.Bounds {
	if slices.Contains(f.schema.partitions, index) {
		if value, err := f.partitionValue(index); err == nil {
			return prune.Exactly(value)
		}
		return prune.Bounds{}
	}
	if f.parsed.Do(f.parseStats); f.stats == nil {
		return prune.Bounds{}
	}
	s, t := f.stats[index], f.schema.columns[index].Type
	b := prune.Bounds{NoNulls: s.nulls == 0, OnlyNulls: s.nulls > 0 && s.nulls == f.rows && f.DeletionVector == nil}
	if !hasExactBounds(t) || f.schema.fields[index].Metadata.TypeChanges != nil && !t.IsInteger() {
		return b
	}
	var hasMin, hasMax bool
	b.Min, hasMin = parseBound(t, s.min)
	b.Max, hasMax = parseBound(t, s.max)
	// Writers cut strings short and times to milliseconds, and pass over NaN.
	switch b.HasRange, b.MayHaveNaN = hasMin && hasMax, t.IsFloat(); t.Kind {
	case types.Text:
		b.Max = lake.UpTo(b.Max.Bytes)
	case types.Timestamp, types.TimestampTZ:
		b.Min.Int, b.Max.Int = b.Min.Int-999, b.Max.Int+999
	}
	return b
}

// hasExactBounds leaves out long decimals, which some writers round to floats.
func hasExactBounds(t types.Type) bool {
	const floatDigits = 15
	return t.Kind != types.Bytea && !t.IsNested() && (t.Kind != types.Numeric || t.Digits() <= floatDigits)
}

var utc = types.Locale{Zone: time.UTC}

func parseBound(t types.Type, text string) (types.Value, bool) {
	if text == "" || text == "null" || text[0] == '"' && json.Unmarshal([]byte(text), &text) != nil {
		return types.Null, false
	}
	value, err := types.Parse(t, text, utc)
	isTime := t.Kind == types.Timestamp || t.Kind == types.TimestampTZ
	return value, err == nil && !math.IsNaN(value.Float) && (!isTime || types.IsFiniteTimestamp(value.Int))
}

func (f *file) partitionValue(index int) (types.Value, error) {
	name := f.schema.physicalName(f.schema.fields[index])
	text, found := f.PartitionValues[name]
	for other, value := range f.PartitionValues {
		if !found && strings.EqualFold(other, name) {
			text = value
		}
	}
	switch t := f.schema.columns[index].Type; {
	case text == nil || *text == "":
		return types.Null, nil
	case t.Kind == types.Bytea:
		return types.Value{Bytes: partitionBytes(*text)}, nil
	case f.schema.zone != nil && !inMicroseconds.MatchString(*text):
		return types.Parse(t, *text, types.Locale{Zone: f.schema.zone})
	default:
		return types.Parse(t, *text, utc)
	}
}

// inMicroseconds matches a time as delta-rs and Delta Kernel write it, which is in UTC.
var inMicroseconds = regexp.MustCompile(`:\d\d\.\d{6}$`)

var escapedBytes = regexp.MustCompile(`^(\\u00[[:xdigit:]]{2})+$`)

// partitionBytes undoes the escapes that delta-rs writes out where Spark has the bytes themselves.
func partitionBytes(text string) string {
	if !escapedBytes.MatchString(text) {
		return text
	}
	decoded, _ := hex.DecodeString(strings.ReplaceAll(text, `\u00`, "")) // The pattern has checked it.
	return string(decoded)
}

func (f *file) Known() (map[int]types.Value, error) {
	known := make(map[int]types.Value, len(f.schema.partitions))
	for _, index := range f.schema.partitions {
		var err error
		if known[index], err = f.partitionValue(index); err != nil {
			return nil, lake.Damaged(f.object.Path, fmt.Errorf("its partition value: %w", err))
		}
	}
	return known, nil
}
