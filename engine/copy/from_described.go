package copy

import (
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/listing"
)

// addDescribed adds files of a format that names its own columns.
func (l *load) addDescribed() error {
	source, err := l.openDescribed()
	if err != nil {
		return err
	}
	return l.addTable(source)
}

func (l *load) openDescribed() (storage.Table, error) {
	if !l.node.Stdio {
		request := listing.Request{
			Paths: []string{l.node.Path}, Format: l.format, Options: l.rest, Wanted: l.listed, Rejects: l.rejects,
		}
		if l.format == deltaFormat {
			request.Lake = listing.Delta
		}
		return l.folder().Read(l.ctx(), request)
	}
	file, err := l.receive("STDIN")
	if err != nil {
		return nil, err
	}
	return l.format.Open(l.ctx(), format.Source{
		Name: file.Name, Files: []format.File{file}, Options: l.rest, Wanted: l.listed, Rejects: l.rejects,
	})
}

// addTable matches columns by name if the source has every one, and otherwise by position.
func (l *load) addTable(source storage.Table) error {
	query := logical.WholeTable(source)
	var byName []*expr.Column
	var misplaced string
	for i, column := range l.listed {
		at := findColumn(source.Columns(), column.Name)
		if at >= 0 {
			byName = append(byName, query.Output[at])
		}
		if at >= 0 && at != i {
			misplaced = column.Name
		}
	}
	sameCount := len(query.Output) == len(l.listed)
	switch {
	case len(byName) == len(l.listed) && (sameCount || l.node.Columns != nil):
		return l.add(query.Root, byName)
	case !sameCount:
		return sqlerr.New(sqlerr.BadCopyFileFormat, "the file has %d columns, but COPY expects %d",
			len(query.Output), len(l.listed)).
			WithHint("List the columns to copy, or use INSERT ... SELECT.")
	case misplaced != "":
		return sqlerr.New(sqlerr.BadCopyFileFormat,
			"the file has column %q in another position, and lacks other columns' names", misplaced).
			WithHint("Use INSERT ... SELECT to say which column is which.")
	}
	return l.add(query.Root, query.Output)
}
