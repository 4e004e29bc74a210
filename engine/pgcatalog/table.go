package pgcatalog

import (
	"slices"
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/storage"
)

// rowsOf returns the rows of a table.
func (s *Snapshot) rowsOf(table string) rows {
	switch table {
	case "pg_namespace":
		return listed(s.schemas(), namespaceColumns)
	case "pg_class":
		return listed(s.relations(), classColumns)
	case "pg_attribute":
		return s.attributes()
	case "pg_attrdef":
		return listed(s.defaults(), defaultColumns)
	case "pg_type":
		return listed(dataTypes(), typeColumns)
	case "pg_proc":
		return listed(routines(), routineColumns)
	case "pg_settings":
		return listed(s.settings(), settingColumns)
	case "pg_stat_activity":
		return listed(s.source.Activity.List(), activityColumns)
	case "pg_prepared_statements":
		return listed(s.source.Session.Statements(), statementColumns)
	case "pg_cursors":
		return listed(s.source.Session.Cursors(), cursorColumns)
	}
	return rows{read: func(*reading) error { return nil }}
}

// rows are the contents of a table. Count may be a guess.
type rows struct {
	count int
	read  func(*reading) error
}

// getters compute columns, by name, from the object that a row stands for.
type getters[Row any] map[string]func(Row) types.Value

func listed[Row any](objects []Row, columns getters[Row]) rows {
	return rows{len(objects), func(r *reading) error { return columns.emit(r, objects) }}
}

// table is a system table in one snapshot.
type table struct {
	*declaration
	rows
}

func (t *table) Name() string                   { return t.name.Name }
func (t *table) Columns() []storage.Column      { return t.columns }
func (t *table) Statistics() storage.Statistics { return storage.Statistics{Rows: float64(t.count)} }

func (t *table) Scan(request storage.ScanRequest) (storage.Scan, error) {
	return &scan{t, request}, nil
}

type scan struct {
	table   *table
	request storage.ScanRequest
}

func (*scan) Partitions() int { return 1 }

func (s *scan) Read(read storage.Read, emit vector.Emit) error {
	return s.table.read(&reading{s, read, emit})
}

// reading is one pass over a table.
type reading struct {
	*scan
	storage.Read
	emit vector.Emit
}

// indexOf returns a column's place in the table.
func (r *reading) indexOf(column *expr.Column) int {
	matches := func(c storage.ScanColumn) bool { return c.Column == column }
	return r.request.Columns[slices.IndexFunc(r.request.Columns, matches)].Index
}

// emit gives the rows that pass the filters. Only for those does it compute the other columns.
func (g getters[Row]) emit(r *reading, objects []Row) error {
	for chunk := range slices.Chunk(objects, r.request.BatchRows) {
		kept, err := g.filter(r, chunk, r.request.Filters)
		if err == nil && len(kept) > 0 {
			err = r.emit(g.batch(r, kept, r.request.Output))
		}
		if err != nil {
			return err
		}
	}
	return r.Context.Err()
}

func (g getters[Row]) filter(r *reading, objects []Row, filters []expr.Expr) ([]Row, error) {
	if len(filters) == 0 || len(objects) == 0 {
		return objects, nil
	}
	columns := expr.Columns(filters...)
	selected, err := expr.NewPredicate(filters, columns, r.Env).Select(g.batch(r, objects, columns))
	return pick(objects, selected), err
}

// narrow drops objects by what the scan's filters and joins say of the columns in g alone.
func (g getters[Row]) narrow(r *reading, objects []Row) ([]Row, error) {
	isOther := func(column *expr.Column) bool { return g[r.table.columns[r.indexOf(column)].Name] == nil }
	for _, join := range r.KeyFilters {
		if !isOther(join.Column) && len(objects) > 0 {
			keys := g.batch(r, objects, []*expr.Column{join.Column}).Columns[0]
			objects = pick(objects, join.Keys.Select(make([]int32, len(objects)), keys))
		}
	}
	return g.filter(r, objects, slices.DeleteFunc(slices.Clone(r.request.Filters), func(filter expr.Expr) bool {
		return expr.CanFail(filter) || expr.IsVolatile(filter) || slices.ContainsFunc(expr.Columns(filter), isOther)
	}))
}

func (g getters[Row]) batch(r *reading, objects []Row, columns []*expr.Column) *vector.Batch {
	batch := vector.NewBatch(expr.Types(columns))
	batch.Len = len(objects)
	for i, column := range columns {
		index := r.indexOf(column)
		get := g[r.table.columns[index].Name]
		if get == nil {
			batch.Columns[i].Fill(r.table.defaults[index], len(objects))
			continue
		}
		for _, object := range objects {
			batch.Columns[i].AppendValue(get(object))
		}
	}
	return batch
}

func pick[Row any](objects []Row, selected []int32) []Row {
	picked := make([]Row, len(selected))
	for i, at := range selected {
		picked[i] = objects[at]
	}
	return picked
}

func number[N int | int16 | int32 | uint16 | uint32](n N) types.Value {
	return types.Value{Int: int64(n)}
}
func text(s string) types.Value  { return types.Value{Bytes: s} }
func boolean(b bool) types.Value { return types.Value{Bool: b} }

func instant(t time.Time) types.Value { return onlyIf(!t.IsZero(), types.Value{Int: t.UnixMicro()}) }

func reg(oid uint32, name string) types.Value { return text(string(types.AppendReg(nil, oid, name))) }

func onlyIf(applies bool, value types.Value) types.Value { return either(applies, value, types.Null) }

func either[T any](condition bool, then, otherwise T) T {
	if condition {
		return then
	}
	return otherwise
}

func array[Item any](element types.Kind, items []Item, value func(Item) types.Value) types.Value {
	var encoded []byte
	for _, item := range items {
		encoded = types.AppendElement(encoded, types.Of(element), value(item))
	}
	return text(string(encoded))
}

// validText mends a name from a file or a client, which can be any bytes.
func validText(s string) string { return strings.ReplaceAll(strings.ToValidUTF8(s, "?"), "\x00", "?") }
