package engine

import (
	"context"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/parse"
)

// Lineage plans one query and returns its result as an RDD. It runs nothing. Jobs of
// the database's scheduler can compute the RDD until the session's transaction ends.
func (s *Session) Lineage(
	ctx context.Context, text string, params Params,
) (rows *plan.RDD, columns []Column, err error) {
	err = s.guard(func() error {
		node, err := parse.ParseOne(text)
		if err != nil {
			return err
		}
		selection, ok := node.(*ast.Query)
		if !ok {
			return sqlerr.Unsupported("an RDD of a statement that is not a query")
		}
		st := s.newStatement(ctx, params)
		st.tx.TakeSnapshot()
		query, err := st.bind(selection)
		if st.runner.HasSteps() {
			return sqlerr.Unsupported("an RDD of a query that changes or locks rows")
		}
		if err == nil {
			query, err = st.optimize(query, false)
		}
		if err == nil {
			rows, err = s.db.local.Lineage(st.request(query))
		}
		if err != nil {
			return err
		}
		columns = resultColumns(query)
		return ctx.Err()
	})
	return rows, columns, err
}
