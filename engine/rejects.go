package engine

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/engine/session"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/display"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
	"github.com/stagecut/stagecut/storage/format"
)

// keepingRejects is dispatchOnTables, after which the rows that its files have rejected go to temporary tables. Those
// are the session's own, so a read-only transaction may write them.
func (s *statement) keepingRejects(node ast.Statement) (*Result, error) {
	result, err := s.dispatchOnTables(node)
	if err != nil || len(s.names.Rejected) == 0 {
		return result, err
	}
	switch node.(type) {
	case *ast.Query:
		result.source = rejecting{result.source, s}
		return result, nil
	case *ast.Explain, *ast.CreateView: // They leave no table behind for files that they have not read.
		s.names.Rejected = slices.DeleteFunc(s.names.Rejected, func(r *format.Rejects) bool {
			return len(r.Rows()) == 0
		})
	}
	return result, s.storeRejects()
}

// rejecting is a query's rows, at whose end its rejected ones are known.
type rejecting struct {
	vector.Stream
	statement *statement
}

func (r rejecting) Next() (*vector.Batch, error) {
	batch, err := r.Stream.Next()
	if errors.Is(err, io.EOF) {
		err = cmp.Or(r.statement.storeRejects(), err)
	}
	return batch, err
}

func (s *statement) storeRejects() error {
	defer s.names.FreeRejects()
	for _, rejects := range s.names.Rejected {
		table, err := s.names.RejectsRelation(rejects.Table)
		if err != nil {
			return err
		}
		if table == nil {
			table = s.tx.Temp.Create(catalog.Definition{
				Name: catalog.Name{Schema: catalog.TempSchema, Name: rejects.Table}, Kind: catalog.TableKind,
				Columns: catalog.ColumnsOf(resolve.RejectColumns), Access: catalog.Access{Owner: s.names.Role()},
			})
		}
		s.session.rejectingScans++
		if rows := rejects.Rows(); len(rows) > 0 {
			if err := s.appendRejects(table, rows); err != nil {
				return err
			}
			s.notices.Add(session.Note, sqlerr.New(sqlerr.SuccessfulCompletion, "rejected %s; see the table %s",
				display.Counted(len(rows), "row"), parse.QuoteIdent(rejects.Table)))
		}
	}
	return nil
}

func (s *statement) appendRejects(table *catalog.Relation, rows []format.Reject) error {
	change := s.tx.Temp.NewChange(table)
	writer := change.NewWriter(storage.Write{Memory: s.session.db.shared.Memory, Checkpoint: s.canceled})
	defer writer.Close()
	values := func(yield func([]types.Value) bool) {
		for _, r := range rows {
			if !yield([]types.Value{
				{Int: s.session.rejectingScans}, {Bytes: r.File}, {Int: r.Line}, storage.TextOrNull(r.Column),
				{Bytes: string(r.Kind)}, {Bytes: r.Text}, {Bytes: r.Message}, {Bytes: string(r.Code)},
			}) {
				return
			}
		}
	}
	if err := cmp.Or(storage.EmitValues(resolve.RejectColumns, values, writer.Write), writer.Finish()); err != nil {
		return err
	}
	_, err := change.Apply()
	return err
}
