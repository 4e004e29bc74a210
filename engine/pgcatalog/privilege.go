package pgcatalog

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/introspect"
	"github.com/stagecut/stagecut/storage/catalog"
)

// acl is NULL until something has been granted or revoked.
func acl(grants []catalog.Grant, roleName func(id uint64) string) types.Value {
	return onlyIf(grants != nil, array(types.Text, grants, func(g catalog.Grant) types.Value {
		return text(introspect.ACLItem{
			Grantee: roleName(g.Grantee), Grantor: roleName(g.Grantor),
			Privileges: string(g.Privileges.Union("")), Grantable: string(g.Grantable),
		}.String())
	}))
}

// Privileges implements [function.Rights].
func (s *Snapshot) Privileges(role uint32, class function.Class, oid uint32) (held, grantable string, found bool) {
	access, all, found := s.accessTo(class, oid)
	has, passes := s.source.Stored.Held(s.roleID(role), access, all)
	return string(has), string(passes), found
}

// accessTo returns who may use an object, and the privileges that anyone can have on it.
func (s *Snapshot) accessTo(class function.Class, oid uint32) (_ catalog.Access, _ catalog.Privileges, found bool) {
	open := func(all catalog.Privileges) (catalog.Access, catalog.Privileges, bool) {
		return catalog.Access{Grants: []catalog.Grant{{Grantee: catalog.Public, Privileges: all}}}, all, true
	}
	switch class {
	case function.RelationClass:
		switch r := s.relationWithOID(oid); {
		case r == nil:
		case r.declared != nil:
			return open(catalog.Select)
		default:
			return r.Access, either(r.isFromFiles(), catalog.Select, r.own().Kind.AllPrivileges()), true
		}
	case function.SchemaClass:
		switch n := s.schemaWithOID(oid); {
		case n == nil:
		case n == tempSchema:
			return open(catalog.SchemaPrivileges)
		case IsSystem(n.name):
			return open(catalog.Usage)
		default:
			return n.Access, catalog.SchemaPrivileges, true
		}
	case function.TypeClass:
		if s.typeWithOID(oid) != nil {
			return open(catalog.TypePrivileges)
		}
	case function.DatabaseClass:
		return s.source.Stored.Database().Access, catalog.DatabasePrivileges, true
	}
	return catalog.Access{}, "", false
}

func (s *Snapshot) databaseColumns() getters[*catalog.Database] {
	setting := func(name string) func(*catalog.Database) types.Value {
		value, _ := s.source.Settings.Lookup(name)
		return func(*catalog.Database) types.Value { return text(value) }
	}
	return getters[*catalog.Database]{
		"datname":    func(*catalog.Database) types.Value { return text(s.source.Session.Database()) },
		"datdba":     func(d *catalog.Database) types.Value { return number(catalog.RoleOID(d.Owner)) },
		"datcollate": setting("lc_collate"),
		"datctype":   setting("lc_ctype"),
		"datacl": func(d *catalog.Database) types.Value {
			atFirst := new(catalog.State).Database().OwnedBy(d.Owner).Grants
			return onlyIf(!slices.Equal(d.Grants, atFirst), acl(d.Grants, s.roleName))
		},
	}
}

// defaultGrants is a row of pg_default_acl. Its schema is 0 if it holds in all.
type defaultGrants struct {
	catalog.DefaultGrants
	schema uint32
}

func (s *Snapshot) defaultGrants() (all []defaultGrants) {
	for _, d := range s.source.Stored.Database().Defaults {
		// These take the place of the owner's own privileges, where a schema's add to them.
		access := catalog.Access{Owner: d.Role}
		for _, grant := range d.Grants {
			access = access.With(grant, d.Kind.AllPrivileges())
		}
		d.Grants = access.Grants
		all = append(all, defaultGrants{d, 0})
	}
	for _, stored := range catalog.All[*catalog.Schema](s.source.Stored) {
		for _, d := range stored.Defaults {
			all = append(all, defaultGrants{d, storedSchema(stored).oid})
		}
	}
	return all
}

func (s *Snapshot) grantsOID(d defaultGrants) uint32 {
	return s.number(grantsClass, d.schema, fmt.Sprint(d.Role, " ", d.Kind))
}

func (s *Snapshot) defaultGrantColumns() getters[defaultGrants] {
	return getters[defaultGrants]{
		"oid":             func(d defaultGrants) types.Value { return number(s.grantsOID(d)) },
		"defaclrole":      func(d defaultGrants) types.Value { return number(catalog.RoleOID(d.Role)) },
		"defaclnamespace": func(d defaultGrants) types.Value { return number(d.schema) },
		"defaclobjtype":   func(d defaultGrants) types.Value { return text(string(relationKinds[d.Kind])) },
		"defaclacl": func(d defaultGrants) types.Value {
			return acl(slices.SortedFunc(slices.Values(d.Grants), func(a, b catalog.Grant) int {
				return cmp.Compare(catalog.RoleOID(a.Grantee), catalog.RoleOID(b.Grantee))
			}), s.roleName)
		},
	}
}
