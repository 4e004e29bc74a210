package engine

import (
	"context"
	"slices"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/syntax"
	"github.com/stagecut/stagecut/sql/syntax/ast"
)

// CheckNames parses statements without running them. If there is one, it also finds out whether its
// tables and columns exist. Other faults may depend on the types of the parameters, and wait for the run.
func (s *Session) CheckNames(ctx context.Context, text string) error {
	return s.request(ctx, text, func(ctx context.Context) error {
		nodes, err := syntax.Parse(text)
		if err != nil {
			return err
		}
		if len(nodes) == 1 {
			if err := s.checkNames(ctx, nodes[0]); err != nil {
				return err
			}
		}
		return s.Sync()
	})
}

func (s *Session) checkNames(ctx context.Context, node ast.Statement) error {
	st := s.newStatement(Params{})
	st.ctx = ctx
	if _, err := st.describe(node); err != nil && slices.Contains([]sqlerr.Code{sqlerr.UndefinedTable, sqlerr.UndefinedColumn}, sqlerr.From(err).Code) {
		return err
	}
	return nil
}
