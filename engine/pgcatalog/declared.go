package pgcatalog

import (
	"cmp"
	_ "embed"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

var (
	//go:embed sql/tables.sql
	tablesSQL string
	//go:embed sql/views.sql
	viewsSQL string
	//go:embed sql/empty.sql
	emptySQL string
	//go:embed sql/information_schema.sql
	standardSQL string
)

// declaration is a system table or view.
type declaration struct {
	oid  uint32
	name catalog.Name
	// columns of a view are known once bind has run.
	columns []storage.Column
	// defaults has the value of each column of a table that Go does not fill.
	defaults []types.Value
	view     *ast.CreateView
	bind     sync.Once
}

// declarations panics on a fault in the SQL files, which any test finds.
var declarations = sync.OnceValue(func() map[catalog.Name]*declaration {
	all := map[catalog.Name]*declaration{}
	for i, statement := range must(parse.Parse(tablesSQL + viewsSQL + standardSQL + emptySQL)) {
		d := &declaration{oid: firstSystemOID + uint32(i)}
		var name ast.TableName
		switch statement := statement.(type) {
		case *ast.CreateView:
			name, d.view = statement.Name, statement
		case *ast.CreateTable:
			name = statement.Name
			d.declareTable(statement)
		}
		d.name = catalog.Name{Schema: cmp.Or(name.Schema, CatalogSchema), Name: name.Name}
		all[d.name] = d
	}
	return all
})

var declarationsByOID = sync.OnceValue(func() map[uint32]*declaration {
	byOID := map[uint32]*declaration{}
	for _, d := range declarations() {
		byOID[d.oid] = d
	}
	return byOID
})

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (d *declaration) declareTable(table *ast.CreateTable) {
	for _, option := range table.Options {
		d.oid = uint32(must(strconv.Atoi(option.Values[0])))
	}
	for _, column := range table.Columns {
		t, value := must(bind.Binder{}.Type(column.Type)), types.Null
		if column.Default != nil {
			value = must(types.Parse(t, column.Default.Expr.(*ast.Literal).Text, types.Locale{}))
		}
		d.columns, d.defaults = append(d.columns, storage.Column{Name: column.Name, Type: t}), append(d.defaults, value)
	}
}

// columnsIn returns the columns. Those of a view are the same in every snapshot.
func (d *declaration) columnsIn(s *Snapshot) []storage.Column {
	if d.view != nil {
		d.bind.Do(func() {
			plan := must(bind.Binder{Catalog: systemNames{s},
				Env: &function.Env{Locale: types.Locale{Zone: time.UTC}, Catalog: s}}.Query(d.view.Query))
			for i, column := range plan.Output {
				d.columns = append(d.columns, storage.Column{Name: plan.Names[i], Type: column.Of})
			}
		})
	}
	return d.columns
}

// IsSystem reports whether a schema is pg_catalog or information_schema.
func IsSystem(schema string) bool { return schema == CatalogSchema || schema == InformationSchema }

// Has reports whether a name is that of a system table or view.
func Has(name catalog.Name) bool {
	// Every name is tried in pg_catalog first. The prefix spares most processes the parsing.
	hasPrefix := strings.HasPrefix(name.Name, "pg_") || strings.HasPrefix(name.Name, "stagecut_")
	mayBe := name.Schema == InformationSchema || name.Schema == CatalogSchema && hasPrefix
	return mayBe && declarations()[name] != nil
}

// Names lists the tables and views of a system schema.
func Names(schema string) (names []string) {
	for name := range declarations() {
		if name.Schema == schema {
			names = append(names, name.Name)
		}
	}
	return names
}

func sortedDeclarations() []*declaration {
	return slices.SortedFunc(maps.Values(declarations()), func(a, b *declaration) int {
		return cmp.Compare(a.oid, b.oid)
	})
}

// Open returns the system table or view of a name, or the zero Relation.
func (s *Snapshot) Open(name catalog.Name) bind.Relation {
	switch d := declarations()[name]; {
	case d == nil:
		return bind.Relation{}
	case d.view != nil:
		return bind.Relation{Schema: name.Schema, OID: d.oid, View: d.view.Text, Catalog: systemNames{s}}
	default:
		return bind.Relation{Schema: name.Schema, OID: d.oid, Table: &table{d, s.rowsOf(name.Name)}}
	}
}

// systemNames is the binder's catalog inside a system view.
type systemNames struct{ snapshot *Snapshot }

func (n systemNames) Relation(name ast.TableName) (bind.Relation, error) {
	return n.snapshot.Open(catalog.Name{Schema: cmp.Or(name.Schema, CatalogSchema), Name: name.Name}), nil
}

func (systemNames) RelationNames(schema string) []string { return Names(cmp.Or(schema, CatalogSchema)) }

func (systemNames) Files(bind.FileCall) (storage.Table, error) {
	return nil, sqlerr.Unsupported("a file in a system view")
}
