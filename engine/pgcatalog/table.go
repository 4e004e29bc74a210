package pgcatalog

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// rowsOf returns the rows of a table.
func (s *Snapshot) rowsOf(table string) rows {
	switch table {
	case "pg_namespace":
		return listed(s.schemas(), s.schemaColumns())
	case "pg_class":
		return listed(s.relations(), s.classColumns())
	case "pg_attribute":
		return s.attributes()
	case "pg_attrdef":
		return listed(s.defaults(), s.defaultColumns())
	case "pg_index":
		return listed(s.createdOf(indexKind), s.indexColumns())
	case "pg_opclass":
		return listed(s.operatorClasses(), operatorClassColumns)
	case "pg_constraint":
		return listed(s.constraints(), s.constraintColumns())
	case "pg_sequence":
		return s.sequences()
	case "pg_rewrite":
		return listed(s.createdOf(viewKind, materializedKind), s.ruleColumns())
	case "pg_depend":
		return listed(s.dependencies(), dependencyColumns)
	case "pg_description":
		return listed(s.comments(), commentColumns)
	case "pg_shdescription":
		return listed(s.sharedComments(), commentColumns)
	case "pg_extension":
		// The tables under --files are the members of one, and its columns all have defaults.
		return listed(make([]struct{}, min(len(s.files().list), 1)), nil)
	case "pg_type":
		return listed(slices.Concat(dataTypes(), s.createdTypes()), s.typeColumns())
	case "pg_enum":
		return listed(s.labels(), s.labelColumns())
	case "pg_proc":
		return listed(s.routines(), s.routineColumns())
	case "pg_database":
		return listed([]*catalog.Database{s.source.Stored.Database()}, s.databaseColumns())
	case "pg_authid":
		return listed(s.roles(), roleColumns)
	case "pg_auth_members":
		return listed(s.memberships(), membershipColumns)
	case "pg_db_role_setting":
		return listed(those(s.roles(), func(r role) bool { return len(r.Settings) > 0 }), roleSettingColumns)
	case "pg_default_acl":
		return listed(s.defaultGrants(), s.defaultGrantColumns())
	case "pg_settings":
		return listed(s.settings(), settingColumns)
	case "pg_stat_activity":
		return listed(s.sessions(), activityColumns)
	case "pg_prepared_statements":
		return listed(s.source.Session.Statements(), statementColumns)
	case "stagecut_advice":
		read := func(r *reading) error {
			advice := s.source.Session.Advice(r.Context)
			return cmp.Or(r.Context.Err(), adviceColumns.emit(r, advice))
		}
		return rows{1, read, maps.Keys(adviceColumns)}
	case "pg_cursors":
		return listed(s.source.Session.Cursors(), cursorColumns)
	}
	return rows{read: func(*reading) error { return nil }}
}

// rows are the contents of a table. Count may be a guess.
type rows struct {
	count int
	read  func(*reading) error
	// filled names the columns that do not hold their default.
	filled iter.Seq[string]
}

// getters compute columns, by name, from the object that a row stands for.
type getters[Row any] map[string]func(Row) types.Value

func listed[Row any](objects []Row, columns getters[Row]) rows {
	return rows{len(objects), func(r *reading) error { return columns.emit(r, objects) }, maps.Keys(columns)}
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

// soughtOID returns the one value that the filters allow in a column, if they say so plainly.
func (r *reading) soughtOID(name string) (oid uint32, isOne bool) {
	for _, filter := range r.request.Filters {
		if equal, ok := filter.(*expr.Compare); ok && equal.Op == expr.Eq {
			column, _ := equal.Left.(*expr.Column)
			constant, _ := equal.Right.(*expr.Constant)
			if column != nil && constant != nil && r.table.columns[r.indexOf(column)].Name == name {
				return uint32(constant.Value.Int), true
			}
		}
	}
	return 0, false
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
