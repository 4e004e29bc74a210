package pgcatalog

import (
	"maps"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage/catalog"
)

// role is a row of pg_authid.
type role struct {
	oid uint32
	*catalog.Role
}

// databaseOwner is PostgreSQL's name for whoever owns the database. Nothing can be granted to it.
var databaseOwner = role{databaseOwnerOID, &catalog.Role{Name: "pg_database_owner"}}

// administrator has the client's name until there are roles.
func (s *Snapshot) administrator() *catalog.Role {
	stored := s.source.Stored.RoleByID(catalog.Administrator)
	switch {
	case stored == nil:
		return catalog.NewAdministrator(s.source.Login)
	case !s.source.Stored.HasRoles():
		renamed := *stored
		renamed.Name = s.source.Login
		return &renamed
	}
	return stored
}

func (s *Snapshot) roles() []role {
	all := []role{{administratorOID, s.administrator()}, databaseOwner}
	for _, r := range slices.Concat(catalog.PredefinedRoles, catalog.All[*catalog.Role](s.source.Stored)) {
		if r.ID != catalog.Administrator {
			all = append(all, role{catalog.RoleOID(r.ID), r})
		}
	}
	return all
}

func (s *Snapshot) roleWithOID(oid uint32) *catalog.Role {
	switch oid {
	case administratorOID:
		return s.administrator()
	case databaseOwnerOID:
		return databaseOwner.Role
	}
	if oid > firstCreatedOID {
		return s.source.Stored.RoleByID(catalog.IDOf(oid))
	}
	return first(catalog.PredefinedRoles, func(r *catalog.Role) bool { return catalog.RoleOID(r.ID) == oid })
}

func (s *Snapshot) roleNamed(name string) (oid uint32, found bool) {
	switch stored := s.source.Stored.Role(name); {
	case stored != nil:
		return catalog.RoleOID(stored.ID), true
	case name == databaseOwner.Name:
		return databaseOwnerOID, true
	}
	return administratorOID, name == s.administrator().Name
}

// roleName is empty for PUBLIC.
func (s *Snapshot) roleName(id uint64) string {
	if r := s.roleWithOID(catalog.RoleOID(id)); r != nil {
		return r.Name
	}
	return ""
}

// roleID takes an OID that no role has for PUBLIC.
func (s *Snapshot) roleID(oid uint32) uint64 {
	switch r := s.roleWithOID(oid); {
	case r == nil:
		return catalog.Public
	case oid == databaseOwnerOID:
		return s.source.Stored.Database().Owner
	default:
		return r.ID
	}
}

// roleColumns has nothing for rolpassword, which is NULL even for a superuser.
var roleColumns = getters[role]{
	"oid":            func(r role) types.Value { return number(r.oid) },
	"rolname":        func(r role) types.Value { return text(r.Name) },
	"rolsuper":       func(r role) types.Value { return boolean(r.Superuser) },
	"rolinherit":     func(r role) types.Value { return boolean(!r.NoInherit) },
	"rolcreaterole":  func(r role) types.Value { return boolean(r.CreatesRole) },
	"rolcreatedb":    func(r role) types.Value { return boolean(r.CreatesDB) },
	"rolcanlogin":    func(r role) types.Value { return boolean(r.CanLogin) },
	"rolreplication": func(r role) types.Value { return boolean(r.Replication) },
	"rolbypassrls":   func(r role) types.Value { return boolean(r.BypassesRLS) },
	"rolvaliduntil": func(r role) types.Value {
		if r.ValidUntil == nil {
			return types.Null
		}
		return number(*r.ValidUntil)
	},
}

var roleSettingColumns = getters[role]{
	"setrole": roleColumns["oid"],
	"setconfig": func(r role) types.Value {
		return array(types.Text, slices.Sorted(maps.Keys(r.Settings)), func(name string) types.Value {
			return text(name + "=" + r.Settings[name])
		})
	},
}

// membership is a row of pg_auth_members.
type membership struct {
	member uint32
	catalog.Membership
}

var membershipColumns = getters[membership]{
	"roleid":       func(m membership) types.Value { return number(catalog.RoleOID(m.Role)) },
	"member":       func(m membership) types.Value { return number(m.member) },
	"admin_option": func(m membership) types.Value { return boolean(m.IsAdmin) },
}

func (s *Snapshot) memberships() (all []membership) {
	for _, r := range s.roles() {
		for _, m := range r.MemberOf {
			all = append(all, membership{r.oid, m})
		}
	}
	return all
}

// CurrentRole implements [function.Rights].
func (s *Snapshot) CurrentRole() uint32 { return catalog.RoleOID(s.source.Role) }

// Membership implements [function.Rights].
func (s *Snapshot) Membership(member, group uint32) (isMember, inherits, isAdmin bool) {
	state, id, wanted := s.source.Stored, s.roleID(member), s.roleID(group)
	if state.IsSuperuser(id) || wanted == catalog.Public {
		return state.IsSuperuser(id), state.IsSuperuser(id), state.IsSuperuser(id)
	}
	groups := state.Groups(id, false)
	return slices.Contains(groups, wanted), state.ActsAs(id, wanted), slices.ContainsFunc(groups, func(id uint64) bool {
		r := state.RoleByID(id)
		return r != nil && slices.Contains(r.MemberOf, catalog.Membership{Role: wanted, IsAdmin: true})
	})
}
