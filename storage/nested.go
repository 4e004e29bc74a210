package storage

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
)

// Nested is a table that can read a part of a nested column without the rest.
type Nested interface {
	// WithParts returns the table with a further column for each part, or nil if it cannot.
	WithParts(parts []Part) Table
}

// Part is a nested column, or a field within it.
type Part struct {
	Column int
	// Path has the number of a struct's field for each step down from the column.
	Path []int
	// Used is the part's type without the fields that nothing reads, which may come as NULL.
	// Elements that nothing reads are Unknown.
	Used types.Type
}

// WithParts is [Nested.WithParts] for any table.
func WithParts(table Table, parts []Part) Table {
	if nested, ok := table.(Nested); ok {
		return nested.WithParts(parts)
	}
	return nil
}

// AppendParts returns the columns of a table with parts.
func AppendParts(columns []Column, parts []Part) []Column {
	columns = slices.Clip(columns)
	for _, part := range parts {
		c := Column{Name: columns[part.Column].Name, Type: columns[part.Column].Type}
		for _, index := range part.Path {
			field := c.Type.Fields()[index]
			c.Name, c.Type = c.Name+"."+field.Name, field.Type
		}
		columns = append(columns, c)
	}
	return columns
}
