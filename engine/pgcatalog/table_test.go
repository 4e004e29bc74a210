package pgcatalog

import (
	"maps"
	"slices"
	"testing"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

func declared(table string) *declaration {
	return declarations()[catalog.Name{Schema: CatalogSchema, Name: table}]
}

func namesIn[Row any](g getters[Row]) []string { return slices.Collect(maps.Keys(g)) }

// A misspelt name would leave its column NULL.
func TestGettersNameDeclaredColumns(t *testing.T) {
	for table, names := range map[string][]string{
		"pg_namespace": namesIn(namespaceColumns), "pg_class": namesIn(classColumns),
		"pg_attribute": namesIn(attributeColumns),
		"pg_attrdef":   namesIn(defaultColumns), "pg_type": namesIn(typeColumns), "pg_proc": namesIn(routineColumns),
		"pg_settings": namesIn(settingColumns), "pg_stat_activity": namesIn(activityColumns),
		"pg_prepared_statements": namesIn(statementColumns), "pg_cursors": namesIn(cursorColumns),
	} {
		for _, name := range names {
			if !slices.ContainsFunc(declared(table).columns, func(c storage.Column) bool { return c.Name == name }) {
				t.Errorf("%s has no column %s", table, name)
			}
		}
	}
}

func TestOnlyTheRelationAskedForIsOpened(t *testing.T) {
	s := New(Source{})
	var opened []uint32
	s.listRelations.Do(func() {
		for oid := range uint32(5) {
			s.relationList = append(s.relationList, &relation{oid: oid, columns: func() []storage.Column {
				opened = append(opened, oid)
				return make([]storage.Column, 2)
			}})
		}
	})
	attributes := s.Open(declared("pg_attribute").name).Table
	owner := expr.NewColumn("attrelid", attributes.Columns()[0].Type)
	scan := must(attributes.Scan(storage.ScanRequest{
		Columns: []storage.ScanColumn{{Column: owner}}, BatchRows: vector.BatchRows,
		Filters: []expr.Expr{
			&expr.Compare{Op: expr.Eq, Left: owner, Right: &expr.Constant{Value: number(3), Of: owner.Of}},
		},
	}))
	rows := 0
	err := scan.Read(storage.Read{Context: t.Context(), Env: &function.Env{}}, func(batch *vector.Batch) error {
		rows += batch.Count()
		return nil
	})
	if err != nil || rows != 2 || !slices.Equal(opened, []uint32{3}) {
		t.Errorf("got %d rows (%v) after opening %v", rows, err, opened)
	}
}
