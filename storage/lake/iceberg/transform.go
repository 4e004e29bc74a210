package iceberg

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/murmur3"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/lake"
	"github.com/stagecut/stagecut/storage/prune"
)

// partitionField is a transform of a column, by whose result rows are put in files.
type partitionField struct {
	SourceID  int32  `json:"source-id"`
	Transform string `json:"transform"`
}

// bounds returns what follows for a column from the least and the greatest of the transform's results, in binary
// form. A transform that is unknown says nothing.
func (p partitionField) bounds(t types.Type, low, high []byte, hasNull bool) prune.Bounds {
	name, parameter, _ := strings.Cut(strings.TrimSuffix(p.Transform, "]"), "[")
	width, _ := strconv.ParseInt(parameter, 10, 32) // Without one it is 0.
	result := types.Of(types.Int8)
	if name == "identity" || name == "truncate" {
		result = t
	}
	least, hasLeast := decode(result, low)
	most, hasMost := decode(result, high)
	b := prune.Bounds{NoNulls: !hasNull, Min: least, Max: most, MayHaveNaN: t.IsFloat()}
	switch {
	case low == nil || high == nil || !hasLeast || !hasMost:
		return prune.Bounds{}
	case name == "identity":
		b.HasRange = !math.IsNaN(least.Float + most.Float)
	case name == "truncate" && t.IsInteger() && width > 0:
		b.Max.Int += width - 1
		b.HasRange = b.Max.Int >= most.Int && most.Int < math.MaxInt32-width // The least values wrap around.
	case name == "truncate" && t.Layout() == types.Bytes && t.Kind == types.Text:
		b.HasRange, b.Max = true, lake.UpTo(most.Bytes)
	case name == "bucket" && width > 0:
		b.Lacks = func(value types.Value) bool {
			data, isKnown := hashed(t, value)
			bucket := int64(murmur3.Sum32(data)&math.MaxInt32) % width
			return isKnown && (bucket < least.Int || bucket > most.Int)
		}
	case unitStarts[name] != nil:
		return timeBounds(t, unitStarts[name], least.Int, most.Int, hasNull)
	default:
		return prune.Bounds{}
	}
	return b
}

// unitStarts gives the start of the nth unit since 1970.
var unitStarts = map[string]func(n int) time.Time{
	"year":  func(n int) time.Time { return time.Date(1970+n, 1, 1, 0, 0, 0, 0, time.UTC) },
	"month": func(n int) time.Time { return time.Date(1970, time.Month(1+n), 1, 0, 0, 0, 0, time.UTC) },
	"day":   func(n int) time.Time { return time.Date(1970, 1, 1+n, 0, 0, 0, 0, time.UTC) },
	"hour":  func(n int) time.Time { return time.Date(1970, 1, 1, n, 0, 0, 0, time.UTC) },
}

func timeBounds(t types.Type, start func(int) time.Time, least, most int64, hasNull bool) prune.Bounds {
	// Early versions of Iceberg put a time before 1970 in the next unit.
	first, end := start(int(least)-vector.Count(least <= 0)), start(int(most)+1)
	b := prune.Bounds{NoNulls: !hasNull, HasRange: first.Year() > -9999 && end.Year() < 99999}
	switch {
	case t.Kind == types.Date:
		b.Min.Int, b.Max.Int = types.TimestampToDate(first.UnixMicro()), types.TimestampToDate(end.UnixMicro()-1)
	case isTimestamp(t):
		b.Min, b.Max = atMicros(t, first.UnixMicro(), 0), atMicros(t, end.UnixMicro()-1, types.NanosPerMicro-1)
	default:
		return prune.Bounds{}
	}
	return b
}

// both returns bounds that hold where two do.
func both(t types.Type, a, b prune.Bounds) prune.Bounds {
	if !a.HasRange {
		a, b = b, a
	}
	a.NoNulls, a.OnlyNulls = a.NoNulls || b.NoNulls, a.OnlyNulls || b.OnlyNulls
	if a.Lacks == nil {
		a.Lacks = b.Lacks
	}
	if b.HasRange && types.Compare(t, b.Min, a.Min) > 0 {
		a.Min = b.Min
	}
	if b.HasRange && types.Compare(t, b.Max, a.Max) < 0 {
		a.Max = b.Max
	}
	return a
}
