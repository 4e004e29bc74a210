package copy

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/export"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/lake/delta"
	"github.com/stagecut/stagecut/storage/listing"
	"github.com/stagecut/stagecut/storage/objstore/remote"
)

// planDelta plans COPY TO a Delta table, as an INSERT that is one commit of its own.
func (c *Copy) planDelta(query logical.Query) (logical.Query, error) {
	table, err := c.folder().Delta(c.ctx(), c.node.Path)
	if err != nil {
		return query, err
	}
	columns := query.Columns()
	keys, err := positionsOf(columns, c.partitionBy, " named in PARTITION_BY")
	target := &resolve.DeltaTarget{DeltaTable: table, Into: table.Snapshot, Mode: c.mode, CommitsAtOnce: true}
	target.Options = format.WriteOptions{Compression: c.compression, Options: c.rest}
	switch isNew := !table.Exists(); {
	case err != nil:
	case isNew:
		if err = export.CheckVacant(c.ctx(), table); err == nil {
			target.Into, err = table.Define(columns, keys)
		}
	case c.mode == listing.Create:
		err = sqlerr.New(sqlerr.DuplicateFile, "Delta table %q already exists", c.node.Path).
			WithHint("Give APPEND, OVERWRITE or OVERWRITE_PARTITIONS.")
	default:
		target.Into, err = c.fitted(table.Snapshot, columns, keys)
	}
	if err != nil {
		return query, err
	}
	rows, positions, err := matched(query, target.Into.Columns())
	if err != nil {
		return query, err
	}
	bound, err := c.Names.TargetOfDelta(remote.Redact(c.node.Path), target, bind.Ways{Inserts: true})
	if err != nil {
		return query, err
	}
	plan, err := c.AppendTo(bound, rows, positions)
	return plan.Query, err
}

// fitted returns the table that takes some columns. OVERWRITE gives it those, unless its own hold them without loss.
func (c *Copy) fitted(table *delta.Snapshot, columns []storage.Column, keys []int) (*delta.Snapshot, error) {
	own := table.Columns()
	keepsKeys := keys == nil || slices.EqualFunc(keys, table.Partitions(), func(a, b int) bool {
		return strings.EqualFold(columns[a].Name, own[b].Name)
	})
	isAlike := len(own) == len(columns) && !slices.ContainsFunc(columns, func(c storage.Column) bool {
		at := findColumn(own, c.Name)
		return at < 0 || !holds(own[at].Type, c.Type)
	})
	switch {
	case c.mode == listing.Overwrite && (!keepsKeys || !isAlike):
		for i := 0; c.partitionBy == nil && i < len(table.Partitions()); i++ {
			if at := findColumn(columns, own[table.Partitions()[i]].Name); at >= 0 {
				keys = append(keys, at)
			}
		}
		return table.Define(columns, keys)
	case !keepsKeys:
		return nil, sqlerr.New(sqlerr.InvalidParameterValue,
			"Delta table %q is partitioned by other columns", c.node.Path)
	}
	return table, nil
}

// holds reports whether a column takes the values of a type as they are, or else fails.
func holds(own, given types.Type) bool {
	if own.Kind == types.Numeric && given.Kind == types.Numeric {
		_, scale := given.AsDecimal()
		return scale <= int(own.Scale)
	}
	return given.Kind == types.Unknown || own.IsInteger() && given.IsInteger() || own.IsString() && given.IsString() ||
		function.CanCoerce(given, own, function.Implicit)
}

// matched converts a query's columns for those of a table that have their names, and returns where those are.
func matched(query logical.Query, own []storage.Column) (rows logical.Query, positions []int, _ error) {
	project := &logical.Project{Input: query.Root}
	for i, name := range query.Names {
		at := findColumn(own, name)
		if at < 0 || slices.Contains(positions, at) {
			return rows, nil, sqlerr.New(sqlerr.UndefinedColumn, "the Delta table has no column for %q", name).
				WithHint("Columns match by name. Only OVERWRITE gives a table other ones.")
		}
		value, err := convertedFor(own[at], query.Output[i])
		if err != nil {
			return rows, nil, err
		}
		positions = append(positions, at)
		project.Items = append(project.Items, expr.Assignment{Column: expr.NewColumn(name, own[at].Type), Expr: value})
	}
	return logical.Query{Root: project, Output: project.Columns()}, positions, nil
}
