package pgcatalog

import (
	"context"
	"slices"
	"testing"

	"github.com/stagecut/stagecut/engine/activity"
	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

func declared(table string) *declaration {
	return declarations()[catalog.Name{Schema: CatalogSchema, Name: table}]
}

// idleSession has no statements or cursors.
type idleSession struct{ function.Session }

func (idleSession) Statements() []Statement         { return nil }
func (idleSession) Cursors() []Cursor               { return nil }
func (idleSession) Advice(context.Context) []Advice { return nil }

// emptySource has no folder, so that listing one panics.
func emptySource() Source {
	state, values := new(catalog.State), settings.Defaults(1, "ann", true)
	return Source{
		Session: idleSession{}, Stored: state, Temp: state, Registered: state, Settings: values, Defaults: values,
		Activity: &activity.Registry{}, Numbers: &Numbers{},
	}
}

// A misspelt name would leave its column NULL.
func TestGettersNameDeclaredColumns(t *testing.T) {
	s := New(emptySource())
	s.fileSet.get(func() relationSet { return relationSet{} })
	for _, table := range Names(CatalogSchema) {
		filled := s.rowsOf(table).filled
		if filled == nil || table == "pg_shdescription" { // That shares the getters of pg_description.
			continue
		}
		for name := range filled {
			if !slices.ContainsFunc(declared(table).columns, func(c storage.Column) bool { return c.Name == name }) {
				t.Errorf("%s has no column %s", table, name)
			}
		}
	}
}

// Each INSERT into a serial column does this.
func TestFindingACreatedRelationListsNothing(t *testing.T) {
	tx := catalog.InMemory(nil).Begin()
	tx.Put(&catalog.Schema{ID: tx.NewID(), Name: "shop"})
	for _, d := range []catalog.Definition{
		{Name: catalog.Name{Schema: "public", Name: "t"}, Kind: catalog.TableKind},
		{Name: catalog.Name{Schema: "shop", Name: "s"}, Kind: catalog.SequenceKind, Sequence: &catalog.Sequence{}},
	} {
		tx.Create(d)
	}
	source := emptySource()
	source.Stored, source.Settings = tx.Peek(), must(source.Settings.With("search_path", "public, shop"))
	s := New(source)
	for written, want := range map[string]string{"t": "t", "public.t": "t", "s": "s", "shop.s": "s"} {
		if object, _ := s.Object(types.RegClass, must(s.Find(types.RegClass, written))); object.Name != want {
			t.Errorf("%s is %q", written, object.Name)
		}
	}
	if s.all.value != nil || s.createdSet.value.byOID != nil || s.fileSet.value.byOID != nil {
		t.Error("the relations were listed")
	}
}

func TestOnlyTheRelationAskedForIsOpened(t *testing.T) {
	s := New(Source{})
	var opened []uint32
	s.all.get(func() (all []*relation) {
		for oid := range uint32(5) {
			all = append(all, &relation{oid: oid, columns: func() []storage.Column {
				opened = append(opened, oid)
				return make([]storage.Column, 2)
			}})
		}
		return all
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
