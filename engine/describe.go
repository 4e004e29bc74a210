package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/sql/parse"
)

// Description is what a statement takes and gives.
type Description struct {
	ParamTypes []types.Type
	// Columns is nil if the statement gives no rows.
	Columns []Column
	// dependsOnValues says that parameters choose the files, so each run has its own columns, and reads a parameter
	// of Unknown type as it would a quoted literal.
	dependsOnValues bool
	// isProvisional says that the columns are those of only some files, so each run has its own.
	isProvisional bool
}

// Describe checks a statement without running it. It infers the types of
// parameters that paramTypes lacks or leaves Unknown.
func (s *Session) Describe(ctx context.Context, node ast.Statement, paramTypes []types.Type) (Description, error) {
	return s.describe(ctx, node, paramTypes, false)
}

func (s *Session) describe(
	ctx context.Context, node ast.Statement, paramTypes []types.Type, mayDepend bool,
) (Description, error) {
	ctx, cancel := s.limited(ctx)
	defer cancel()
	var description Description
	err := s.guard(func() (err error) {
		st := s.newStatement(ctx, Params{Types: paramTypes})
		query, isQuery := node.(*ast.Query)
		st.names.Listed.MayDefer = mayDepend && isQuery && !query.With.HasChanges() && st.mayDefer(node)
		if description.Columns, err = st.describe(node); st.needsMoreFiles(err) {
			st = s.newStatement(ctx, Params{Types: paramTypes})
			description.Columns, err = st.describe(node)
		}
		description.isProvisional = st.names.Listed.HasDeferred
		if description.dependsOnValues = mayDepend && errors.Is(err, bind.ErrNeedsValues); description.dependsOnValues {
			return nil
		}
		description.ParamTypes = slices.Clone(st.binder.ParamTypes)
		for i, t := range description.ParamTypes {
			if t.Kind == types.Unknown { // The statement holds no query that could use it.
				description.ParamTypes[i] = types.Of(types.Text)
			}
		}
		return err
	})
	return description, err
}

// describe binds a statement, and returns the columns of its result.
func (s *statement) describe(node ast.Statement) ([]Column, error) {
	if err := s.tx.Admit(node); err != nil {
		return nil, err
	}
	// Drivers describe without a Sync, and may run the statement much later. It must see the rows of that time.
	if !s.tx.Stored.HasSnapshot() {
		defer s.tx.DropSnapshot()
	}
	s.binder.Describe = true
	switch node := node.(type) {
	case *ast.Fetch, *ast.Execute:
		return s.session.borrowedColumns(node), nil
	case *ast.Explain:
		options, err := readExplainOptions(node.Options)
		if err == nil {
			_, err = s.bindOnly(node.Statement)
		}
		return options.columns(), err
	case *ast.Show:
		result, err := s.show(node)
		if err != nil {
			return nil, err
		}
		return result.Columns, nil
	}
	return s.bindOnly(node)
}

// bindOnly binds the query in a statement, if it has one, and so infers the types of its parameters.
func (s *statement) bindOnly(node ast.Statement) (columns []Column, err error) {
	switch node := node.(type) {
	case *ast.Query:
		query, err := s.bind(node)
		return resultColumns(query), err
	case ast.Changing:
		plan, err := s.runner.Change(node)
		return keptColumns(plan.Result), err
	case *ast.CreateTable:
		if node.Query != nil {
			_, err = s.bind(node.Query)
		}
	case *ast.Declare:
		_, err = s.bind(node.Query)
	case *ast.Copy:
		_, err = s.bindOnly(node.Query)
	}
	return nil, err
}

// CheckNames parses statements without running them. If there is one, it also finds out whether its
// tables and columns exist. Other faults may depend on the types of the parameters, and wait for the run.
func (s *Session) CheckNames(ctx context.Context, text string) error {
	return s.request(ctx, text, func(ctx context.Context) error {
		nodes, err := parse.Parse(text)
		if err != nil {
			return err
		}
		if len(nodes) == 1 {
			if err := s.checkNames(ctx, nodes[0]); err != nil {
				return err
			}
		}
		return s.Sync(ctx)
	})
}

func (s *Session) checkNames(ctx context.Context, node ast.Statement) error {
	_, err := s.newStatement(ctx, Params{}).describe(node)
	if err != nil &&
		slices.Contains([]sqlerr.Code{sqlerr.UndefinedTable, sqlerr.UndefinedColumn}, sqlerr.From(err).Code) {
		return err
	}
	return nil
}
