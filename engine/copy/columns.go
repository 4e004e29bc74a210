package copy

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// positionsOf finds columns by name. Owner follows the name in an error.
func positionsOf(columns []storage.Column, names []ast.Ident, owner string) (positions []int, err error) {
	for _, name := range names {
		at := findColumn(columns, name.Name)
		switch {
		case at < 0:
			return nil, sqlerr.New(sqlerr.UndefinedColumn, "column %q%s does not exist", name.Name,
				owner).At(name.Offset())
		case slices.Contains(positions, at):
			return nil, sqlerr.New(sqlerr.DuplicateColumn, "column %q specified more than once",
				name.Name).At(name.Offset())
		}
		positions = append(positions, at)
	}
	return positions, nil
}

// findColumn returns the position of the column with a name, in another letter case if need be, or -1.
func findColumn(columns []storage.Column, name string) int {
	if at := slices.IndexFunc(columns, func(c storage.Column) bool { return c.Name == name }); at >= 0 {
		return at
	}
	return slices.IndexFunc(columns, func(c storage.Column) bool { return strings.EqualFold(c.Name, name) })
}

// copiedColumns returns the positions of the columns that a COPY of a table moves. As in PostgreSQL, no generated one
// is.
func copiedColumns(node *ast.Copy, columns []catalog.Column) (positions []int, err error) {
	if node.Columns == nil {
		for i, column := range columns {
			if !column.IsGenerated {
				positions = append(positions, i)
			}
		}
		return positions, nil
	}
	plain := (&catalog.Definition{Columns: columns}).PlainColumns()
	positions, err = positionsOf(plain, node.Columns, " of relation "+strconv.Quote(node.Table.Name))
	for _, at := range positions {
		if columns[at].IsGenerated {
			return nil, sqlerr.New(sqlerr.InvalidColumnReference, "column %q is a generated column", columns[at].Name).
				WithDetail("Generated columns cannot be used in COPY.")
		}
	}
	return positions, err
}
