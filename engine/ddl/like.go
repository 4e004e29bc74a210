package ddl

import (
	"slices"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage/catalog"
)

// likeSource returns the relation after LIKE. One that is made of files has only its columns.
func (e Executor) likeSource(like *ast.Like) (*catalog.Definition, error) {
	f, err := e.Names.MustFind(like.Table)
	if err != nil {
		return nil, err
	}
	if f.Kind() == ast.Index || f.Kind() == ast.Sequence || f.Kind() == ast.Domain {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "relation \"%s\" is invalid in LIKE clause", f.Name.Name)
	}
	if f.Kind() == ast.Type {
		return f.Relation.Definition, nil
	} else if f.Relation != nil {
		return f.Relation.Definition, e.Names.Require(f, catalog.Select)
	}
	all, err := e.Binder.Query(ast.AllOf(like.Table))
	if err != nil {
		return nil, err
	}
	return &catalog.Definition{Columns: catalog.ColumnsOf(bind.Storable(all.Query).Columns())}, nil
}

// likeness copies parts of one table's definition to another, whose columns have the same names.
type likeness struct {
	Executor
	source   *catalog.Definition
	table    *catalog.Relation
	includes func(option string) bool
}

func (l likeness) field(theirs string) string {
	if theirs == "" {
		return ""
	}
	return l.table.Columns[slices.Index(l.table.ColumnNames(), l.source.Columns[l.source.Position(theirs)].Name)].Field
}

func (l likeness) fields(theirs []string) (fields []string) {
	for _, field := range theirs {
		fields = append(fields, l.field(field))
	}
	return fields
}

func (l likeness) sql(sql catalog.SQL) catalog.SQL {
	sql.Mentions = slices.Clone(sql.Mentions)
	for i, mention := range sql.Mentions {
		sql.Mentions[i].Field = l.field(mention.Field)
	}
	return sql
}

func (l likeness) comment(text string) string {
	if !l.includes("comments") {
		return ""
	}
	return text
}

func (e Executor) copyLike(table *catalog.Relation, like *ast.Like) error {
	source, err := e.likeSource(like)
	if err != nil {
		return err
	}
	l := likeness{e, source, table, func(option string) bool { return slices.Contains(like.Including, option) }}
	for _, column := range source.Columns {
		if err := l.copyColumn(column); err != nil {
			return err
		}
	}
	for _, c := range source.Constraints {
		if c.Kind == catalog.Check && l.includes("constraints") {
			c.ID, c.Fields, c.Check, c.Comment = e.catalogOf(table).NewID(), l.fields(c.Fields), l.sql(c.Check),
				l.comment(c.Comment)
			e.redefine(table, func(d *catalog.Definition) { d.Constraints = append(d.Constraints, c) })
		}
	}
	for i := 0; i < len(source.Indexes) && l.includes("indexes") && err == nil; i++ {
		err = l.copyIndex(source.Indexes[i])
	}
	return err
}

func (l likeness) copyColumn(theirs catalog.Column) error {
	at := l.table.Position(l.field(theirs.Field))
	l.redefine(l.table, func(d *catalog.Definition) {
		d.Columns[at].Comment = l.comment(theirs.Comment)
		if theirs.IsGenerated && l.includes("generated") ||
			!theirs.IsGenerated && theirs.Identity == "" && l.includes("defaults") {
			d.Columns[at].Default, d.Columns[at].IsGenerated = l.sql(theirs.Default), theirs.IsGenerated
		}
	})
	if theirs.Identity == "" || !l.includes("identity") {
		return nil
	}
	s := l.Names.Tx.ByID(theirs.Default.Objects()[0]).Sequence
	return l.number(l.table, at,
		&ast.Identity{Always: theirs.Identity == catalog.Always, SequenceOptions: ast.SequenceOptions{
			Cycles: &s.Cycles, Numbers: map[string]*int64{
				"start": &s.Start, "increment": &s.Increment, "minvalue": &s.Min, "maxvalue": &s.Max, "cache": &s.Cache,
			},
		}})
}

func (l likeness) copyIndex(index catalog.Index) error {
	key := l.source.ConstraintOf(&index)
	index.Name, index.Keys, index.Include, index.Where = "", slices.Clone(index.Keys), l.fields(index.Include),
		l.sql(index.Where)
	for i, k := range index.Keys {
		index.Keys[i].Field, index.Keys[i].Expr = l.field(k.Field), l.sql(k.Expr)
	}
	if index.Comment = l.comment(index.Comment); key == nil {
		return l.addIndex(l.table, index, nil)
	}
	own := *key
	own.Fields, own.Comment = l.fields(own.Fields), l.comment(own.Comment)
	return l.addIndex(l.table, index, &own)
}
