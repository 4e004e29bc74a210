package engine

import (
	"context"
	"fmt"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/csv"
	"github.com/stagecut/stagecut/storage/listing"
)

// fileTables are the tables that files make.
type fileTables struct{ folder *listing.Folder }

func openFileTables(config Config) (*fileTables, error) {
	folder, err := listing.Open(listing.Config{Dir: config.FilesDir, Confined: config.Confined, Database: config.DBDir})
	return &fileTables{folder}, err
}

// openedFiles are the tables of files that one statement has opened, by what it called them.
// A statement that names a table twice thus reads one version of it.
type openedFiles map[string]storage.Table

func (s *statement) openOnce(key string, open func() (storage.Table, error)) (storage.Table, error) {
	if table := s.opened[key]; table != nil {
		return table, nil
	}
	table, err := open()
	if s.opened == nil {
		s.opened = openedFiles{}
	}
	s.opened[key] = table
	return table, err
}

// verifyFiles fails if a file has changed since the statement opened it.
func (s *statement) verifyFiles() error {
	for _, table := range s.opened {
		if pinned, ok := table.(interface{ Verify(context.Context) error }); ok {
			if err := pinned.Verify(s.ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// fileTable opens a table under --files. It returns nil if there is none of that name.
func (s *statement) fileTable(name string) (storage.Table, error) {
	return s.openOnce(name, func() (storage.Table, error) { return s.db.files.folder.Table(s.ctx, name) })
}

// readFiles opens the files that a FROM clause names.
func (s *statement) readFiles(request listing.Request) (storage.Table, error) {
	key := fmt.Sprintf("/%q", request) // No table's name has a slash.
	return s.openOnce(key, func() (storage.Table, error) { return s.db.files.folder.Read(s.ctx, request) })
}

// requestOf returns the files that a FROM clause names.
func requestOf(call bind.FileCall) (listing.Request, error) {
	request := listing.Request{Format: listing.Format(strings.TrimPrefix(call.Function, "read_"))}
	if len(call.Args) != 1 || !call.Args[0].Of.IsString() && (call.Args[0].Of.Kind != types.Array || !call.Args[0].Of.Element().IsString()) {
		return request, sqlerr.New(sqlerr.UndefinedFunction, "%s takes one path or an array of paths, and then named options", call.Function).
			WithHint("For example: %s(ARRAY['a/*', 'b/*'], filename => true).", call.Function)
	}
	var err error
	if request.Paths, err = textsOf("a path", call.Args[0]); err != nil {
		return request, err
	}
	for _, option := range call.Options {
		values, err := textsOf(option.Name, option.Value)
		if err != nil {
			return request, err
		}
		request.Options = append(request.Options, csv.Option{Name: option.Name, Values: values})
	}
	return request, nil
}

// textsOf returns the text of a constant, or of each of its elements.
func textsOf(what string, constant *expr.Constant) (texts []string, err error) {
	null := sqlerr.New(sqlerr.NullValueNotAllowed, "%s cannot be NULL", what)
	switch {
	case constant.Value.Null:
		return nil, null
	case constant.Of.Kind != types.Array:
		return []string{string(types.AppendText(nil, constant.Of, constant.Value, nil))}, nil
	}
	var elements types.Elements
	for elements.Reset(constant.Of.Element(), []byte(constant.Value.Bytes)); elements.Next(); {
		if elements.IsNull() {
			return nil, null
		}
		texts = append(texts, string(types.AppendText(nil, constant.Of.Element(), elements.Value(), nil)))
	}
	if texts == nil {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "%s cannot be an empty array", what)
	}
	return texts, nil
}
