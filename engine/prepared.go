package engine

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
	"github.com/stagecut/stagecut/sql/parse"
)

// Prepared is a statement that is parsed and checked. It is planned anew for each run, with its
// parameters as constants, so it sees the tables as they are then and its filters can prune files.
type Prepared struct {
	Name, Text string
	Description
	Made time.Time
	// FromSQL tells PREPARE from the protocol's Parse.
	FromSQL bool

	// node is nil if the text holds no statement.
	node ast.Statement
}

// Prepare parses and checks a statement, and keeps it under a name. The empty name is reused freely.
func (s *Session) Prepare(ctx context.Context, name, text string, paramTypes []types.Type) error {
	return s.request(ctx, text, func(ctx context.Context) error {
		if name == "" {
			s.Deallocate(name)
		}
		nodes, err := parse.Parse(text)
		if err != nil {
			return err
		}
		if len(nodes) > 1 {
			return sqlerr.New(sqlerr.SyntaxError, "cannot insert multiple commands into a prepared statement")
		}
		p := &Prepared{Name: name, Text: text}
		if len(nodes) == 1 {
			p.node = nodes[0]
		}
		return s.prepare(ctx, p, paramTypes)
	})
}

func (s *Session) prepare(ctx context.Context, p *Prepared, paramTypes []types.Type) (err error) {
	if p.Description, err = s.describe(ctx, p.node, paramTypes, true); err != nil {
		return err
	}
	if p.late {
		if p.ParamTypes, err = withUntyped(paramTypes, p.Text); err != nil {
			return err
		}
	} else if p.Columns != nil && !slices.Equal(p.ParamTypes, paramTypes) {
		// A parameter that was met before its type was known may change the result's type.
		if p.Description, err = s.Describe(ctx, p.node, p.ParamTypes); err != nil {
			return err
		}
	}
	switch {
	case s.prepared[p.Name] != nil:
		return sqlerr.New(sqlerr.DuplicatePreparedStatement, "prepared statement \"%s\" already exists", p.Name)
	case len(s.prepared) >= maxPrepared:
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a session can have at most %d prepared statements", maxPrepared)
	}
	if err := s.preparedBytes.take(p.keptBytes(), "prepared statements"); err != nil {
		return err
	}
	p.Made, s.prepared[p.Name] = time.Now(), p
	return nil
}

// withUntyped adds the type Unknown for each further parameter in text.
func withUntyped(given []types.Type, text string) ([]types.Type, error) {
	all := slices.Clone(given)
	for _, number := range lex.ParamNumbers(text) {
		if number > math.MaxUint16 {
			return nil, sqlerr.New(sqlerr.UndefinedParameter, "there is no parameter $%d", number)
		}
		all = append(all, make([]types.Type, max(number-len(all), 0))...)
	}
	return all, nil
}

// Prepared finds a prepared statement.
func (s *Session) Prepared(name string) (*Prepared, error) {
	switch p := s.prepared[name]; {
	case p != nil:
		return p, nil
	case name == "":
		return nil, sqlerr.New(sqlerr.InvalidSQLStatementName, "unnamed prepared statement does not exist")
	}
	return nil, sqlerr.New(sqlerr.InvalidSQLStatementName, "prepared statement \"%s\" does not exist", name)
}

// Deallocate forgets a prepared statement, if there is one of that name.
func (s *Session) Deallocate(name string) {
	s.preparedBytes.give(s.prepared[name].keptBytes())
	delete(s.prepared, name)
}

// ColumnsOf returns the columns that a prepared statement would give now.
func (s *Session) ColumnsOf(ctx context.Context, p *Prepared) ([]Column, error) {
	justMade := s.Status() != Failed && s.tx != nil && p.Made.After(s.tx.began)
	if !p.borrowsColumns() && (p.Columns == nil || justMade && !p.late) {
		return p.Columns, nil
	}
	now, err := s.Describe(ctx, p.node, p.ParamTypes)
	if err != nil || p.borrowsColumns() {
		return now.Columns, err
	}
	return now.Columns, checkUnchanged(p.Columns, now.Columns)
}

// borrowsColumns reports whether the columns are those of whatever has some name when the statement runs.
func (p *Prepared) borrowsColumns() bool {
	switch p.node.(type) {
	case *ast.Fetch, *ast.Execute:
		return true
	}
	return false
}

// checkUnchanged refuses columns that the client would misread. Drivers know this error, and prepare again.
func checkUnchanged(described, now []Column) error {
	same := func(a, b Column) bool { return a.Name == b.Name && a.Type.OID() == b.Type.OID() }
	if slices.EqualFunc(described, now, same) {
		return nil
	}
	return ErrResultTypeChanged
}

// ErrResultTypeChanged says that a prepared statement's tables have changed under it.
var ErrResultTypeChanged = sqlerr.New(sqlerr.FeatureNotSupported, "cached plan must not change result type")

// dispatchSessionObject runs the statements about prepared statements and cursors.
func (s *statement) dispatchSessionObject(node ast.Statement) (*Result, error) {
	switch node := node.(type) {
	case *ast.Prepare:
		return s.prepare(node)
	case *ast.Execute:
		return s.executePrepared(node, nil)
	case *ast.Deallocate:
		return s.deallocate(node)
	case *ast.Declare:
		return s.declare(node)
	case *ast.Fetch:
		return s.fetch(node)
	case *ast.Close:
		return s.closeCursor(node)
	case *ast.Discard:
		return s.discard(node)
	}
	return done("UNLISTEN"), nil // No session can listen.
}

// borrowedColumns returns the columns of a FETCH or an EXECUTE. It leaves a missing name for the run to report.
func (s *Session) borrowedColumns(node ast.Statement) []Column {
	switch node := node.(type) {
	case *ast.Fetch:
		if p := s.portals[node.Cursor]; p != nil && !node.Move {
			return p.Columns
		}
	case *ast.Execute:
		if p := s.prepared[node.Name]; p != nil {
			return p.Columns
		}
	}
	return nil
}

func (s *statement) prepare(node *ast.Prepare) (*Result, error) {
	paramTypes := make([]types.Type, len(node.ParamTypes))
	for i, name := range node.ParamTypes {
		t, err := s.binder.Type(name)
		if err != nil {
			return nil, err
		}
		paramTypes[i], _ = types.ByOID(t.OID()) // A parameter has no modifiers.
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
	if explain != nil {
		run = &ast.Explain{Pos: explain.Pos, Options: explain.Options, Statement: p.node}
	}
	result, err := s.dispatch(run)
	if err != nil {
		elsewhere := *sqlerr.From(err)
		elsewhere.Position = 0 // It points into the prepared text.
		return nil, &elsewhere
	}
	if err := checkUnchanged(p.Columns, result.Columns); err != nil && explain == nil && !p.borrowsColumns() && !p.late {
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
	maps.DeleteFunc(s.prepared, func(name string, _ *Prepared) bool { return name != "" })
	s.preparedBytes = 0
}

func (s *statement) discard(node *ast.Discard) (*Result, error) {
	if node.Target == ast.DiscardAll {
		if s.inBlock() {
			return nil, sqlerr.New(sqlerr.ActiveSQLTransaction, "DISCARD ALL cannot run inside a transaction block")
		}
		s.session.closePortals(func(*Portal) bool { return true })
		s.session.deallocateNamed()
		if _, err := s.reset(&ast.Reset{Name: all}); err != nil {
			return nil, err
		}
	}
	// No plan is kept and no sequence exists, so the other targets have nothing to drop.
	if node.Target == ast.DiscardAll || node.Target == ast.DiscardTemp {
		for _, relation := range s.tx.temp.Relations() {
			s.uncache(found{name: relation.Name, relation: relation})
			s.tx.temp.Drop(relation)
		}
	}
	return done("DISCARD " + string(node.Target)), nil
}

// inBlock reports whether the transaction holds more than this statement, by BEGIN or by one query's text.
func (s *statement) inBlock() bool { return s.tx.status != Idle || s.tx.ofSeveral }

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
