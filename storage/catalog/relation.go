package catalog

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage"
)

// MaxBuckets is the most buckets that a table can have.
const MaxBuckets = 4096

// Kind says what a relation is.
type Kind string

// The kinds, as messages and the manifest name them.
const (
	TableKind            Kind = "table"
	ViewKind             Kind = "view"
	MaterializedViewKind Kind = "materialized view"
	SequenceKind         Kind = "sequence"
	// CompositeKind has only columns, and DomainKind only one, with its default and its checks.
	CompositeKind Kind = "type"
	DomainKind    Kind = "domain"
)

// IsType reports whether relations of the kind only define a type.
func (k Kind) IsType() bool { return k == CompositeKind || k == DomainKind }

// HasRows reports whether relations of the kind store rows.
func (k Kind) HasRows() bool { return k == TableKind || k == MaterializedViewKind }

// Definition is what CREATE and ALTER say of a relation. It never changes once it is in a catalog.
type Definition struct {
	ID   uint64
	Name Name
	Kind Kind
	Access
	Columns []Column
	// BucketColumns and Buckets say how a table is hash-partitioned. Buckets is 0 if it is not.
	BucketColumns []int
	Buckets       int
	// SortFields are the columns by which each statement's new rows are sorted. No result depends on that.
	SortFields  []string
	Constraints []Constraint
	Indexes     []Index
	// View is the query of a view, materialized or not, and Sequence describes a sequence.
	View     *View
	Sequence *Sequence
	// Unlogged and Options are PostgreSQL's hints on storage, which are only shown.
	Unlogged bool
	Options  []string
	// DeletesOnCommit empties a temporary table at the end of each transaction, and DropsOnCommit drops it.
	DeletesOnCommit, DropsOnCommit bool

	// shape counts the changes that rows, or objects, which were made without knowing of them may not suit.
	shape int
}

// Column is a column of a relation.
type Column struct {
	storage.Column
	// Field is its name in files, and wherever the catalog refers to it. A rename leaves it alone, and
	// no later column of the relation has the same.
	Field string
	// Default gives the column its value unless a statement does, or always if it IsGenerated.
	Default     SQL
	IsGenerated bool
	Identity    Identity
	// Missing, unless it is nil, is its value in the parts that were written before it was added.
	Missing *types.Value
	Comment string
	// Domain, unless it is 0, is the one of which Type is the base type or, with IsDomainArray, an array of that.
	Domain        uint64
	IsDomainArray bool
}

// Types returns the IDs of the created types that the column has, or holds.
func (c Column) Types() []uint64 {
	if c.Domain != 0 {
		return append(TypesIn(c.Type), c.Domain)
	}
	return TypesIn(c.Type)
}

// Identity says whether a column is numbered by a sequence of its own, as pg_attribute does.
type Identity string

// The kinds of identity column.
const (
	Always    Identity = "a"
	ByDefault Identity = "d"
)

// ColumnsOf returns columns for a new relation.
func ColumnsOf(plain []storage.Column) []Column {
	columns := make([]Column, len(plain))
	for i, column := range plain {
		columns[i] = Column{Column: column, Field: column.Name}
	}
	return columns
}

// PlainColumns returns the columns as a scan has them.
func (d *Definition) PlainColumns() []storage.Column {
	columns := make([]storage.Column, len(d.Columns))
	for i, column := range d.Columns {
		columns[i] = column.Column
	}
	return columns
}

// AsType returns the type of the relation's rows, or a domain's base type.
func (d *Definition) AsType() types.Type {
	if d.Kind == DomainKind {
		return d.Columns[0].Type
	}
	fields := make([]types.Field, len(d.Columns))
	for i, column := range d.Columns {
		fields[i] = types.Field{Name: column.Name, Type: column.Type}
	}
	return types.CompositeOf(types.RowName{OID: OID(d.ID), Name: d.Name.Name}, fields...)
}

// ColumnNames returns the names of the columns.
func (d *Definition) ColumnNames() []string {
	names := make([]string, len(d.Columns))
	for i, column := range d.Columns {
		names[i] = column.Name
	}
	return names
}

// Fields returns the field of each column.
func (d *Definition) Fields() []string {
	fields := make([]string, len(d.Columns))
	for i, column := range d.Columns {
		fields[i] = column.Field
	}
	return fields
}

// Position returns the place of the column that has a field, or -1.
func (d *Definition) Position(field string) int {
	return slices.IndexFunc(d.Columns, func(column Column) bool { return column.Field == field })
}

// Positions is Position of several fields.
func (d *Definition) Positions(fields []string) []int {
	positions := make([]int, len(fields))
	for i, field := range fields {
		positions[i] = d.Position(field)
	}
	return positions
}

// NamesOf returns the names of the columns that have some fields.
func (d *Definition) NamesOf(fields []string) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = d.Columns[d.Position(field)].Name
	}
	return names
}

// ObjectID implements [Object].
func (d *Definition) ObjectID() uint64 { return d.ID }

func (d *Definition) keys() []key {
	keys := []key{{relationClass, d.Name}}
	for _, index := range d.Indexes {
		keys = append(keys, key{relationClass, Name{d.Name.Schema, index.Name}})
	}
	return keys
}

func (d *Definition) needs() (ids []uint64) {
	for _, column := range d.Columns {
		ids = slices.Concat(ids, column.Types(), column.Default.Objects())
	}
	for _, constraint := range d.Constraints {
		ids = append(append(ids, constraint.Parent), constraint.Check.Objects()...)
	}
	for _, index := range d.Indexes {
		ids = append(ids, index.Objects()...)
	}
	if d.View != nil {
		ids = append(ids, d.View.Objects()...)
	}
	if d.Sequence != nil {
		ids = append(ids, d.Sequence.OwnedBy)
	}
	return slices.DeleteFunc(ids, func(id uint64) bool { return id == 0 })
}

// View is the query of a view.
type View struct {
	Query SQL
	Reads []Reference
	// Names are those that the query itself gives its columns. A view of format 1 has none.
	Names []string
	// IsUnpopulated marks a materialized view that must be refreshed before it is read.
	IsUnpopulated bool
}

// Reference is what a name in a view's text meant when the view was made.
type Reference struct {
	// Schema is empty if the text gave none.
	Schema string `json:"schema,omitempty"`
	Name   string `json:"name"`
	// FoundIn is the schema that the relation was in, which a column's name may give where the table's does not.
	FoundIn string `json:"found_in,omitempty"`
	// ID is 0 for a table that is not in the catalog.
	ID uint64 `json:"id,omitempty"`
	// Columns are the names that the relation's columns had, and Fields their fields. The view reads none of Unused.
	Columns []string `json:"columns,omitempty"`
	Fields  []string `json:"fields,omitempty"`
	Unused  []string `json:"unused,omitempty"`
	// NeedsKey says that the view groups by the table's primary key, and reads other columns.
	NeedsKey bool `json:"needs_key,omitempty"`
}

// Objects lists the relations and types that a view names.
func (v *View) Objects() []uint64 {
	ids := v.Query.Objects()
	for _, read := range v.Reads {
		ids = append(ids, read.ID)
	}
	return ids
}

// Uses reports whether a view reads a column of a relation.
func (v *View) Uses(id uint64, field string) bool {
	return slices.ContainsFunc(v.Reads, func(read Reference) bool {
		return read.ID == id && slices.Contains(read.Fields, field) && !slices.Contains(read.Unused, field)
	})
}

// Relation is one state of a table, a view, a sequence, or a type that is defined as a table is.
type Relation struct {
	*Definition
	Segments []Segment
	// Counter is a sequence's.
	Counter *Counter

	analysis *analysis
	// writes counts the changes of the rows, which compaction is not, and truncations those that emptied the table.
	writes, truncations int
	// truncated is set only before a commit: it is the committed table that TRUNCATE found, if that was
	// later than the transaction's snapshot.
	truncated *Relation
}

// Rows returns the number of rows in a table.
func (r *Relation) Rows() int64 { return countRows(r.Segments) }

// DeletedRows returns how many deleted rows still take room.
func (r *Relation) DeletedRows() (rows int64) {
	for _, segment := range r.Segments {
		rows += segment.rows - segment.live()
	}
	return rows
}

// Bytes returns the size of a table's parts.
func (r *Relation) Bytes() (bytes int64) {
	for _, segment := range r.Segments {
		bytes += segment.file.Bytes
	}
	return bytes
}

// DiffersFrom reports whether two states of a relation, either of which may be nil, can give other answers.
func (r *Relation) DiffersFrom(other *Relation) bool {
	return r != other && (r == nil || other == nil || r.Definition != other.Definition || r.writes != other.writes)
}

func (r *Relation) withSegments(segments []Segment) *Relation {
	changed := *r
	changed.Segments = segments
	return &changed
}
