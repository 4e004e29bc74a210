package spell

import (
	"slices"

	"github.com/stagecut/stagecut/storage/catalog"
)

// actions has no words for NO ACTION, which goes without saying.
var actions = map[catalog.Action]string{
	catalog.Restrict: "RESTRICT", catalog.Cascade: "CASCADE", catalog.SetNull: "SET NULL",
	catalog.SetDefault: "SET DEFAULT",
}

// Constraint returns what follows a constraint's name in ADD CONSTRAINT.
func (d Describer) Constraint(table *catalog.Definition, c *catalog.Constraint) (text string) {
	switch c.Kind {
	case catalog.Check:
		text = "CHECK (" + d.Condition(table, c.Check) + ")"
	case catalog.ForeignKey:
		parent := d.Object(c.Parent).(*catalog.Relation)
		text = "FOREIGN KEY " + enclosed(Columns(table, c.Fields)) + " REFERENCES " + d.Name(parent) +
			enclosed(Columns(parent.Definition, c.ParentFields)) + when(c.MatchFull, " MATCH FULL") +
			when(actions[c.OnUpdate] != "", " ON UPDATE "+actions[c.OnUpdate]) +
			when(actions[c.OnDelete] != "", " ON DELETE "+actions[c.OnDelete]) +
			when(len(c.SetFields) > 0, " "+enclosed(Columns(table, c.SetFields)))
	default:
		index := &table.Indexes[slices.IndexFunc(table.Indexes, func(x catalog.Index) bool { return x.ID == c.Index })]
		text = when(c.Kind == catalog.PrimaryKey, "PRIMARY KEY ") + when(c.Kind == catalog.Unique, "UNIQUE ") +
			when(index.NullsNotDistinct, "NULLS NOT DISTINCT ") + enclosed(Columns(table, c.Fields)) +
			included(table, index)
	}
	return text + when(c.Deferrable, " DEFERRABLE") + when(c.Deferred, " INITIALLY DEFERRED") +
		when(c.NotValid, " NOT VALID")
}
