package resolve

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
	"github.com/stagecut/stagecut/storage/format"
)

// RejectsTable is the temporary table that has rejected rows, unless another is named.
const RejectsTable = "reject_errors"

// RejectColumns are those of such a table.
var RejectColumns = []storage.Column{
	{Name: "scan_id", Type: types.Of(types.Int8)},
	{Name: "file_path", Type: types.Of(types.Text)},
	{Name: "line", Type: types.Of(types.Int8)},
	{Name: "column_name", Type: types.Of(types.Text)},
	{Name: "error_type", Type: types.Of(types.Text)},
	{Name: "csv_line", Type: types.Of(types.Text)},
	{Name: "error_message", Type: types.Of(types.Text)},
	{Name: "sqlstate", Type: types.Of(types.Text)},
}

// maxNameBytes is where PostgreSQL cuts a name off.
const maxNameBytes = 63

// Collect has the statement keep what a table rejects, and fails at once if it could not.
func (r *Resolver) Collect(rejects *format.Rejects) error {
	if rejects.Memory = r.Session.Shared.Memory; rejects.Table == "" {
		return nil
	}
	if _, err := r.RejectsRelation(rejects.Table); err != nil {
		return err
	}
	if !r.TakesLocks { // No statement is running that could keep them.
		rejects.Table = ""
		return nil
	}
	r.Rejected = append(r.Rejected, rejects)
	return nil
}

// RejectsRelation returns the temporary table of a name that takes rejected rows, or nil if it is yet to be made.
func (r *Resolver) RejectsRelation(name string) (*catalog.Relation, error) {
	if len(name) > maxNameBytes {
		return nil, sqlerr.New(sqlerr.InvalidName, "a table's name can have at most %d bytes", maxNameBytes)
	}
	f := r.LookUp(catalog.Name{Schema: catalog.TempSchema, Name: name})
	if table := f.Relation; table != nil && (f.Kind() != ast.Table ||
		!slices.Equal(table.PlainColumns(), RejectColumns) || len(table.Constraints)+len(table.Indexes) > 0) {
		return nil, sqlerr.New(sqlerr.DuplicateTable, "the temporary relation %q cannot take rejected rows", name).
			WithHint("Drop it, or name another table with rejects_table.")
	}
	return f.Relation, nil
}

// FreeRejects forgets the rows that have been rejected.
func (r *Resolver) FreeRejects() {
	for _, rejects := range r.Rejected {
		rejects.Free()
	}
	r.Rejected = nil
}

// rejectsOf takes DuckDB's options about bad rows from among a function's. It returns nil if such a row is an error.
// Unlike there, ignore_errors keeps the rows too, unless it is told not to.
func rejectsOf(options []format.Option) (rejects *format.Rejects, rest []format.Option, err error) {
	rejects = &format.Rejects{}
	switches := map[string]bool{}
	for _, option := range options {
		switch value := strings.Join(option.Values, ","); option.Name {
		case "ignore_errors", "store_rejects":
			switches[option.Name], err = option.Bool()
		case "rejects_table":
			if rejects.Table = value; value == "" {
				err = sqlerr.New(sqlerr.InvalidParameterValue, "rejects_table cannot be empty")
			}
		case "rejects_limit":
			rejects.Keeps, err = strconv.Atoi(value)
			if err != nil || rejects.Keeps < 0 || rejects.Keeps > math.MaxInt32 {
				err = sqlerr.New(sqlerr.InvalidParameterValue, "rejects_limit must be a number of rows, or 0 for all")
			}
		default:
			rest = append(rest, option)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	given := func(name string, otherwise bool) bool {
		value, isGiven := switches[name]
		return value || !isGiven && otherwise
	}
	stores := given("store_rejects", switches["ignore_errors"] || rejects.Table != "")
	switch ignores := given("ignore_errors", stores); {
	case stores && !ignores, !stores && (rejects.Table != "" || rejects.Keeps > 0):
		return nil, nil, sqlerr.New(sqlerr.InvalidParameterValue, "the options about rejected rows conflict").
			WithHint("rejects_table and rejects_limit need store_rejects, which needs ignore_errors.")
	case !ignores:
		return nil, rest, nil
	case stores:
		rejects.Table = cmp.Or(rejects.Table, RejectsTable)
	}
	return rejects, rest, nil
}
