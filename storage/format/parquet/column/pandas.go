package column

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// pandasMetadata is what pandas says of the data frame that a file holds.
type pandasMetadata struct {
	// Indexes has the name of a stored column, or a pandasRange, for each level of the index.
	Indexes []json.RawMessage `json:"index_columns"`
	Columns []struct {
		Name string `json:"field_name"`
		Type string `json:"numpy_type"`
	}
}

// pandasRange is an index of evenly spaced integers, which pandas does not store.
type pandasRange struct {
	Kind, Name        string
	Start, Stop, Step int64
}

// usePandasMetadata adds a named range index as a column, and finds the durations that fastparquet calls times.
func (s *Schema) usePandasMetadata(footer *meta.Footer) {
	var frame pandasMetadata
	_ = json.Unmarshal(footer.Metadata["pandas"], &frame) // The parts that have the expected form still count.
	for _, c := range frame.Columns {
		field := s.Field(c.Name)
		if field != nil && field.Type().Kind == types.Time && strings.HasPrefix(c.Type, "timedelta64") {
			field.Leaf.counts = ticks(types.Interval, arrowUnits[field.Leaf.Unit])
		}
	}
	for _, raw := range frame.Indexes {
		var index pandasRange
		if json.Unmarshal(raw, &index) != nil || index.Kind != "range" || !index.hasLength(footer.Rows) {
			continue
		}
		if index.Name != "" && types.CheckText(index.Name) == nil && s.Field(index.Name) == nil {
			field := NewSequence(index.Name, index.Start, index.Step)
			s.Fields, s.byName[field.Name] = append(s.Fields, field), field
		}
	}
}

// hasLength tells a file's own index from that of a larger frame, whose metadata each of its parts inherits.
func (r pandasRange) hasLength(rows int64) bool {
	isBeforeStop := func(row int64) bool {
		left := types.Widen(r.Stop).Sub(types.Widen(r.Start)).Sub(types.Product(row, r.Step))
		return left.Sign() == types.Widen(r.Step).Sign()
	}
	return r.Step != 0 && (rows == 0 || isBeforeStop(rows-1)) && !isBeforeStop(rows)
}

// periodNanos are the lengths of the periods below a day, by their present and former names.
var periodNanos = map[string]int64{
	"h": 3600e9, "H": 3600e9, "min": 60e9, "T": 60e9, "s": 1e9, "S": 1e9,
	"ms": 1e6, "L": 1e6, "us": 1e3, "U": 1e3, "ns": 1, "N": 1,
}

// periods reads each of pandas' periods as its start. They are numbered from about 1970, in units
// that a frequency names. Weeks, quarters and years also name the day or month on which they end: Q-MAR.
func periods(frequency string) *counting {
	unit, end, _ := strings.Cut(strings.TrimLeft(frequency, "0123456789"), "-")
	isEnd := func(name string) bool { return strings.EqualFold(name[:3], end) }
	lastDay, lastMonth := slices.IndexFunc(types.DayNames, isEnd), slices.IndexFunc(types.MonthNames, isEnd)
	switch {
	case periodNanos[unit] > 0:
		return ticks(types.Timestamp, periodNanos[unit])
	case unit == "D":
		return dates(func(x int64) int64 { return x })
	case unit == "W" && lastDay >= 0:
		// Week 1 of those that end on a Sunday begins on 1969-12-29.
		return dates(func(x int64) int64 { return 7*x - 10 + int64(lastDay) })
	case unit == "M":
		return dates(firstOfMonth)
	case unit == "Q" && lastMonth >= 0:
		return dates(func(x int64) int64 { return firstOfMonth(3*x + int64(lastMonth) - 11) })
	case (unit == "Y" || unit == "A") && lastMonth >= 0:
		return dates(func(x int64) int64 { return firstOfMonth(12*x + int64(lastMonth) - 11) })
	}
	return &counting{types.Date, func(int64) (int64, error) {
		return 0, sqlerr.Unsupported("a pandas period with the frequency %q", frequency)
	}}
}

func dates(start func(period int64) int64) *counting {
	return &counting{types.Date, func(x int64) (int64, error) {
		if x < types.MinDate || x > math.MaxInt32 {
			return 0, types.OutOfRange(types.Of(types.Date))
		}
		return start(x), nil
	}}
}

// firstOfMonth counts months from January 1970.
func firstOfMonth(months int64) int64 {
	years, month := types.FloorDiv(months, 12)
	return types.DateOf(1970+int(years), int(month)+1, 1)
}
