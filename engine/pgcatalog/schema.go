package pgcatalog

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function/introspect"
	"github.com/stagecut/stagecut/storage/catalog"
)

// schema is a row of pg_namespace.
type schema struct {
	oid  uint32
	name string
	catalog.Access
}

var systemSchemas = []*schema{
	{catalogOID, CatalogSchema, catalog.Access{Comment: "system catalog schema"}},
	{oid: informationOID, name: InformationSchema},
}

var tempSchema = &schema{oid: introspect.TempNamespace, name: TempSchema}

func storedSchema(stored *catalog.Schema) *schema {
	shown := &schema{catalog.OID(stored.ID), stored.Name, stored.Access}
	if stored.ID == catalog.PublicID {
		shown.oid, shown.Comment = publicOID, cmp.Or(stored.Comment, "standard public schema")
	}
	return shown
}

func (s *Snapshot) schemaColumns() getters[*schema] {
	// As in PostgreSQL, public belongs to whoever has the database, so that a dump of it names no role.
	isOfDatabase := func(n *schema) bool { return n.oid == publicOID && n.Owner == s.source.Stored.Database().Owner }
	return getters[*schema]{
		"oid":     func(n *schema) types.Value { return number(n.oid) },
		"nspname": func(n *schema) types.Value { return text(n.name) },
		"nspowner": func(n *schema) types.Value {
			return number(either(isOfDatabase(n), databaseOwnerOID, catalog.RoleOID(n.Owner)))
		},
		"nspacl": func(n *schema) types.Value {
			return acl(n.Grants, func(id uint64) string {
				return either(isOfDatabase(n) && id == n.Owner, databaseOwner.Name, s.roleName(id))
			})
		},
	}
}

func (s *Snapshot) schemas() []*schema {
	all := slices.Clone(systemSchemas)
	if s.hasTemp() {
		all = append(all, tempSchema)
	}
	for _, stored := range catalog.All[*catalog.Schema](s.source.Stored) {
		all = append(all, storedSchema(stored))
	}
	slices.SortFunc(all, func(a, b *schema) int { return cmp.Compare(a.oid, b.oid) })
	return all
}

func (s *Snapshot) hasTemp() bool { return len(s.source.Temp.Relations()) > 0 }

// home returns the schema that something is known to lie in.
func (s *Snapshot) home(name string) *schema {
	if name == catalog.TempSchema {
		return tempSchema
	}
	return s.schemaNamed(name)
}

func (s *Snapshot) schemaNamed(name string) *schema {
	if stored := s.source.Stored.Schema(name); stored != nil {
		return storedSchema(stored)
	}
	if (name == catalog.TempSchema || name == TempSchema) && s.hasTemp() {
		return tempSchema
	}
	return first(systemSchemas, func(n *schema) bool { return n.name == name })
}

func (s *Snapshot) schemaWithOID(oid uint32) *schema {
	id := either(oid == publicOID, catalog.PublicID, catalog.IDOf(oid))
	if stored, ok := s.source.Stored.Object(id).(*catalog.Schema); ok && storedSchema(stored).oid == oid {
		return storedSchema(stored)
	}
	if oid == tempSchema.oid && s.hasTemp() {
		return tempSchema
	}
	return first(systemSchemas, func(n *schema) bool { return n.oid == oid })
}

// SearchPath returns the schemas in which a name is looked up: those listed, after the two that are implied.
func SearchPath(listed []string) []string {
	path := make([]string, 0, len(listed)+2)
	for _, implied := range [...]string{catalog.TempSchema, CatalogSchema} {
		if !slices.Contains(listed, implied) {
			path = append(path, implied)
		}
	}
	return append(path, listed...)
}

// usable leaves out of a path the schemas that the role may not use.
func (s *Snapshot) usable(path []string) []string {
	return slices.DeleteFunc(slices.Clone(path), func(name string) bool {
		stored := s.source.Stored.Schema(name)
		if stored == nil {
			return false
		}
		held, _ := s.source.Stored.Held(s.source.Role, stored.Access, catalog.Usage)
		return held == ""
	})
}

// searched returns the schema that is named, or else the search path.
func (s *Snapshot) searched(named string) []string {
	if named != "" {
		return []string{either(named == TempSchema, catalog.TempSchema, named)}
	}
	return s.path.get(func() []string { return s.usable(SearchPath(s.source.Settings.SearchPath)) })
}

// Schemas implements [function.Catalog].
func (s *Snapshot) Schemas(implied bool) (names []string) {
	for _, name := range either(implied, s.searched(""), s.usable(s.source.Settings.SearchPath)) {
		if found := s.schemaNamed(name); found != nil && !slices.Contains(names, found.name) {
			names = append(names, found.name)
		}
	}
	return names
}
