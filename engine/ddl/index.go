package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// maxIndexKeys is PostgreSQL's limit.
const maxIndexKeys = 32

func (e Executor) createIndex(node *ast.CreateIndex) error {
	f, err := e.Names.MustFind(node.Table)
	if err != nil {
		return err
	}
	kind := ast.Table
	if f.Kind() == ast.MaterializedView {
		kind = ast.MaterializedView
	}
	table, err := e.owned(f, kind, catalog.Share)
	if err != nil {
		return err
	}
	index, err := e.defineIndex(table, node)
	if err != nil {
		return err
	}
	if taken := e.Names.LookUp(catalog.Name{Schema: table.Name.Schema, Name: node.Name}); taken.Exists() {
		return e.Excuse(DuplicateRelation(taken), node.IfNotExists)
	}
	return e.addIndex(table, index, nil)
}

func (e Executor) defineIndex(table *catalog.Relation, node *ast.CreateIndex) (index catalog.Index, err error) {
	index = catalog.Index{
		Name: node.Name, Method: node.Method, Unique: node.Unique, NullsNotDistinct: node.NullsNotDistinct,
	}
	switch {
	case !slices.Contains([]string{"btree", "hash", "brin", "gin", "gist", "spgist"}, node.Method):
		return index, sqlerr.New(sqlerr.UndefinedObject, "access method \"%s\" does not exist", node.Method)
	case node.Unique && node.Method != "btree":
		return index,
			sqlerr.New(sqlerr.FeatureNotSupported, "access method \"%s\" does not support unique indexes", node.Method)
	}
	for _, option := range node.Options {
		var unknown *sqlerr.Error
		if index.Options, unknown = withHint(index.Options, option); unknown != nil {
			return index, unknown
		}
	}
	for _, written := range node.Keys {
		key := catalog.IndexKey{Class: written.Class, Descending: written.Descending, NullsFirst: written.NullsFirst}
		var bound expr.Expr
		if key.Expr, bound, err = e.bindStored(&written.Source, bind.InIndex, table, storage.Column{}); err != nil {
			return index, err
		}
		if _, isColumn := bound.(*expr.Column); isColumn {
			key.Field, key.Expr = key.Expr.Fields()[0], catalog.SQL{}
		}
		if err := checkIndexable(bound.Type(), node.Method); err != nil {
			return index, err
		}
		index.Keys = append(index.Keys, key)
	}
	if index.Include, err = fieldsOf(table, node.Include, "named in INCLUDE"); err == nil && node.Where != nil {
		index.Where, _, err = e.bindStored(node.Where, bind.InPredicate, table, storage.Column{})
	}
	return index, err
}

func checkIndexable(t types.Type, method string) error {
	if !function.HasEquality(t) {
		return sqlerr.New(sqlerr.UndefinedObject, "data type %s has no default operator class for access method \"%s\"",
			t.Name(), method)
	}
	return nil
}

// addIndex adds an index, with the constraint that it enforces unless that is nil. One without a name is given one.
func (e Executor) addIndex(table *catalog.Relation, index catalog.Index, key *catalog.Constraint) error {
	table = e.now(table)
	tables := e.catalogOf(table)
	index.Name = cmp.Or(index.Name, e.indexName(table, index, key))
	switch err := e.checkFree(catalog.Name{Schema: table.Name.Schema, Name: index.Name}, ast.Index); {
	case key != nil && key.Kind == catalog.PrimaryKey && table.PrimaryKey() != nil:
		return sqlerr.New(sqlerr.InvalidTableDefinition,
			"multiple primary keys for table \"%s\" are not allowed", table.Name.Name)
	case err != nil:
		return err
	case key != nil && table.Constraint(index.Name) != nil:
		return duplicateConstraint(table, index.Name)
	case len(index.Keys)+len(index.Include) > maxIndexKeys:
		return sqlerr.New(sqlerr.TooManyColumns, "cannot use more than %d columns in an index", maxIndexKeys)
	}
	matches := func(link catalog.Link) bool { return link.Index == index.ID }
	if !slices.ContainsFunc(tables.View().LinksTo(table), matches) {
		index.ID = tables.NewID()
	}
	add := func(d *catalog.Definition) {
		if d.Indexes = append(d.Indexes, index); key != nil {
			key.ID, key.Name, key.Index = tables.NewID(), index.Name, index.ID
			d.Constraints = append(d.Constraints, *key)
		}
	}
	if !index.Unique {
		e.redefine(table, add)
		return nil
	}
	err := e.CheckIndex(e.reshape(table, add), &index)
	for i := 0; err == nil && key != nil && key.Kind == catalog.PrimaryKey && i < len(key.Fields); i++ {
		err = e.setNotNull(e.now(table), table.Position(key.Fields[i]), true)
	}
	return err
}

func (e Executor) indexName(table *catalog.Relation, index catalog.Index, key *catalog.Constraint) string {
	if key != nil && key.Kind == catalog.PrimaryKey {
		return e.chooseName(table.Definition, nil, "pkey")
	}
	var names []string
	for _, k := range index.Keys {
		name := "expr"
		if k.Field != "" {
			name = table.NamesOf([]string{k.Field})[0]
		} else if node, _ := parse.ParseExpr(k.Expr.Text); node != nil {
			name = strings.Replace(bind.ColumnName(node), "?column?", name, 1)
		}
		names = append(names, name)
	}
	if names = append(names, table.NamesOf(index.Include)...); key != nil {
		return e.chooseName(table.Definition, names, "key")
	}
	return e.chooseName(table.Definition, names, "idx")
}

// renameIndex renames the constraint that it enforces too.
func (e Executor) renameIndex(table *catalog.Relation, index *catalog.Index, to string) error {
	if err := e.checkFree(catalog.Name{Schema: table.Name.Schema, Name: to}, ast.Index); err != nil {
		return err
	}
	if table.ConstraintOf(index) != nil && table.Constraint(to) != nil {
		return duplicateConstraint(table, to)
	}
	e.redefine(table, func(d *catalog.Definition) {
		if indexIn(d, index.ID).Name = to; d.ConstraintOf(index) != nil {
			d.ConstraintOf(index).Name = to
		}
	})
	return nil
}

func indexIn(d *catalog.Definition, id uint64) *catalog.Index {
	return &d.Indexes[slices.IndexFunc(d.Indexes, func(index catalog.Index) bool { return index.ID == id })]
}
