package catalog

import (
	"cmp"

	"github.com/stagecut/stagecut/internal/column/types"
)

// Schema is a schema.
type Schema struct {
	ID   uint64 `json:"id"`
	Name string `json:"name"`
	Access
	// Defaults are added to those of the database.
	Defaults []DefaultGrants `json:"defaults,omitempty"`
}

// publicAccess is that of the schema public, as in PostgreSQL 15.
var publicAccess = Access{Grants: []Grant{{Privileges: SchemaPrivileges}, {Grantee: Public, Privileges: Usage}}}

// Files has the privileges of a table under --files, or of one that a program registers, which go by its name.
type Files struct {
	ID   uint64 `json:"id"`
	Name string `json:"name"`
	Access
}

// Database has what belongs to no other object.
type Database struct {
	ID uint64 `json:"id"`
	Access
	Defaults []DefaultGrants `json:"defaults,omitempty"`
}

// Files returns the privileges of a table that was not created. Their ID is 0 if none have been stored.
func (s *State) Files(name string) *Files {
	return cmp.Or(named[*Files](s, key{filesClass, Name{Name: name}}), &Files{Name: name})
}

// Database returns the database. Its ID is 0 if nothing has been stored.
func (s *State) Database() *Database {
	return cmp.Or(named[*Database](s, key{class: databaseClass}), &newDatabase)
}

var newDatabase = Database{Access: Access{
	Grants: []Grant{{Grantee: Public, Privileges: Temporary + Connect}, {Privileges: DatabasePrivileges}},
}}

// Enum is an enum type.
type Enum struct {
	ID uint64
	Access
	// Labels is what columns and values of the type refer to. It also has the name.
	Labels *types.Labels
}

// NewEnum returns the type with some labels.
func NewEnum(id uint64, name Name, access Access, labels []types.Label) *Enum {
	return &Enum{ID: id, Access: access, Labels: types.NewLabels(OID(id), name.Schema, name.Name, labels)}
}

// TypesIn returns the IDs of the enums and composite types that a type is, or holds.
func TypesIn(t types.Type) (ids []uint64) {
	t.Contains(func(t types.Type) bool {
		if oid := t.CreatedOID(); oid != 0 {
			ids = append(ids, IDOf(oid))
		}
		return false
	})
	return ids
}

// Renewed returns a type with each created one in it as the state has that, if it has it at all.
func (s *State) Renewed(t types.Type) types.Type {
	if enum, exists := s.Object(IDOf(t.CreatedOID())).(*Enum); exists {
		return enum.Labels.Type()
	} else if !t.IsNested() || TypesIn(t) == nil {
		return t
	}
	name, renewed := t.RowName(), t.Mapped(s.Renewed)
	if name.OID == 0 {
		return renewed
	}
	if relation := s.ByID(IDOf(name.OID)); relation != nil {
		name.Name = relation.Name.Name
	}
	return types.CompositeOf(name, renewed.Fields()...)
}

// An object's OID follows from its ID, so it outlasts the process. All are below 2^31, since some drivers read
// them as signed.
const (
	firstOID     = 16384
	firstTempOID = 1 << 30
	tempOIDs     = 1 << 29
)

// OID returns the number by which pg_catalog knows what has an ID.
func OID(id uint64) uint32 {
	if id >= firstTempID {
		return firstTempOID + uint32(id%tempOIDs)
	}
	return firstOID + uint32(id)
}

// IDOf is the inverse of OID. For any other number it gives an ID that nothing has.
func IDOf(oid uint32) uint64 {
	if oid >= firstTempOID {
		return firstTempID + uint64(oid-firstTempOID)
	}
	return uint64(oid - firstOID)
}

// ObjectID implements [Object].
func (s *Schema) ObjectID() uint64 { return s.ID }
func (s *Schema) keys() []key      { return []key{{schemaClass, Name{Name: s.Name}}} }
func (*Schema) needs() []uint64    { return nil }

// ObjectID implements [Object].
func (f *Files) ObjectID() uint64 { return f.ID }
func (f *Files) keys() []key      { return []key{{filesClass, Name{Name: f.Name}}} }
func (*Files) needs() []uint64    { return nil }

// ObjectID implements [Object].
func (d *Database) ObjectID() uint64 { return d.ID }
func (*Database) keys() []key        { return []key{{class: databaseClass}} }
func (*Database) needs() []uint64    { return nil }

// ObjectID implements [Object].
func (e *Enum) ObjectID() uint64 { return e.ID }
func (e *Enum) keys() []key      { return []key{{typeClass, Name{e.Labels.Schema, e.Labels.Name}}} }
func (*Enum) needs() []uint64    { return nil }
