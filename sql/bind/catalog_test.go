package bind_test

import (
	"cmp"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage"
)

const schema = `
CREATE TABLE t (a integer, b bigint, c text, d date, n numeric(10,2));
CREATE TABLE u (a smallint, v varchar(5), f double precision, j json, tags text[], ch char(3));
CREATE TABLE w (id integer DEFAULT 7, note varchar(5) DEFAULT 'x' || 'y', price numeric(6,2));
CREATE VIEW named (x) AS SELECT a, c FROM t WHERE b > 0;
CREATE VIEW broken AS SELECT gone FROM t;
CREATE VIEW hen AS SELECT * FROM egg;
CREATE VIEW egg AS SELECT * FROM hen;
`

// table has columns and no rows.
type table struct {
	storage.Table
	name     string
	columns  []storage.Column
	fillings []bind.Filling
}

func (t table) Name() string              { return t.name }
func (t table) Columns() []storage.Column { return t.columns }

type catalog map[string]bind.Relation

func (c catalog) Relation(name ast.TableName) (bind.Relation, error) {
	if name.Schema != "" && name.Schema != "public" {
		return bind.Relation{}, nil
	}
	return c[name.Name], nil
}

func (c catalog) RelationNames(string) []string { return slices.Sorted(maps.Keys(c)) }

func (catalog) Type(string, string) (bind.CreatedType, bool)       { return bind.CreatedType{}, false }
func (catalog) Domains(types.Type) *bind.Domains                   { return nil }
func (catalog) Functions(string, string) ([]*bind.Function, error) { return nil, nil }

func (c catalog) Target(name ast.TableName, _ bind.Ways) (*bind.Target, error) {
	t := c[name.Name].Table.(table)
	return &bind.Target{
		Name: t.name, Schema: "public", Columns: t.columns, Fillings: t.fillings,
		Open: func() (storage.Table, error) { return withRowID{t}, nil },
	}, nil
}

// Files gives a table that is named after the call, so that plans show it.
func (c catalog) Files(call bind.FileCall) (storage.Table, error) {
	name := call.Function + "(" + expr.List(call.Args)
	for _, option := range call.Options {
		name += ", " + option.Name + " => " + option.Value.String()
	}
	var columns []storage.Column
	for _, column := range []string{"UserID", "Url", "URL", "Title", "title"} {
		columns = append(columns, storage.Column{Name: column, Type: types.Of(types.Text)})
	}
	return table{name: name + ")", columns: columns}, nil
}

// newBinder returns a binder over the tables and views that a script creates.
func newBinder(t testing.TB, script string) bind.Binder {
	t.Helper()
	relations := catalog{}
	binder := bind.Binder{Catalog: relations, Objects: relations,
		Env: &function.Env{Locale: types.Locale{Zone: time.UTC}, Now: time.Date(2024, 2, 29, 12, 0, 0, 0, time.UTC)}}
	statements, err := parse.Parse(script)
	if err != nil {
		t.Fatal(err)
	}
	for _, statement := range statements {
		switch create := statement.(type) {
		case *ast.CreateTable:
			created := table{name: create.Name.Name}
			for _, def := range create.Columns {
				columnType, _, err := binder.ColumnType(def.Type)
				if err != nil {
					t.Fatal(err)
				}
				created.columns = append(created.columns, storage.Column{Name: def.Name, Type: columnType})
				created.fillings = append(created.fillings,
					bind.Filling{Text: cmp.Or(def.Default, new(ast.Source)).Text})
			}
			relations[created.name] = bind.Relation{Schema: "public", Table: created}
		case *ast.CreateView:
			view := bind.Relation{Schema: "public", View: create.Text}
			for _, name := range create.ColumnNames {
				view.ViewColumns = append(view.ViewColumns, name.Name)
			}
			relations[create.Name.Name] = view
		}
	}
	return binder
}

func bindText(binder bind.Binder, text string) (*bind.Plan, error) {
	statement, err := parse.ParseOne(text)
	if err != nil {
		return nil, err
	}
	switch statement := statement.(type) {
	case *ast.Query:
		return binder.Query(statement)
	case ast.Changing:
		plan, err := binder.Change(statement)
		if err == nil {
			plan.Query = plan.Steps[len(plan.Steps)-1].Query
			for _, column := range plan.Output {
				plan.Names = append(plan.Names, column.Name)
			}
		}
		return plan, err
	}
	return nil, sqlerr.Unsupported("%T", statement)
}

type withRowID struct{ storage.Table }

func (t withRowID) Columns() []storage.Column {
	return append(slices.Clip(t.Table.Columns()), storage.RowID)
}
