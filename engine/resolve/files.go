package resolve

import (
	"context"
	"fmt"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/builtin"
	"github.com/stagecut/stagecut/storage/listing"
)

func (r *Resolver) openOnce(key string, open func() (storage.Table, error)) (storage.Table, error) {
	if table := r.opened[key]; table != nil {
		return table, nil
	}
	table, err := open()
	if r.opened == nil {
		r.opened = map[string]storage.Table{}
	}
	r.opened[key] = table
	return table, err
}

// VerifyFiles fails if a file has changed since the statement opened it.
func (r *Resolver) VerifyFiles() error {
	for _, table := range r.opened {
		if pinned, ok := table.(interface{ Verify(context.Context) error }); ok {
			if err := pinned.Verify(r.Context); err != nil {
				return err
			}
		}
	}
	return nil
}

// fileTable opens a table under --files. It returns nil if there is none of that name.
func (r *Resolver) fileTable(name string) (storage.Table, error) {
	return r.openOnce(name, func() (storage.Table, error) { return r.Folder().Table(r.Context, name) })
}

// Files implements [bind.Catalog].
func (r *Resolver) Files(call bind.FileCall) (storage.Table, error) { return r.files(call, r.Role()) }

func (r *Resolver) files(call bind.FileCall, role uint64) (storage.Table, error) {
	table, err := r.openFiles(call, role)
	if err == nil && r.Origins != nil {
		r.noteFiles(table, call)
	}
	return table, err
}

func (r *Resolver) openFiles(call bind.FileCall, role uint64) (storage.Table, error) {
	if err := r.requireFiles(role, catalog.ReadServerFiles); err != nil {
		return nil, err
	}
	r.Reads.User = true
	request, err := requestOf(call)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("/%s %q %q", call.Function, request.Paths, request.Options) // No table's name has a slash.
	if listing.IsInspector(call.Function) {
		return r.openOnce(key, func() (storage.Table, error) {
			return r.Folder().Inspect(r.Context, call.Function, request)
		})
	}
	if table, err := r.Backend.OpenRemote(r.Context, request); table != nil || err != nil {
		return table, err
	}
	return r.openOnce(key, func() (_ storage.Table, err error) {
		if request.Rejects, request.Options, err = rejectsOf(request.Options); request.Rejects != nil {
			// A rejected row has all of its columns, also those that a view keeps from its user.
			if r.RequireFiles(catalog.ReadServerFiles) != nil {
				request.Rejects.Table = ""
			}
			err = r.Collect(request.Rejects)
		}
		if err != nil {
			return nil, err
		}
		return r.Folder().Read(r.Context, request)
	})
}

// requestOf returns the files that a FROM clause names.
func requestOf(call bind.FileCall) (listing.Request, error) {
	request := listing.Request{Format: builtin.ReadBy(call.Function), Lake: listing.LakeReadBy(call.Function)}
	if len(call.Args) != 1 ||
		!call.Args[0].Of.IsString() && (call.Args[0].Of.Kind != types.Array || !call.Args[0].Of.Element().IsString()) {
		return request, sqlerr.New(sqlerr.UndefinedFunction,
			"%s takes one path or an array of paths, and then named options", call.Function).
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
		request.Options = append(request.Options, format.Option{Name: option.Name, Values: values})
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
	for _, element := range types.Elements(constant.Of, constant.Value.Bytes) {
		if element.Null {
			return nil, null
		}
		texts = append(texts, string(types.AppendText(nil, constant.Of.Element(), element, nil)))
	}
	if texts == nil {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "%s cannot be an empty array", what)
	}
	return texts, nil
}
