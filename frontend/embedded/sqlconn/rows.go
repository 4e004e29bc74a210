package sqlconn

import (
	"database/sql/driver"
	"io"
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/stagecut/stagecut/frontend/embedded"
	"github.com/stagecut/stagecut/frontend/embedded/gorow"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/textform"
)

type rows struct {
	source  *embedded.Rows
	readers []reader
	// batch is nil at the end, and otherwise has unread rows from next on.
	batch *vector.Batch
	next  int
}

var _ interface {
	driver.RowsColumnTypeDatabaseTypeName
	driver.RowsColumnTypeLength
	driver.RowsColumnTypePrecisionScale
	driver.RowsColumnTypeScanType
} = (*rows)(nil)

// newRows waits for the first rows, so that a query that fails at once fails where it was made.
func newRows(source *embedded.Rows) (driver.Rows, error) {
	first, err := source.Next()
	if err != nil {
		return nil, err
	}
	r := &rows{source: source, batch: first}
	for _, column := range source.Columns {
		r.readers = append(r.readers, newReader(column.Type, source.Zone))
	}
	return r, nil
}

func (r *rows) Columns() []string {
	names := make([]string, len(r.source.Columns))
	for i, column := range r.source.Columns {
		names[i] = column.Name
	}
	return names
}

func (r *rows) Close() error { return r.source.Close() }

func (r *rows) Next(values []driver.Value) (err error) {
	for r.batch != nil && r.next == r.batch.Len {
		if r.batch, err = r.source.Next(); err != nil {
			return err
		}
		r.next = 0
	}
	if r.batch == nil {
		return io.EOF
	}
	for i, column := range r.batch.Columns {
		if values[i] = nil; !column.IsNull(r.next) {
			values[i] = r.readers[i].read(column, r.next)
		}
	}
	r.next++
	return nil
}

func (r *rows) ColumnTypeScanType(i int) reflect.Type { return r.readers[i].gives }

func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	return strings.ToUpper(r.source.Columns[i].Type.CatalogName())
}

func (r *rows) ColumnTypeLength(i int) (length int64, varies bool) {
	switch t := r.source.Columns[i].Type; {
	case t.IsString() && t.Length > 0:
		return int64(t.Length), true
	case t.IsString(), t.Kind == types.Bytea:
		return math.MaxInt64, true
	}
	return 0, false
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, known bool) {
	if t := r.source.Columns[i].Type; t.Kind == types.Numeric {
		digits, places := t.AsDecimal()
		return int64(digits), int64(places), true
	}
	return 0, 0, false
}

// reader gives the rows of a column that are not NULL.
type reader struct {
	gives reflect.Type
	read  func(v *vector.Vector, row int) driver.Value
}

func readerOf[T any](read func(v *vector.Vector, row int) driver.Value) reader {
	return reader{reflect.TypeFor[T](), read}
}

func newReader(t types.Type, zone *time.Location) reader {
	var scratch []byte
	encode := textform.NewEncoder(t, zone)
	text := func(v *vector.Vector, row int) driver.Value {
		scratch = encode(scratch[:0], v, row)
		return string(scratch)
	}
	switch t.Kind {
	case types.Bool:
		return readerOf[bool](func(v *vector.Vector, row int) driver.Value { return v.Bools()[row] })
	case types.Int2, types.Int4, types.Int8, types.OID:
		return readerOf[int64](func(v *vector.Vector, row int) driver.Value { return v.Ints()[row] })
	case types.Float4, types.Float8:
		return readerOf[float64](func(v *vector.Vector, row int) driver.Value { return v.Floats()[row] })
	case types.Bytea, types.JSON, types.JSONB:
		return readerOf[[]byte](func(v *vector.Vector, row int) driver.Value { return v.Bytes(row) })
	case types.Date, types.Timestamp, types.TimestampTZ, types.TimestampNanos, types.TimestampTZNanos:
		if t.InMicros().Kind != types.TimestampTZ {
			zone = time.UTC
		}
		return readerOf[time.Time](func(v *vector.Vector, row int) driver.Value {
			if instant, finite := gorow.Time(v, row); finite {
				return instant.In(zone)
			}
			return text(v, row)
		})
	}
	return readerOf[string](text)
}
