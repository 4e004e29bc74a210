package catalog

import (
	"slices"
	"strings"
)

// Privileges is a set of them, each as its letter in PostgreSQL's ACLs.
type Privileges string

// The privileges, and all those of each kind of object.
const (
	Insert     Privileges = "a"
	Select     Privileges = "r"
	Update     Privileges = "w"
	Delete     Privileges = "d"
	Truncate   Privileges = "D"
	References Privileges = "x"
	Trigger    Privileges = "t"
	Usage      Privileges = "U"
	Create     Privileges = "C"
	Temporary  Privileges = "T"
	Connect    Privileges = "c"

	TablePrivileges    = Insert + Select + Update + Delete + Truncate + References + Trigger
	SequencePrivileges = Select + Update + Usage
	SchemaPrivileges   = Usage + Create
	DatabasePrivileges = Create + Temporary + Connect
	TypePrivileges     = Usage

	allPrivileges = TablePrivileges + Usage + DatabasePrivileges
)

// PrivilegeNames has each privilege by its name in lower case.
var PrivilegeNames = map[string]Privileges{
	"insert": Insert, "select": Select, "update": Update, "delete": Delete, "truncate": Truncate,
	"references": References, "trigger": Trigger, "usage": Usage, "create": Create, "temporary": Temporary,
	"temp": Temporary, "connect": Connect,
}

func (p Privileges) filter(keep func(rune) bool) Privileges {
	return Privileges(slices.DeleteFunc([]rune(p), func(letter rune) bool { return !keep(letter) }))
}

func (p Privileges) has(letter rune) bool { return strings.ContainsRune(string(p), letter) }

// Union returns those in either set, in PostgreSQL's order.
func (p Privileges) Union(other Privileges) Privileges { return allPrivileges.filter((p + other).has) }

// Without returns those that are not in another set.
func (p Privileges) Without(other Privileges) Privileges {
	return p.filter(func(letter rune) bool { return !other.has(letter) })
}

// Within returns those that are in another set too.
func (p Privileges) Within(other Privileges) Privileges { return p.filter(other.has) }

// Access is who owns an object and who may use it, with its comment.
type Access struct {
	Owner uint64 `json:"owner,omitempty"`
	// Grants is nil until something is granted or revoked, and the owner alone then has every privilege.
	Grants  []Grant `json:"grants,omitzero"`
	Comment string  `json:"comment,omitempty"`
}

// Grant is what one role has given another. Grantable are those of Privileges that may be passed on.
type Grant struct {
	Grantee    uint64     `json:"grantee"`
	Grantor    uint64     `json:"grantor"`
	Privileges Privileges `json:"privileges"`
	Grantable  Privileges `json:"grantable,omitempty"`
}

// DefaultGrants are given with each relation of a kind that a role creates. TableKind stands for views too.
type DefaultGrants struct {
	Role   uint64  `json:"role"`
	Kind   Kind    `json:"kind"`
	Grants []Grant `json:"grants"`
}

// Held returns the privileges that a role has on an object whose kind has all of some, and those that it may pass on.
func (s *State) Held(id uint64, access Access, all Privileges) (held, grantable Privileges) {
	if s.IsSuperuser(id) {
		return all, all
	}
	groups := append(s.Groups(id, true), Public)
	if slices.Contains(groups, access.Owner) {
		if grantable = all; access.Grants == nil {
			held = all
		}
	}
	for _, grant := range access.Grants {
		if slices.Contains(groups, grant.Grantee) {
			held, grantable = held+grant.Privileges, grantable+grant.Grantable
		}
	}
	if slices.Contains(groups, ReadAllData) {
		held += Select + Usage.Within(all.Without(Select))
	}
	if slices.Contains(groups, WriteAllData) {
		held += Insert + Update + Delete + Usage.Within(all.Without(Select))
	}
	return all.Within(held), all.Within(grantable)
}

// AllPrivileges returns those that a relation of the kind has.
func (k Kind) AllPrivileges() Privileges {
	if k == SequenceKind {
		return SequencePrivileges
	} else if k.IsType() {
		return TypePrivileges
	}
	return TablePrivileges
}

// Listed returns the grants on an object whose kind has all of some privileges, the owner's own among them.
func (a Access) Listed(all Privileges) []Grant {
	if a.Grants == nil {
		return []Grant{{Grantee: a.Owner, Grantor: a.Owner, Privileges: all}}
	}
	return slices.Clone(a.Grants)
}

// With returns the access with a further grant.
func (a Access) With(grant Grant, all Privileges) Access {
	a.Grants = a.Listed(all)
	i := slices.IndexFunc(a.Grants, func(g Grant) bool {
		return g.Grantee == grant.Grantee && g.Grantor == grant.Grantor
	})
	if i < 0 {
		i, a.Grants = len(a.Grants), append(a.Grants, grant)
	}
	grant.Privileges, grant.Grantable = grant.Privileges.Union(a.Grants[i].Privileges),
		grant.Grantable.Union(a.Grants[i].Grantable)
	a.Grants[i] = grant
	return a
}

// OwnedBy returns the access with another owner, who also takes the old one's place in the grants.
func (a Access) OwnedBy(owner uint64) Access {
	moved := Access{Owner: owner, Grants: slices.Clone(a.Grants)[:0], Comment: a.Comment}
	for _, grant := range a.Grants {
		for _, role := range [...]*uint64{&grant.Grantee, &grant.Grantor} {
			if *role == a.Owner {
				*role = owner
			}
		}
		moved = moved.With(grant, "")
	}
	return moved
}

// AccessOf returns an object's, with all the privileges that its kind has. A role has none.
func AccessOf(object Object) (Access, Privileges) {
	switch object := object.(type) {
	case *Relation:
		return object.Access, object.Kind.AllPrivileges()
	case *Files:
		return object.Access, TablePrivileges
	case *Schema:
		return object.Access, SchemaPrivileges
	case *Database:
		return object.Access, DatabasePrivileges
	case *Enum:
		return object.Access, TypePrivileges
	case *Function:
		return object.Access, ""
	}
	return Access{}, ""
}

// SetAccess gives an object another owner, other grants or another comment.
func (t *Transaction) SetAccess(object Object, access Access) {
	switch object := object.(type) {
	case *Relation:
		t.Redefine(object, func(d *Definition) { d.Access = access })
	case *Files:
		t.Put(&Files{ID: t.idOr(object.ID), Name: object.Name, Access: access})
	case *Schema:
		t.Put(&Schema{ID: object.ID, Name: object.Name, Access: access, Defaults: object.Defaults})
	case *Database:
		t.Put(&Database{ID: t.idOr(object.ID), Access: access, Defaults: object.Defaults})
	case *Enum:
		t.Put(&Enum{ID: object.ID, Access: access, Labels: object.Labels})
	case *Function:
		changed := *object
		changed.Access = access
		t.Put(&changed)
	}
}

func (t *Transaction) idOr(id uint64) uint64 {
	if id == 0 {
		return t.NewID()
	}
	return id
}

// DefaultsOf returns the default grants that an object holds.
func DefaultsOf(object Object) []DefaultGrants {
	switch object := object.(type) {
	case *Schema:
		return object.Defaults
	case *Database:
		return object.Defaults
	}
	return nil
}

// Mentions reports whether a role owns an object, or stands in its grants or its defaults.
func Mentions(object Object, role uint64) bool { return slices.Contains(grantParties(object), role) }

func grantParties(object Object) []uint64 {
	access, _ := AccessOf(object)
	ids, grants := []uint64{access.Owner}, slices.Clip(access.Grants)
	for _, defaults := range DefaultsOf(object) {
		ids, grants = append(ids, defaults.Role), append(grants, defaults.Grants...)
	}
	for _, grant := range grants {
		ids = append(ids, grant.Grantee, grant.Grantor)
	}
	return ids
}

// rolesIn returns the created roles that an object names.
func rolesIn(object Object) []uint64 {
	ids := grantParties(object)
	if role, ok := object.(*Role); ok {
		for _, membership := range role.MemberOf {
			ids = append(ids, membership.Role)
		}
	}
	return slices.DeleteFunc(ids, func(id uint64) bool { return id == Administrator || id == Public })
}
