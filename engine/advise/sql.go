package advise

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/lake"
)

// copySchema takes the copies of tables that are made of files.
const copySchema = "advised"

func script(statements ...string) string { return strings.Join(statements, ";\n") + ";" }

// isShadowed reports whether a copy of the table can stand in for it, by coming first in the search path. It would
// take the writes that are meant for a lake table, and its columns would no longer be found in any case of letters.
func (t *assumed) isShadowed() bool {
	_, isLake := t.whole.(*lake.Table)
	return t.origin.IsOnPath && !isLake &&
		!slices.ContainsFunc(t.whole.Columns(), func(c storage.Column) bool {
			return c.Name != strings.ToLower(c.Name)
		})
}

// target returns the name of the table that a change ends up in.
func (t *assumed) target() string {
	switch {
	case t.origin.Relation != nil:
		return t.origin.SQL()
	case t.isShadowed():
		return copySchema + "." + parse.QuoteIdent(t.origin.Name.Name)
	}
	return copySchema + "." + parse.QuoteIdent(plainName(t.Name())+"_copy")
}

func (c change) namesOf(indexes []int) string {
	columns, names := (&assumed{Table: c.table.whole, change: c}).Columns(), make([]string, len(indexes))
	for i, index := range indexes {
		names[i] = columns[index].Name
	}
	return strings.Join(names, ", ")
}

// statements carry a change out.
func (c change) statements() (list []string) {
	var layout string
	if c.buckets > 0 {
		layout = fmt.Sprintf("(bucket_by = %s, buckets = %d)", parse.QuoteLiteral(c.namesOf(c.bucketBy)), c.buckets)
	} else if c.sortBy != nil {
		layout = "(sort_by = " + parse.QuoteLiteral(c.namesOf(c.sortBy)) + ")"
	}
	target := c.table.target()
	if c.table.origin.Relation == nil {
		create := "CREATE OR REPLACE TABLE " + target
		if c.stored == nil && layout != "" {
			create, layout = create+" WITH "+layout, ""
		}
		list = []string{
			"CREATE SCHEMA IF NOT EXISTS " + copySchema, create + " AS SELECT * FROM " + c.table.origin.SQL(),
		}
	}
	for _, column := range c.stored {
		list = append(list, fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s %s GENERATED ALWAYS AS (%s) STORED",
			target, parse.QuoteIdent(column.Name), column.Type, column.text))
	}
	if layout != "" {
		list = append(list, "ALTER TABLE "+target+" SET "+layout)
	}
	return list
}

// notes tell what else a change does.
func (c change) notes() (list []string) {
	switch relation := c.table.origin.Relation; {
	case c.table.isShadowed():
		list = append(list, "The SQL makes a stored copy, which later changes to the files do not reach.")
	case relation == nil:
		list = append(list, "Query "+c.table.target()+" in place of the files, whose later changes do not reach it.")
	case c.buckets > 0 && relation.Buckets > 0:
		list = append(list, relation.Name.Name+" loses its buckets by "+c.namesOf(relation.BucketColumns)+".")
	case c.sortBy != nil && len(relation.SortFields) > 0 && !c.table.isSortedBy(c.sortBy[0]):
		list = append(list,
			relation.Name.Name+" loses its order by "+c.namesOf(relation.Positions(relation.SortFields))+".")
	}
	if c.stored != nil {
		list = append(list, "The new column shows in SELECT *, and a row for which it fails can no longer be stored.")
	}
	if c.table.origin.IsForeign {
		list = append(list, "Only the owner of "+c.table.Name()+" can run the SQL.")
	}
	return list
}
