package engine

import (
	"github.com/stagecut/stagecut/engine/copy"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

func (s *statement) copy(node *ast.Copy) (*Result, error) {
	options, err := copy.ReadOptions(s.ctx, node, s.db.files.folder)
	if err != nil {
		return nil, err
	}
	if node.Stdio && s.session.options.Copy == nil {
		return nil, sqlerr.Unsupported("COPY with STDIN or STDOUT in this client")
	}
	if node.Stdio {
		options.UseCharset(s.tx.settings.Charset)
	}
	move := s.copyTo
	if node.From {
		move = s.copyFrom
	}
	rows, err := move(node, options)
	return done(countTag("COPY", rows)), err
}

func (s *statement) copyFrom(node *ast.Copy, options copy.Options) (rows int64, err error) {
	table, err := s.target(node.Table)
	if err != nil {
		return 0, err
	}
	return copy.From{
		Node: node, Table: &copyTarget{s, node, table}, Folder: s.db.files.folder, Client: s.session.options.Copy,
		Env: s.env, Options: options,
	}.Run(s.ctx)
}

// copyTarget implements [copying.Table].
type copyTarget struct {
	*statement
	node  *ast.Copy
	table *catalog.Relation
}

func (t *copyTarget) Columns() []storage.Column { return t.table.Columns }

// Default binds INSERT ... DEFAULT VALUES for one column, which gives a projection of the default.
func (t *copyTarget) Default(column storage.Column) (expr.Expr, error) {
	query, err := t.bound(t.binder.Insert(&ast.Insert{Pos: t.node.Pos, Table: t.node.Table}, []storage.Column{column}))
	if err != nil {
		return nil, err
	}
	return query.Root.(*logical.Project).Items[0].Expr, nil
}

func (t *copyTarget) AppendQuery(query logical.Query) (int64, error) {
	query.Names = t.table.ColumnNames()
	rows, err := t.appendRows(t.table, query)
	if err == nil {
		t.table, err = t.target(t.node.Table)
	}
	return rows, err
}

func (t *copyTarget) AppendBatches(read func(vector.Emit) error) (rows int64, err error) {
	err = t.session.fill(t.tx.catalogOf(t.table.Name.Schema), t.table, func(write vector.Emit) error {
		return read(func(batch *vector.Batch) error {
			rows += int64(batch.Count())
			return write(batch)
		})
	})
	return rows, err
}

// fill adds rows to a table from the session's own goroutine.
func (s *Session) fill(tables *catalog.Transaction, table *catalog.Relation, rows func(vector.Emit) error) error {
	writer := tables.NewWriter(table.Definition, s.db.scheduler.Memory())
	defer writer.Close()
	if err := rows(writer.Write); err != nil {
		return err
	}
	parts, err := writer.Finish()
	if err != nil {
		return err
	}
	return tables.Replace(table, nil, parts)
}
