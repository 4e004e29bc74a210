package listing

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage"
)

// Any file can add a column to its table, so knowing the columns takes opening them all. A statement that filters on
// Hive folders is spared that by trying with fewer:
//
//  1. It is bound with one file, and the further column [storage.Unopened] stands for those that the others may have.
//  2. Once it is optimized, [Folder.CheckScan] asks for the files that its filters leave, and it is bound again.
//  3. If it needs that column, as SELECT * does, or cannot be bound, it is bound again with every file.

// ErrMoreFiles says that the statement must be bound again.
var ErrMoreFiles = errors.New("more files must be opened")

// maxWidenings is how often a statement asks for some more files before it gets all.
const maxWidenings = 3

// fewFiles are opened in about the time of one.
const fewFiles = 32

// deferring is a statement's state in this.
type deferring struct {
	// wanted has, by table, the paths that scans have asked for.
	wanted    map[string]map[string]bool
	widenings int
	// HasDeferred says that the present attempt has left files unopened, and IsSettled that a plan has done without
	// them.
	HasDeferred, IsSettled bool
}

// OpenAll has the next attempt open every file.
func (s *Statement) OpenAll() { s.MayDefer, s.HasDeferred = false, false }

// deferred is the files of a table that have not been opened.
type deferred struct {
	key     string
	sources []source
	// values has each one's for the columns, which are those of its folders. isOpened marks the exceptions.
	columns  []storage.Column
	values   [][]types.Value
	isOpened []bool
}

// deferSome chooses the files to open. It returns nil if that is all of them.
func (f *Folder) deferSome(
	request Request, sources []source, columns []storage.Column, values [][]types.Value,
) *deferred {
	s := f.statement
	isPartitioned := len(columns) > 1 || len(columns) == 1 && columns[0].Name != "filename"
	if s == nil || !s.MayDefer || !isPartitioned || request.Wanted != nil {
		return nil
	}
	d := &deferred{fmt.Sprintf("%q", request.Paths), sources, columns, values, make([]bool, len(sources))}
	for i, source := range sources {
		d.isOpened[i] = s.wanted[d.key][source.Path]
	}
	if !slices.Contains(d.isOpened, true) {
		d.isOpened[d.likeliest(f.words())] = true
	}
	if !slices.Contains(d.isOpened, false) {
		return nil
	}
	return d
}

// likeliest returns the last of the files whose folders have the most values that the statement mentions.
func (d *deferred) likeliest(words map[string]bool) (best int) {
	most := 0
	for i, row := range d.values {
		mentioned := 0
		for at, value := range row {
			mentioned += vector.Count(!value.Null &&
				words[string(types.AppendText(nil, d.columns[at].Type, value, time.UTC))])
		}
		if mentioned >= most {
			best, most = i, mentioned
		}
	}
	return best
}

// CheckScan returns [ErrMoreFiles] unless the files that a table has opened give all that a scan wants of it.
func (f *Folder) CheckScan(table storage.Table, request storage.ScanRequest) error {
	v, ok := table.(*versioned)
	if !ok || v.deferred == nil {
		return nil
	}
	s, d, columns := f.statement, v.deferred, table.Columns()
	matches := func(c storage.ScanColumn) bool { return columns[c.Index].Name == storage.Unopened.Name }
	if slices.ContainsFunc(request.Columns, matches) {
		s.OpenAll()
		return ErrMoreFiles
	}
	if s.wanted == nil {
		s.wanted = map[string]map[string]bool{}
	}
	if s.wanted[d.key] == nil {
		s.wanted[d.key] = map[string]bool{}
	}
	var err error
	isExcluded, isEmpty := false, true
	for i, source := range d.sources {
		if i == 0 || !slices.Equal(d.values[i], d.values[i-1]) {
			isExcluded = request.Excludes(func(index int) (types.Value, bool) { return d.valueOf(i, columns[index]) })
		}
		if !isExcluded {
			if s.wanted[d.key][source.Path], isEmpty = true, false; !d.isOpened[i] {
				err = ErrMoreFiles
			}
		}
	}
	if isEmpty && len(d.sources) <= fewFiles { // The value may be one that a file stores in place of its folder's.
		s.OpenAll()
		return ErrMoreFiles
	}
	return cmp.Or(request.Env.Err(), err)
}

// valueOf returns a file's in one of the table's columns, if its folders give that.
func (d *deferred) valueOf(file int, column storage.Column) (types.Value, bool) {
	at := slices.IndexFunc(d.columns, func(c storage.Column) bool { return c.Name == column.Name })
	switch {
	case at < 0:
		return types.Null, false
	case d.values[file][at].Null || d.columns[at].Type == column.Type:
		return d.values[file][at], true
	}
	value, err := types.Parse(column.Type,
		string(types.AppendText(nil, d.columns[at].Type, d.values[file][at], nil)), types.Locale{})
	return value, err == nil
}

// Widen readies the next attempt after [ErrMoreFiles].
func (s *Statement) Widen() {
	if s.HasDeferred, s.IsSettled, s.widenings = false, false, s.widenings+1; s.widenings > maxWidenings {
		s.OpenAll()
	}
}

// IsPartial reports whether a table has left files unopened.
func IsPartial(table storage.Table) bool {
	v, ok := table.(*versioned)
	return ok && v.deferred != nil
}
