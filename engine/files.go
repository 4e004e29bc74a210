package engine

import (
	"cmp"
	"errors"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/listing"
)

// mayDefer reports whether a statement may leave files of Hive partitions unopened. What keeps a query's columns may
// not.
func (s *statement) mayDefer(node ast.Statement) bool {
	if p := s.prepared; s.tx.Settings.OnSpark() || p != nil && p.Columns != nil && !p.isProvisional {
		return false
	}
	switch node := node.(type) {
	case *ast.Explain:
		options, _ := readExplainOptions(node.Options)
		return !options.advise && s.mayDefer(node.Statement)
	case *ast.CreateTable:
		return node.Text == "" && !node.NoData
	case *ast.Copy:
		return !node.From
	case *ast.Query, ast.Changing:
		return true
	}
	return false
}

// words returns the names and the constants of the statement.
func (s *statement) words() map[string]bool {
	words, lexer := map[string]bool{}, lex.Lexer{Source: s.session.recorder.text}
	for t := lexer.Next(); t.Kind != lex.End && t.Kind != lex.Invalid; t = lexer.Next() {
		words[t.Text] = true
	}
	for i, value := range s.binder.ParamValues {
		if !value.Null {
			words[string(types.AppendText(nil, s.binder.ParamTypes[i], value, time.UTC))] = true
		}
	}
	return words
}

// checkScans fails with [listing.ErrMoreFiles] unless the files that are open are all that a plan needs.
func (s *statement) checkScans(query logical.Query) (err error) {
	if !s.names.Listed.HasDeferred {
		return nil
	}
	logical.RewriteAll(query.Root, func(n logical.Node) logical.Node {
		if scan, ok := n.(*logical.Scan); ok {
			err = cmp.Or(s.names.Folder().
				CheckScan(scan.Table, storage.ScanRequest{Columns: scan.Read, Filters: scan.Filters, Env: &s.env}), err)
		}
		return n
	})
	s.names.Listed.IsSettled = err == nil
	return err
}

// needsMoreFiles reports whether a failed attempt is worth another with more files open, and readies that.
func (s *statement) needsMoreFiles(err error) bool {
	listed := &s.names.Listed
	switch {
	case errors.Is(err, listing.ErrMoreFiles):
		listed.Widen()
	case err != nil && listed.HasDeferred && !listed.IsSettled && s.ctx.Err() == nil:
		listed.OpenAll()
	default:
		return false
	}
	return true
}
