package engine

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/stagecut/stagecut/engine/cursor"
	"github.com/stagecut/stagecut/engine/session"
	"github.com/stagecut/stagecut/internal/column/vector"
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

	node ast.Statement
	// prepared is nil for a cursor.
	prepared *Prepared
	params   Params
	// tx is the transaction with which the portal ends. It is nil for a cursor that has outlived one.
	tx *session.Transaction
	// serial tells which portals were made after a savepoint.
	serial int
	// result is nil until the statement has started, and rows unless it gives any.
	result *Result
	rows   *cursor.Cursor
	scroll cursor.Scroll
	failed bool
	// isLast says that a Sync follows its start.
	isLast bool
}

// Bind makes a portal. A query is planned at once, and any other statement waits for [Session.Resume].
func (s *Session) Bind(ctx context.Context, name string, prepared *Prepared, params Params) (*Portal, error) {
	p := &Portal{Name: name, Text: prepared.Text, Columns: prepared.Columns, node: prepared.node,
		prepared: prepared, params: params}
	return p, s.request(ctx, p.Text, func(ctx context.Context) (err error) {
		if name == "" {
			s.ClosePortal(name)
		}
		if err := cmp.Or(s.state.Begin().Admit(p.node), s.addPortal(p)); err != nil {
			return err
		}
		if prepared.borrowsColumns() {
			p.Columns, err = s.ColumnsOf(ctx, prepared)
			return err
		}
		if query, isQuery := p.node.(*ast.Query); !isQuery || query.With.HasChanges() {
			return nil
		}
		ctx, cancel := s.limited(ctx)
		defer cancel()
		if err := s.openPortal(ctx, p); err != nil || prepared.dependsOnValues || prepared.isProvisional {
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
	if err := s.portalBytes.Take(p.keptBytes(), "cursors and portals"); err != nil {
		return err
	}
	s.portalsMade++
	p.Made, p.tx, p.serial, s.portals[p.Name] = time.Now(), s.state.Begin(), s.portalsMade, p
	return nil
}

// openPortal starts a portal's statement. One that gives rows outlives ctx, which can stop it only meanwhile.
func (s *Session) openPortal(ctx context.Context, p *Portal) (err error) {
	defer func() { p.failed = err != nil }()
	if p.Columns == nil {
		st := s.newStatement(ctx, p.params)
		st.isLast = p.isLast
		p.result, err = st.run(p.node, func() {})
		return err
	}
	own, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cursor.Follow(ctx, stop)()
	st := s.newStatement(own, p.params)
	st.prepared, st.isLast, st.described = p.prepared, p.isLast, p.Columns
	if p.result, err = st.run(p.node, func() { stop(nil) }); err != nil {
		return err
	}
	p.Columns, p.result.ofPortal = p.result.Columns, true
	p.rows = cursor.New(p.result, stop, p.scroll)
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

// Resume runs a portal that is not empty. The request has one result, with at most limit rows, or all if limit is 0.
// IsLast says that [Session.Sync] is known to come next.
func (s *Session) Resume(ctx context.Context, p *Portal, limit int64, isLast bool) *Request {
	p.isLast = isLast
	r, ctx := s.newRequest(ctx, p.Text)
	r.step = func() (*Result, error) {
		if r.last != nil {
			return nil, nil
		}
		ctx, cancel := s.limited(ctx)
		if err := s.startPortal(ctx, p); err != nil || p.rows == nil {
			cancel()
			return p.result, err
		}
		result := p.resultOf(p.rows.Read(ctx, cmp.Or(limit, math.MaxInt64)))
		result.session, result.cancel = s, cancel
		result.Notices, p.result.Notices = p.result.Notices, nil
		return result, nil
	}
	return r
}

// startPortal opens a portal unless it is open, and fails if it has nothing more to give.
func (s *Session) startPortal(ctx context.Context, p *Portal) error {
	switch err := s.state.Begin().Admit(p.node); {
	case err != nil:
		return err
	case p.failed || p.result != nil && p.rows == nil:
		return p.spent()
	case p.result != nil:
		return nil
	}
	described := p.Columns
	if err := s.openPortal(ctx, p); err != nil {
		return err
	}
	return checkUnchanged(described, p.result.Columns)
}

func (p *Portal) spent() error {
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "portal \"%s\" cannot be run", p.Name)
}

// resultOf returns some of the rows as a result of their own.
func (p *Portal) resultOf(rows vector.Stream) *Result {
	return &Result{Columns: p.Columns, Binary: p.Binary, tag: p.result.tag, counted: p.result.counted, source: rows}
}

// ClosePortal closes a portal, if there is one of that name.
func (s *Session) ClosePortal(name string) {
	if p := s.portals[name]; p != nil && p.rows != nil {
		p.rows.Close()
	}
	s.portalBytes.Give(s.portals[name].keptBytes())
	delete(s.portals, name)
}

func (s *Session) closePortals(which func(*Portal) bool) {
	for name, p := range s.portals {
		if which(p) {
			s.ClosePortal(name)
		}
	}
}
