package engine

import (
	"github.com/stagecut/stagecut/sql"
	"github.com/stagecut/stagecut/sql/syntax/ast"
	"github.com/stagecut/stagecut/storage"
)

type resolver struct{ *statement }

func (r resolver) Relation(name ast.TableName) (sql.Relation, error) {
	table, err := r.db.files.table(name.Name)
	if table == nil {
		return sql.Relation{}, err
	}
	return sql.Relation{Schema: "public", Table: table, FromFiles: true}, err
}

func (r resolver) RelationNames(string) []string { return r.db.files.names() }

func (r resolver) Files(call sql.FileCall) (storage.Table, error) { return r.db.files.call(call) }
