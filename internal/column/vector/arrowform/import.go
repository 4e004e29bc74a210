package arrowform

import (
	"math"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/decimal256"
	"github.com/apache/arrow/go/v17/arrow/float16"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Importer copies records of one schema into batches, and checks that SQL's types can hold each value.
type Importer struct {
	fields  []arrow.Field
	columns []column
	batch   *vector.Batch
}

// column says how the arrays of one Arrow type are read.
type column struct {
	of types.Type
	// open returns a copier that need not look for NULLs.
	open func(arrow.Array) copier
}

// copier sets row to of v from row from of an array.
type copier func(v *vector.Vector, to, from int) error

// NewImporter fails if a field has a type that SQL lacks.
func NewImporter(schema *arrow.Schema) (*Importer, error) {
	im := &Importer{fields: schema.Fields(), batch: &vector.Batch{}}
	for _, field := range im.fields {
		c := columnOf(field)
		if c.open == nil {
			return nil, sqlerr.New(sqlerr.FeatureNotSupported, "column %q: Arrow type %v is not supported",
				field.Name, field.Type)
		}
		im.columns, im.batch.Columns = append(im.columns, c), append(im.batch.Columns, vector.New(c.of))
	}
	return im, nil
}

// NewImporterAs reads the first fields as the given types, whose bits they must hold.
func NewImporterAs(schema *arrow.Schema, as []types.Type) *Importer {
	im := &Importer{fields: schema.Fields(), batch: vector.NewBatch(as)}
	for i, t := range as {
		im.columns = append(im.columns, columnAs(im.fields[i], t))
	}
	return im
}

func columnAs(field arrow.Field, t types.Type) (c column) {
	switch list, isList := field.Type.(arrow.ListLikeType); {
	case isList:
		c = lists(columnAs(list.ElemField(), t.Element()))
	case t.Kind == types.Struct:
		c = structs(field.Type.(*arrow.StructType), func(i int, field arrow.Field) column {
			return columnAs(field, t.Fields()[i].Type)
		})
	case t.Kind == types.JSON:
		c = texts(true)
	case t.Kind == types.Interval && field.Type.ID() == arrow.STRUCT:
		c.open = func(a arrow.Array) copier {
			parts := a.(*array.Struct)
			months, days, micros := parts.Field(0).(*array.Int32), parts.Field(1).(*array.Int32),
				parts.Field(2).(*array.Int64)
			return func(v *vector.Vector, to, from int) error {
				v.Intervals()[to] = types.IntervalValue{
					Months: months.Value(from), Days: days.Value(from), Micros: micros.Value(from),
				}
				return nil
			}
		}
	default:
		c = columnOf(field)
	}
	c.of = t
	return c
}

// TypeOf returns the SQL type of a field, if it has one.
func TypeOf(field arrow.Field) (t types.Type, ok bool) {
	c := columnOf(field)
	return c.of, c.open != nil
}

// Types returns the SQL type of each field.
func (im *Importer) Types() []types.Type { return im.batch.Types() }

// Import emits a record's rows. The batches share no memory with it.
func (im *Importer) Import(record arrow.Record, emit vector.Emit) error {
	if int(record.NumCols()) != len(im.fields) {
		return sqlerr.New(sqlerr.DatatypeMismatch, "a record has %d columns, but the schema has %d",
			record.NumCols(), len(im.fields))
	}
	copiers := make([]copier, len(im.columns))
	for i, field := range im.fields[:len(im.columns)] {
		if name, of := record.ColumnName(i), record.Column(i).DataType(); name != field.Name ||
			!arrow.TypeEqual(of, field.Type) {
			return sqlerr.New(sqlerr.DatatypeMismatch,
				"a record has column %q of type %v where the schema has %q of type %v", name, of,
				field.Name, field.Type)
		}
		copiers[i] = im.columns[i].copier(record.Column(i))
	}
	for first, rows := 0, int(record.NumRows()); first < rows; first += vector.BatchRows {
		im.batch.Len = min(vector.BatchRows, rows-first)
		for i, v := range im.batch.Columns {
			if err := copiers[i].fill(v, first, im.batch.Len); err != nil {
				return sqlerr.InColumn(im.fields[i].Name, err)
			}
		}
		if err := emit(im.batch); err != nil {
			return err
		}
	}
	return nil
}

// fill makes v the n rows from first on.
func (c copier) fill(v *vector.Vector, first, n int) error {
	v.Reset(n)
	for row := range n {
		if err := c(v, row, first+row); err != nil {
			return err
		}
	}
	return nil
}

func (c column) copier(a arrow.Array) copier {
	present := c.open(a)
	if a.NullN() == 0 {
		return present
	}
	return func(v *vector.Vector, to, from int) error {
		if a.IsNull(from) {
			return copyNull(v, to, from)
		}
		return present(v, to, from)
	}
}

func copyNull(v *vector.Vector, to, _ int) error {
	v.SetNull(to)
	return nil
}

// columnOf returns the zero column for a type that SQL lacks.
func columnOf(field arrow.Field) column {
	extension, _ := field.Metadata.GetValue(extensionName)
	switch t := field.Type.(type) {
	case arrow.ExtensionType:
		return extended(t)
	case *arrow.DictionaryType:
		return indirect(field, t.ValueType, func(a arrow.Array) (arrow.Array, func(int) int) {
			return a.(*array.Dictionary).Dictionary(), a.(*array.Dictionary).GetValueIndex
		})
	case *arrow.RunEndEncodedType:
		return indirect(field, t.Encoded(), func(a arrow.Array) (arrow.Array, func(int) int) {
			return a.(*array.RunEndEncoded).Values(), a.(*array.RunEndEncoded).GetPhysicalIndex
		})
	case *arrow.MapType:
		c := lists(columnOf(t.ElemField()))
		if c.open != nil {
			c.of = types.MapOf(c.of.KeyAndValue())
		}
		return c
	case *arrow.StructType:
		return structs(t, func(_ int, field arrow.Field) column { return columnOf(field) })
	case arrow.ListLikeType:
		return lists(columnOf(t.ElemField()))
	case *arrow.StringType, *arrow.LargeStringType, *arrow.StringViewType:
		return texts(extension == jsonExtension)
	case *arrow.BinaryType, *arrow.LargeBinaryType, *arrow.BinaryViewType:
		return binaries(types.Bytea)
	case *arrow.FixedSizeBinaryType:
		if extension == uuidExtension && t.ByteWidth == uuidBytes {
			return binaries(types.UUID)
		}
		return binaries(types.Bytea)
	case arrow.DecimalType:
		return decimals(t)
	case *arrow.TimestampType:
		return timestamps(t)
	case *arrow.Time32Type:
		return times[arrow.Time32](t.Unit)
	case *arrow.Time64Type:
		return times[arrow.Time64](t.Unit)
	case *arrow.DurationType:
		return spans(func(x arrow.Duration) (types.IntervalValue, bool) {
			micros, fits := toMicros(int64(x), t.Unit)
			return types.IntervalValue{Micros: micros}, fits
		})
	}
	return plainColumns[field.Type.ID()]
}

// plainColumns read the types that have no parameters.
var plainColumns = map[arrow.Type]column{
	arrow.NULL: {types.Of(types.Text), func(arrow.Array) copier { return copyNull }},
	arrow.BOOL: each(types.Of(types.Bool), func(v *vector.Vector, row int, x bool) error {
		v.Bools()[row] = x
		return nil
	}),
	arrow.INT8: integers[int8](types.Int2), arrow.UINT8: integers[uint8](types.Int2),
	arrow.INT16: integers[int16](types.Int2), arrow.UINT16: integers[uint16](types.Int4),
	arrow.INT32: integers[int32](types.Int4), arrow.UINT32: integers[uint32](types.Int8),
	arrow.INT64: integers[int64](types.Int8),
	arrow.UINT64: numerics(types.Decimal(20, 0), func(x uint64) (types.Int128, bool) {
		return types.Int128{Lo: x}, true
	}),
	arrow.FLOAT16: floats(types.Float4, func(x float16.Num) float64 { return types.Float16(x.Uint16()) }),
	arrow.FLOAT32: floats(types.Float4, func(x float32) float64 { return float64(x) }),
	arrow.FLOAT64: floats(types.Float8, func(x float64) float64 { return x }),
	arrow.DATE32: checked(types.Date, func(x arrow.Date32) (int64, bool) {
		return int64(x), types.IsFiniteDate(int64(x)) || x == types.InfiniteDate || x == -types.InfiniteDate
	}),
	arrow.DATE64: checked(types.Date, func(x arrow.Date64) (int64, bool) {
		days, _ := types.FloorDiv(int64(x), types.MicrosPerDay/microsPerMilli)
		return days, types.IsFiniteDate(days)
	}),
	arrow.INTERVAL_MONTHS: spans(func(x arrow.MonthInterval) (types.IntervalValue, bool) {
		return types.IntervalValue{Months: int32(x)}, true
	}),
	arrow.INTERVAL_DAY_TIME: spans(func(x arrow.DayTimeInterval) (types.IntervalValue, bool) {
		return types.IntervalValue{Days: x.Days, Micros: int64(x.Milliseconds) * microsPerMilli}, true
	}),
	arrow.INTERVAL_MONTH_DAY_NANO: spans(func(x arrow.MonthDayNanoInterval) (types.IntervalValue, bool) {
		micros, fits := toMicros(x.Nanoseconds, arrow.Nanosecond)
		return types.IntervalValue{Months: x.Months, Days: x.Days, Micros: micros}, fits
	}),
}

// each reads the arrays whose values are of type T.
func each[T any](t types.Type, set func(v *vector.Vector, row int, x T) error) column {
	return column{t, func(a arrow.Array) copier {
		values := a.(interface{ Value(int) T })
		return func(v *vector.Vector, to, from int) error { return set(v, to, values.Value(from)) }
	}}
}

func inRange(t types.Type, fits bool) error {
	if fits {
		return nil
	}
	return types.OutOfRange(t)
}

func integers[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32](kind types.Kind) column {
	return each(types.Of(kind), func(v *vector.Vector, row int, x T) error {
		v.Ints()[row] = int64(x)
		return nil
	})
}

func floats[T any](kind types.Kind, convert func(T) float64) column {
	return each(types.Of(kind), func(v *vector.Vector, row int, x T) error {
		v.Floats()[row] = convert(x)
		return nil
	})
}

// checked reads a type in the Ints layout that holds only some of the array's values.
func checked[T any](kind types.Kind, convert func(T) (int64, bool)) column {
	return each(types.Of(kind), func(v *vector.Vector, row int, x T) error {
		value, fits := convert(x)
		v.Ints()[row] = value
		return inRange(v.Type, fits)
	})
}

func spans[T any](convert func(T) (types.IntervalValue, bool)) column {
	return each(types.Of(types.Interval), func(v *vector.Vector, row int, x T) error {
		value, fits := convert(x)
		v.Intervals()[row] = value
		return inRange(v.Type, fits)
	})
}

func numerics[T any](t types.Type, convert func(T) (types.Int128, bool)) column {
	return each(t, func(v *vector.Vector, row int, x T) error {
		value, fits := convert(x)
		v.SetNumeric(row, value)
		return inRange(t, fits && value.Fits(t.Digits()))
	})
}

func decimals(from arrow.DecimalType) column {
	precision, scale := int(from.GetPrecision()), int(from.GetScale())
	if precision < 1 || max(scale, -scale) > types.MaxDeclared {
		return column{}
	}
	t := types.Decimal(max(precision, scale), scale)
	set := func(v *vector.Vector, row int, n types.Number) (err error) {
		n, err = t.Fit(n)
		v.SetNumber(row, v.Type.FromDecimal(n))
		return err
	}
	if from.ID() == arrow.DECIMAL256 {
		return each(t, func(v *vector.Vector, row int, x decimal256.Num) error {
			return set(v, row, types.BigNumber(x.BigInt(), scale))
		})
	}
	return each(t, func(v *vector.Vector, row int, x decimal128.Num) error {
		if wide := (types.Int128{Lo: x.LowBits(), Hi: x.HighBits()}); scale >= 0 && wide.Fits(types.MaxPrecision) {
			return set(v, row, types.NumberOf(wide, scale))
		}
		return set(v, row, types.BigNumber(x.BigInt(), scale))
	})
}

const microsPerMilli = 1000

// toMicros rounds nanoseconds down, as the Parquet reader does.
func toMicros(x int64, unit arrow.TimeUnit) (micros int64, fits bool) {
	if unit == arrow.Nanosecond {
		micros, _ = types.FloorDiv(x, int64(time.Microsecond))
		return micros, true
	}
	factor := unit.Multiplier().Microseconds()
	return x * factor, x <= math.MaxInt64/factor && x >= math.MinInt64/factor
}

func timestamps(from *arrow.TimestampType) column {
	kind := types.Timestamp
	if from.TimeZone != "" {
		kind = types.TimestampTZ
	}
	if from.Unit == arrow.Nanosecond {
		return each(types.Of(kind).InNanos(), func(v *vector.Vector, row int, x arrow.Timestamp) error {
			v.SetNumeric(row, types.NanosFromFile(int64(x)))
			return nil
		})
	}
	return checked(kind, func(x arrow.Timestamp) (int64, bool) {
		micros, fits := toMicros(int64(x), from.Unit)
		return micros, fits &&
			(types.IsFiniteTimestamp(micros) || micros == types.InfiniteTimestamp || micros == -types.InfiniteTimestamp)
	})
}

func times[T arrow.Time32 | arrow.Time64](unit arrow.TimeUnit) column {
	return checked(types.Time, func(x T) (int64, bool) {
		micros, fits := toMicros(int64(x), unit)
		return micros, fits && micros >= 0 && micros <= types.MicrosPerDay
	})
}

func texts(isJSON bool) column {
	if isJSON {
		return each(types.Of(types.JSON), func(v *vector.Vector, row int, x string) error {
			value, err := types.Parse(v.Type, x, types.Locale{})
			v.SetText(row, value.Bytes)
			return err
		})
	}
	return each(types.Of(types.Text), func(v *vector.Vector, row int, x string) error {
		v.SetText(row, x)
		return types.CheckText(x)
	})
}

func binaries(kind types.Kind) column {
	return each(types.Of(kind), func(v *vector.Vector, row int, x []byte) error {
		v.SetBytes(row, x)
		return nil
	})
}

// indirect reads an encoding in which each row points to an entry of another array.
func indirect(
	field arrow.Field, entryType arrow.DataType,
	decode func(arrow.Array) (entries arrow.Array, entryOf func(row int) int),
) column {
	field.Type = entryType
	inner := columnOf(field)
	if inner.open == nil {
		return column{}
	}
	return column{inner.of, func(a arrow.Array) copier {
		entries, entryOf := decode(a)
		copyEntry := inner.copier(entries)
		return func(v *vector.Vector, to, from int) error {
			entry := entryOf(from)
			if entry < 0 || entry >= entries.Len() {
				return sqlerr.New(sqlerr.DataException, "a row points to entry %d of %d", entry, entries.Len())
			}
			return copyEntry(v, to, entry)
		}
	}}
}

// extended reads the extension types whose meaning is known. Another's stored values could mislead.
func extended(t arrow.ExtensionType) column {
	stored := columnOf(arrow.Field{Type: t.StorageType(), Metadata: extension(t.ExtensionName())})
	if stored.of.Kind != types.UUID && stored.of.Kind != types.JSON {
		return column{}
	}
	return column{stored.of, func(a arrow.Array) copier { return stored.open(a.(array.ExtensionArray).Storage()) }}
}

func lists(element column) column {
	if element.open == nil {
		return column{}
	}
	return column{types.ArrayOf(element.of), func(a arrow.Array) copier {
		list := a.(array.ListLike)
		copyElement := element.copier(list.ListValues())
		return func(v *vector.Vector, to, from int) error {
			start, end := list.ValueOffsets(from)
			if start < 0 || end < start || end > int64(list.ListValues().Len()) {
				return sqlerr.New(sqlerr.DataException, "a list has elements %d to %d of %d", start, end,
					list.ListValues().Len())
			}
			elements := v.Elements()
			first := elements.Len
			elements.Extend(int(end - start))
			v.Ranges()[to] = vector.Range{First: int32(first), Len: int32(end - start)}
			for i := range int(end - start) {
				if err := copyElement(elements, first+i, int(start)+i); err != nil {
					return err
				}
			}
			return nil
		}
	}}
}

func structs(t *arrow.StructType, columnAt func(int, arrow.Field) column) column {
	columns, fields := make([]column, t.NumFields()), make([]types.Field, t.NumFields())
	for i, field := range t.Fields() {
		if columns[i] = columnAt(i, field); columns[i].open == nil {
			return column{}
		}
		fields[i] = types.Field{Name: field.Name, Type: columns[i].of}
	}
	return column{types.StructOf(fields...), func(a arrow.Array) copier {
		copiers := make([]copier, len(columns))
		for i, c := range columns {
			copiers[i] = c.copier(a.(*array.Struct).Field(i))
		}
		return func(v *vector.Vector, to, from int) error {
			for i, field := range v.Children() {
				if err := copiers[i](field, to, from); err != nil {
					return err
				}
			}
			return nil
		}
	}}
}
