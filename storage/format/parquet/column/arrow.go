package column

import (
	"encoding/json"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// int128Digits is the precision that holds every integer of 128 bits.
const int128Digits = 39

// counting says what a leaf's integers count, where only the writer's own metadata tells.
type counting struct {
	kind types.Kind
	// decode gives the days of a date, the microseconds of a timestamp or an interval, or a truth value.
	// It never descends, so bounds stay bounds.
	decode func(int64) (int64, error)
}

// arrowUnits are the nanoseconds in each of Arrow's units of time.
var arrowUnits = [...]int64{1e9, 1e6, 1e3, 1}

// ticks counts a unit of so many nanoseconds. An interval's are rounded down.
func ticks(kind types.Kind, nanos int64) *counting {
	if nanos == 1 && kind != types.Interval {
		return &counting{types.Of(kind).InNanos().Kind, func(x int64) (int64, error) { return x, nil }}
	}
	return &counting{kind, func(x int64) (int64, error) {
		if nanos == 1 {
			micros, _ := types.FloorDiv(x, 1000)
			return micros, nil
		}
		micros := types.Product(x, nanos/1000)
		if !micros.IsNarrow() {
			return 0, types.OutOfRange(types.Of(kind))
		}
		return int64(micros.Lo), nil
	}}
}

// useArrowSchema gives back their meaning to the values that an Arrow writer stored without one.
func (s *Schema) useArrowSchema(footer *meta.Footer) {
	columns := meta.ParseArrowSchema(footer.Metadata[meta.ArrowKey])
	for _, field := range s.Fields {
		if leaves := columns[field.Name]; len(leaves) == field.end-field.first {
			for i, from := range leaves {
				s.Leaves[field.first+i].useArrowType(from)
			}
		}
	}
}

func (l *Leaf) useArrowType(from meta.ArrowLeaf) {
	stored := l.sqlType().Kind
	isInt64, is16Bytes := stored == types.Int8 && l.Physical == meta.Int64, stored == types.Bytea && l.width() == 16
	switch {
	case is16Bytes && from.Extension == "arrow.uuid":
		l.Meaning = meta.UUID
	case is16Bytes && from.Type == meta.ArrowInt && from.Signed:
		l.Logical = meta.Logical{Meaning: meta.Decimal, Precision: int128Digits}
	case stored == types.Int2 && from.Extension == "arrow.bool8":
		l.counts = &counting{types.Bool, func(x int64) (int64, error) { return x, nil }}
	case !isInt64 || from.Unit >= len(arrowUnits):
	case from.Extension == "pandas.period":
		var parameters struct{ Freq string }
		_ = json.Unmarshal([]byte(from.Parameters), &parameters) // No frequency is refused like an unknown one.
		l.counts = periods(parameters.Freq)
	case from.Type == meta.ArrowDuration:
		l.counts = ticks(types.Interval, arrowUnits[from.Unit])
	case from.Type == meta.ArrowTimestamp && from.HasZone:
		l.counts = ticks(types.TimestampTZ, arrowUnits[from.Unit])
	case from.Type == meta.ArrowTimestamp:
		l.counts = ticks(types.Timestamp, arrowUnits[from.Unit])
	case from.Type == meta.ArrowDate:
		l.counts = &counting{types.Date, func(millis int64) (int64, error) {
			days, _ := types.FloorDiv(millis, types.MicrosPerDay/1000)
			return days, nil
		}}
	}
}
