package engine

import (
	"cmp"

	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

func (s *statement) prepare(node *ast.Prepare) (*Result, error) {
	paramTypes := make([]types.Type, len(node.ParamTypes))
	for i, name := range node.ParamTypes {
		t, err := s.binder.Type(name)
		if err != nil {
			return nil, err
		}
		paramTypes[i], _ = s.session.TypeByOID(t.OID()) // A parameter has no modifiers.
	}
	p := &Prepared{Name: node.Name, Text: node.Text, FromSQL: true, node: node.Statement}
	return done("PREPARE"), s.session.prepare(s.ctx, p, paramTypes)
}

// executePrepared runs EXECUTE or, if explain is not nil, explains it.
func (s *statement) executePrepared(node *ast.Execute, explain *ast.Explain) (*Result, error) {
	p, err := s.session.Prepared(node.Name)
	if err != nil {
		return nil, err
	}
	if _, nested := p.node.(*ast.Execute); nested || p.node == nil || explainsExecute(p.node) {
		return nil, sqlerr.Unsupported("EXECUTE of an empty statement or of another EXECUTE")
	}
	if err := s.takeArguments(p, node.Args); err != nil {
		return nil, err
	}
	run := p.node
	s.prepared = p
	if explain != nil {
		run = &ast.Explain{Pos: explain.Pos, Options: explain.Options, Statement: p.node}
	} else if !p.dependsOnValues {
		s.described = p.Columns
	}
	result, err := s.dispatch(run)
	if err != nil {
		return nil, sqlerr.Unplaced(err) // Its position is in the prepared text.
	}
	if err := checkUnchanged(p.Columns, result.Columns); err != nil && explain == nil && !p.borrowsColumns() &&
		!p.dependsOnValues {
		if result.source != nil {
			result.source.Close()
		}
		return nil, err
	}
	return result, nil
}

func explainsExecute(node ast.Statement) bool {
	explain, ok := node.(*ast.Explain)
	if ok {
		_, ok = explain.Statement.(*ast.Execute)
	}
	return ok
}

// takeArguments computes the arguments of an EXECUTE, and makes them the statement's parameters.
func (s *statement) takeArguments(p *Prepared, args []ast.Expr) (err error) {
	if len(args) != len(p.ParamTypes) {
		return sqlerr.New(sqlerr.SyntaxError, "wrong number of parameters for prepared statement \"%s\"", p.Name).
			WithDetail("Expected %d parameters but got %d.", len(p.ParamTypes), len(args))
	}
	params := Params{Types: make([]types.Type, len(args)), Values: make([]types.Value, len(args))}
	for i, arg := range args {
		if params.Values[i], params.Types[i], err = s.binder.Value(arg, p.ParamTypes[i]); err != nil {
			return err
		}
	}
	s.binder.ParamTypes, s.binder.ParamValues = params.Types, params.Values
	return nil
}

func (s *statement) deallocate(node *ast.Deallocate) (*Result, error) {
	if node.Name == "" {
		s.session.deallocateNamed()
		return done("DEALLOCATE ALL"), nil
	}
	_, err := s.session.Prepared(node.Name)
	s.session.Deallocate(node.Name)
	return done("DEALLOCATE"), err
}

func (s *Session) deallocateNamed() {
	for name := range s.prepared {
		if name != "" {
			s.Deallocate(name)
		}
	}
}

func (s *statement) discard(node *ast.Discard) (*Result, error) {
	if node.Target == ast.DiscardAll {
		if s.inBlock() {
			return nil, sqlerr.New(sqlerr.ActiveSQLTransaction, "DISCARD ALL cannot run inside a transaction block")
		}
		s.session.closePortals(func(*Portal) bool { return true })
		s.session.deallocateNamed()
		if err := cmp.Or(s.tx.Reset(settings.User, false), s.tx.ResetAll()); err != nil {
			return nil, err
		}
	}
	// A kept plan never changes a result, so DISCARD PLANS has nothing to drop.
	if node.Target == ast.DiscardAll || node.Target == ast.DiscardSequences {
		s.session.state.Drawn.Forget()
	}
	if node.Target == ast.DiscardAll || node.Target == ast.DiscardTemp {
		s.executor().DropTemporary()
	}
	return done("DISCARD " + string(node.Target)), nil
}
