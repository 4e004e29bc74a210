package engine

import (
	"github.com/stagecut/stagecut/engine/cursor"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

func (s *statement) declare(node *ast.Declare) (*Result, error) {
	if !node.Hold && !s.inBlock() {
		return nil, s.tx.RequireBlock("DECLARE CURSOR")
	}
	if node.Query.With.HasChanges() {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported,
			"DECLARE CURSOR must not contain data-modifying statements in WITH")
	}
	p := &Portal{
		Name: node.Name, Text: node.Text, Columns: []Column{}, Hold: node.Hold, Binary: node.Binary, node: node.Query,
	}
	if node.Scroll {
		p.scroll = cursor.ScrollAlways
	} else if !node.NoScroll {
		p.scroll = cursor.ScrollWhileSmall
	}
	p.params = Params{Types: s.binder.ParamTypes, Values: s.binder.ParamValues}
	if err := s.session.addPortal(p); err != nil {
		return nil, err
	}
	if err := s.session.openPortal(s.ctx, p); err != nil {
		return nil, err
	}
	s.notices.List, p.result.Notices = append(s.notices.List, p.result.Notices...), nil
	if s.tx.Status == Idle {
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
	if node.Move && node.Count == 0 && node.Direction != ast.Absolute {
		return done(countTag("MOVE", p.rows.Current())), nil
	}
	rows, err := p.rows.Fetch(s.ctx, node.Direction, node.Count)
	if err != nil {
		return nil, err
	}
	result := p.resultOf(rows)
	if result.tag = "FETCH"; !node.Move {
		return result, nil
	}
	moved, err := drain(result.source)
	return done(countTag("MOVE", moved)), err
}

// drain counts rows and drops them.
func drain(source vector.Stream) (rows int64, err error) {
	defer source.Close()
	err = vector.Drain(source, func(batch *vector.Batch) error {
		rows += int64(batch.Len)
		return nil
	})
	return rows, err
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
