package catalog

import (
	"cmp"
	"slices"
)

// The JSON names in this file, and in those of the other objects, are part of the stored format.

// ConstraintKind says what a constraint demands, as pg_constraint does.
type ConstraintKind string

// The kinds of constraint. NOT NULL is a property of the column.
const (
	PrimaryKey ConstraintKind = "p"
	Unique     ConstraintKind = "u"
	Check      ConstraintKind = "c"
	ForeignKey ConstraintKind = "f"
)

// Action is what a foreign key does when a row that it refers to goes or changes, as pg_constraint has it.
type Action string

// The actions.
const (
	NoAction   Action = "a"
	Restrict   Action = "r"
	Cascade    Action = "c"
	SetNull    Action = "n"
	SetDefault Action = "d"
)

// Constraint is a rule that a table's rows keep.
type Constraint struct {
	ID     uint64         `json:"id"`
	Name   string         `json:"name"`
	Kind   ConstraintKind `json:"kind"`
	Fields []string       `json:"fields,omitempty"`
	Check  SQL            `json:"check,omitzero"`
	// Index is the one that enforces a key or, for a foreign key, the parent's key.
	Index uint64 `json:"index,omitempty"`

	Parent       uint64   `json:"parent,omitempty"`
	ParentFields []string `json:"parent_fields,omitempty"`
	MatchFull    bool     `json:"match_full,omitempty"`
	OnUpdate     Action   `json:"on_update,omitempty"`
	OnDelete     Action   `json:"on_delete,omitempty"`
	// SetFields, unless it is empty, limits what ON DELETE SET NULL or SET DEFAULT sets.
	SetFields []string `json:"set_fields,omitempty"`

	Deferrable bool `json:"deferrable,omitempty"`
	Deferred   bool `json:"deferred,omitempty"`
	// NotValid says that the rows from before the constraint have not been checked.
	NotValid bool   `json:"not_valid,omitempty"`
	Comment  string `json:"comment,omitempty"`
}

// Index has no storage of its own. A unique one is a constraint, and any other asks for Bloom filters on its columns.
type Index struct {
	ID               uint64     `json:"id"`
	Name             string     `json:"name"`
	Method           string     `json:"method"`
	Keys             []IndexKey `json:"keys"`
	Include          []string   `json:"include,omitempty"`
	Where            SQL        `json:"where,omitzero"`
	Unique           bool       `json:"unique,omitempty"`
	NullsNotDistinct bool       `json:"nulls_not_distinct,omitempty"`
	Options          []string   `json:"options,omitempty"`
	Comment          string     `json:"comment,omitempty"`
}

// IndexKey is a column or an expression.
type IndexKey struct {
	Field      string `json:"field,omitempty"`
	Expr       SQL    `json:"expr,omitzero"`
	Class      string `json:"class,omitempty"`
	Descending bool   `json:"descending,omitempty"`
	NullsFirst bool   `json:"nulls_first,omitempty"`
}

// PlainFields returns the keys, or nil unless all are columns and the index covers every row.
func (x *Index) PlainFields() (fields []string) {
	for _, k := range x.Keys {
		if k.Field == "" || x.Where.Text != "" {
			return nil
		}
		fields = append(fields, k.Field)
	}
	return fields
}

// Reads returns the fields on which a row's entry depends.
func (x *Index) Reads() []string {
	fields := x.Where.Fields()
	for _, k := range x.Keys {
		if fields = append(fields, k.Expr.Fields()...); k.Field != "" {
			fields = append(fields, k.Field)
		}
	}
	return fields
}

// Objects lists the types and relations that the index's expressions name.
func (x *Index) Objects() []uint64 {
	ids := x.Where.Objects()
	for _, k := range x.Keys {
		ids = append(ids, k.Expr.Objects()...)
	}
	return ids
}

// ConstraintOf returns the PRIMARY KEY or UNIQUE constraint that an index enforces, or nil.
func (d *Definition) ConstraintOf(index *Index) *Constraint {
	return d.findConstraint(func(c Constraint) bool { return c.Index == index.ID && c.Kind != ForeignKey })
}

// Constraint returns the constraint of a name, or nil.
func (d *Definition) Constraint(name string) *Constraint {
	return d.findConstraint(func(c Constraint) bool { return c.Name == name })
}

// PrimaryKey returns that constraint, or nil.
func (d *Definition) PrimaryKey() *Constraint {
	return d.findConstraint(func(c Constraint) bool { return c.Kind == PrimaryKey })
}

func (d *Definition) findConstraint(test func(Constraint) bool) *Constraint {
	if i := slices.IndexFunc(d.Constraints, test); i >= 0 {
		return &d.Constraints[i]
	}
	return nil
}

// IsDeferrable reports whether rows may share the keys of a unique index for a while.
func (d *Definition) IsDeferrable(index *Index) bool {
	constraint := d.ConstraintOf(index)
	return constraint != nil && constraint.Deferrable
}

// UniqueKeys returns the sets of columns in which no two rows are ever equal.
func (d *Definition) UniqueKeys() (keys [][]int) {
	for _, index := range d.Indexes {
		if fields := index.PlainFields(); index.Unique && fields != nil && !d.IsDeferrable(&index) {
			keys = append(keys, d.Positions(fields))
		}
	}
	return keys
}

// Link is a foreign key with its two tables.
type Link struct {
	*Constraint
	Child, Parent *Relation
}

// LinksFrom returns a table's foreign keys.
func (s *State) LinksFrom(child *Relation) (links []Link) {
	for i, constraint := range child.Constraints {
		if constraint.Kind == ForeignKey {
			links = append(links, Link{&child.Constraints[i], child, s.ByID(constraint.Parent)})
		}
	}
	return links
}

// LinksTo returns the foreign keys that refer to a table, oldest first.
func (s *State) LinksTo(parent *Relation) (links []Link) {
	for _, object := range append(s.Dependents(parent.ID), parent) {
		if child, ok := object.(*Relation); ok {
			links = append(links, s.LinksFrom(child)...)
		}
	}
	links = slices.DeleteFunc(links, func(link Link) bool { return link.Constraint.Parent != parent.ID })
	slices.SortFunc(links, func(a, b Link) int { return cmp.Compare(a.ID, b.ID) })
	return links
}
