package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"time"

	"github.com/stagecut/stagecut/engine/cursor"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

// Portal is a statement with its parameters, whose rows can be read some at a time. The protocol's
// portals and SQL's cursors are the same thing, and share their names. Between reads a portal's
// tasks fill a bounded buffer and then wait, holding no thread.
type Portal struct {
	Name, Text string
	// Columns is nil if the statement gives no rows.
	Columns []Column
	// Formats says for each column whether the client wants it in binary. Nil means text.
	Formats      []bool
	Hold, Binary bool
	Made         time.Time

	node   ast.Statement
	params Params
	// tx is the transaction with which the portal ends. It is nil for a cursor that has outlived one.
	tx *transaction
	// serial tells which portals were made after a savepoint.
	serial int
	// result is nil until the statement has started, and rows unless it gives any.
	result *Result
	rows   *cursor.Cursor
	failed bool
}

// Bind makes a portal. A query is planned at once, and any other statement waits for [Session.Resume].
func (s *Session) Bind(ctx context.Context, name string, prepared *Prepared, params Params) (*Portal, error) {
	p := &Portal{Name: name, Text: prepared.Text, Columns: prepared.Columns, node: prepared.node, params: params}
	return p, s.request(ctx, p.Text, func(ctx context.Context) (err error) {
		if name == "" {
			s.ClosePortal(name)
		}
		if err := cmp.Or(s.tx.admit(p.node), s.addPortal(p)); err != nil {
			return err
		}
		if prepared.borrowsColumns() {
			p.Columns, err = s.ColumnsOf(ctx, prepared)
			return err
		}
		if _, isQuery := p.node.(*ast.Query); !isQuery {
			return nil
		}
		ctx, cancel := s.limited(ctx)
		defer cancel()
		if err := s.newStatement(params).openPortal(ctx, p); err != nil || prepared.late {
			return err
		}
		return checkUnchanged(prepared.Columns, p.Columns)
	})
}

func (s *Session) addPortal(p *Portal) error {
	switch {
	case s.portals[p.Name] != nil:
		return sqlerr.New(sqlerr.DuplicateCursor, "cursor \"%s\" already exists", p.Name)
	case len(s.portals) >= maxPortals:
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a session can have at most %d cursors and portals", maxPortals)
	}
	if err := s.portalBytes.take(p.keptBytes(), "cursors and portals"); err != nil {
		return err
	}
	s.portalsMade++
	p.Made, p.tx, p.serial, s.portals[p.Name] = time.Now(), s.tx, s.portalsMade, p
	return nil
}

// openPortal starts a portal's statement. One that gives rows outlives ctx, which can stop it only meanwhile.
func (s *statement) openPortal(ctx context.Context, p *Portal) (err error) {
	defer func() { p.failed = err != nil }()
	if p.Columns == nil {
		p.result, err = s.run(ctx, func() {}, p.node)
		return err
	}
	own, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cursor.Follow(ctx, stop)()
	if p.result, err = s.run(own, func() { stop(nil) }, p.node); err != nil {
		return err
	}
	p.Columns, p.result.ofPortal = p.result.Columns, true
	p.rows = cursor.New(p.result, stop)
	return nil
}

// Portal finds a portal or a cursor.
func (s *Session) Portal(name string) (*Portal, error) { return s.findPortal("portal", name) }

func (s *Session) findPortal(noun, name string) (*Portal, error) {
	if p := s.portals[name]; p != nil {
		return p, nil
	}
	return nil, sqlerr.New(sqlerr.InvalidCursorName, "%s \"%s\" does not exist", noun, name)
}

// IsEmpty reports whether the portal's text holds no statement.
func (p *Portal) IsEmpty() bool { return p.node == nil }

// Resume runs a portal that is not empty. It gives handle a result with at most limit rows, or all if limit is 0.
func (s *Session) Resume(ctx context.Context, p *Portal, limit int64, handle func(*Result) error) error {
	return s.request(ctx, p.Text, func(ctx context.Context) error {
		if err := s.tx.admit(p.node); err != nil {
			return err
		}
		if p.failed || p.result != nil && p.rows == nil {
			return p.spent()
		}
		ctx, cancel := s.limited(ctx)
		defer cancel()
		if p.result == nil {
			described := p.Columns
			if err := s.newStatement(p.params).openPortal(ctx, p); err != nil {
				return err
			}
			if err := checkUnchanged(described, p.result.Columns); err != nil {
				return err
			}
		}
		if p.rows == nil {
			return handle(p.result)
		}
		result := p.read(ctx, cmp.Or(limit, math.MaxInt64))
		result.session, result.cancel = s, cancel
		result.Notices, p.result.Notices = p.result.Notices, nil
		defer result.Close()
		return cmp.Or(handle(result), result.err)
	})
}

func (p *Portal) spent() error {
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "portal \"%s\" cannot be run", p.Name)
}

// read returns the next rows as a result of their own.
func (p *Portal) read(ctx context.Context, count int64) *Result {
	return &Result{Columns: p.Columns, Binary: p.Binary, tag: p.result.tag, counted: p.result.counted, source: p.rows.Read(ctx, count)}
}

// ClosePortal closes a portal, if there is one of that name.
func (s *Session) ClosePortal(name string) {
	if p := s.portals[name]; p != nil && p.rows != nil {
		p.rows.Close()
	}
	s.portalBytes.give(s.portals[name].keptBytes())
	delete(s.portals, name)
}

func (s *Session) closePortals(which func(*Portal) bool) {
	for name, p := range s.portals {
		if which(p) {
			s.ClosePortal(name)
		}
	}
}

func (s *statement) declare(node *ast.Declare) (*Result, error) {
	if !node.Hold && !s.inBlock() {
		return nil, s.requireBlock("DECLARE CURSOR")
	}
	p := &Portal{Name: node.Name, Text: node.Text, Columns: []Column{}, Hold: node.Hold, Binary: node.Binary, node: node.Query}
	if err := s.session.addPortal(p); err != nil {
		return nil, err
	}
	query := s.session.newStatement(Params{Types: s.binder.ParamTypes, Values: s.binder.ParamValues})
	if err := query.openPortal(s.ctx, p); err != nil {
		return nil, err
	}
	s.notices, p.result.Notices = append(s.notices, p.result.Notices...), nil
	if s.tx.status == Idle {
		return done("DECLARE CURSOR"), s.holdCursors()
	}
	return done("DECLARE CURSOR"), nil
}

// holdCursors computes the rest of each cursor WITH HOLD, so that it can outlive the transaction.
func (s *statement) holdCursors() error {
	for _, p := range s.session.portals {
		if p.Hold && p.tx == s.tx {
			if err := p.rows.Store(s.ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// keepHeldCursors frees cursors WITH HOLD from a transaction that has committed.
func (s *Session) keepHeldCursors() {
	for _, p := range s.portals {
		if p.Hold {
			p.tx = nil
		}
	}
}

func (s *statement) fetch(node *ast.Fetch) (*Result, error) {
	p, err := s.session.findPortal("cursor", node.Cursor)
	if err != nil {
		return nil, err
	}
	if _, isQuery := p.node.(*ast.Query); !isQuery || p.failed {
		return nil, p.spent()
	}
	skip, count, err := p.rows.Seek(node.Direction, node.Count)
	if node.Move && node.Count == 0 && node.Direction != ast.Absolute {
		return done(countTag("MOVE", p.rows.Current())), nil
	}
	if err == nil {
		_, err = drain(p.rows.Read(s.ctx, skip))
	}
	if err != nil {
		return nil, err
	}
	result := p.read(s.ctx, count)
	if result.tag = "FETCH"; !node.Move {
		return result, nil
	}
	moved, err := drain(result.source)
	return done(countTag("MOVE", moved)), err
}

// drain counts rows and drops them.
func drain(source rowSource) (rows int64, err error) {
	defer source.Close()
	for {
		batch, err := source.Next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return 0, err
		}
		rows += int64(batch.Len)
	}
}

func (s *statement) closeCursor(node *ast.Close) (*Result, error) {
	if node.Name == "" {
		s.session.closePortals(func(*Portal) bool { return true })
		return done("CLOSE CURSOR ALL"), nil
	}
	_, err := s.session.findPortal("cursor", node.Name)
	s.session.ClosePortal(node.Name)
	return done("CLOSE CURSOR"), err
}
