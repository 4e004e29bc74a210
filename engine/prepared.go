package engine

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/stagecut/stagecut/engine/spell"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage/catalog"
)

// Prepared is a statement that is parsed and checked. Each run sees the tables as they are then.
type Prepared struct {
	Name, Text string
	Description
	Made time.Time
	// FromSQL tells PREPARE from the protocol's Parse.
	FromSQL bool

	// node is nil if the text holds no statement.
	node ast.Statement
	// runs counts the runs of a query, and plan is what they keep, or nil.
	runs int
	plan *keptPlan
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
	if p.isProvisional && p.FromSQL {
		if p.Description, err = s.Describe(ctx, p.node, paramTypes); err != nil {
			return err
		}
	}
	if p.dependsOnValues {
		if p.ParamTypes, err = withUntyped(paramTypes, p.Text); err != nil {
			return err
		}
	} else if p.Columns != nil && !p.isProvisional && !slices.Equal(p.ParamTypes, paramTypes) {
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
	if err := s.preparedBytes.Take(p.keptBytes(), "prepared statements"); err != nil {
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
		for i, t := range p.ParamTypes {
			if catalog.TypesIn(t) != nil {
				p.ParamTypes[i] = s.state.Latest().Renewed(t)
			}
		}
		return p, nil
	case name == "":
		return nil, sqlerr.New(sqlerr.InvalidSQLStatementName, "unnamed prepared statement does not exist")
	}
	return nil, sqlerr.New(sqlerr.InvalidSQLStatementName, "prepared statement \"%s\" does not exist", name)
}

// Deallocate forgets a prepared statement, if there is one of that name.
func (s *Session) Deallocate(name string) {
	if p := s.prepared[name]; p != nil {
		s.preparedBytes.Give(p.keptBytes())
		s.setPlan(p, nil)
		delete(s.prepared, name)
	}
}

// ColumnsOf returns the columns that a prepared statement would give now.
func (s *Session) ColumnsOf(ctx context.Context, p *Prepared) ([]Column, error) {
	// Within the transaction that prepared it, as when Describe follows Parse, it need not be bound again.
	tx := s.state.Transaction()
	justMade := tx != nil && tx.Status != Failed && p.Made.After(tx.Began)
	if p.isProvisional { // The client is about to rely on them.
		now, err := s.Describe(ctx, p.node, p.ParamTypes)
		if err == nil {
			p.Description = now
		}
		return now.Columns, err
	}
	if !p.borrowsColumns() && (p.Columns == nil || justMade && !p.dependsOnValues) {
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

// TypeByOID returns the type, built in or created, that a client names by a number.
func (s *Session) TypeByOID(oid uint32) (types.Type, bool) {
	if t, found := types.ByOID(oid); found {
		return t, true
	}
	latest := spell.Speller{Stored: s.state.Latest(), Temp: new(catalog.State)}
	created, found := latest.Type(latest.Object(catalog.IDOf(types.ElementOID(oid))))
	if found && created.OID != oid {
		return types.ArrayOf(created.Of), true
	}
	return created.Of, found
}
