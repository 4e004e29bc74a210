package catalog

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
)

// Role IDs with a meaning of their own.
const (
	// Administrator is whoever opens the database, and every client until a role is created. It is a superuser.
	Administrator = 0
	// Public stands for every role in a [Grant].
	Public = 1
)

// PostgreSQL's predefined roles, as far as they mean something here. Each ID is firstPredefined plus the role's OID.
const (
	firstPredefined  = 1 << 39
	ReadAllStats     = firstPredefined + 3375
	SignalBackend    = firstPredefined + 4200
	ReadServerFiles  = firstPredefined + 4569
	WriteServerFiles = firstPredefined + 4570
	ReadAllData      = firstPredefined + 6181
	WriteAllData     = firstPredefined + 6182
)

// PredefinedRoles are in every database, and are not stored.
var PredefinedRoles = []*Role{
	{ID: ReadAllStats, Name: "pg_read_all_stats"}, {ID: SignalBackend, Name: "pg_signal_backend"},
	{ID: ReadServerFiles, Name: "pg_read_server_files"}, {ID: WriteServerFiles, Name: "pg_write_server_files"},
	{ID: ReadAllData, Name: "pg_read_all_data"}, {ID: WriteAllData, Name: "pg_write_all_data"},
}

// RoleOID returns the number by which pg_catalog knows a role.
func RoleOID(id uint64) uint32 {
	const administratorOID = 10
	switch {
	case id == Administrator:
		return administratorOID
	case id == Public:
		return 0
	case id >= firstPredefined:
		return uint32(id - firstPredefined)
	}
	return OID(id)
}

// Role is a user or a group. The Administrator is stored with the first other role, which fixes its name.
type Role struct {
	ID          uint64 `json:"id"`
	Name        string `json:"name"`
	Superuser   bool   `json:"superuser,omitempty"`
	CanLogin    bool   `json:"can_login,omitempty"`
	NoInherit   bool   `json:"no_inherit,omitempty"`
	CreatesRole bool   `json:"creates_role,omitempty"`
	// CreatesDB, Replication and BypassesRLS are only shown: there is nothing for them to allow.
	CreatesDB   bool `json:"creates_db,omitempty"`
	Replication bool `json:"replication,omitempty"`
	BypassesRLS bool `json:"bypasses_rls,omitempty"`
	// Verifier is the password in PostgreSQL's form for SCRAM-SHA-256, or empty. It must never be shown.
	Verifier string `json:"verifier,omitempty"`
	// ValidUntil is the timestamp at which the password expires, or nil.
	ValidUntil *int64       `json:"valid_until,omitempty"`
	MemberOf   []Membership `json:"member_of,omitempty"`
	// Settings are the role's own defaults.
	Settings map[string]string `json:"settings,omitempty"`
	Comment  string            `json:"comment,omitempty"`
}

// NewAdministrator returns the Administrator as it is at first.
func NewAdministrator(name string) *Role {
	return &Role{
		Name: name, Superuser: true, CanLogin: true, CreatesRole: true, CreatesDB: true, Replication: true,
		BypassesRLS: true,
	}
}

// Membership is in a role, and may allow adding others to it.
type Membership struct {
	Role    uint64 `json:"role"`
	IsAdmin bool   `json:"admin,omitempty"`
}

// ObjectID implements [Object].
func (r *Role) ObjectID() uint64 { return r.ID }
func (r *Role) keys() []key      { return []key{{roleClass, Name{Name: r.Name}}} }
func (*Role) needs() []uint64    { return nil }

// countRole is 1 for a role that makes a client's name matter.
func countRole(object Object) int {
	role, ok := object.(*Role)
	return vector.Count(ok && (role.ID != Administrator || role.Verifier != ""))
}

// HasRoles reports whether clients must log in as a role.
func (s *State) HasRoles() bool { return s.roles > 0 }

// Role returns the role of a name, or nil.
func (s *State) Role(name string) *Role {
	if i := slices.IndexFunc(PredefinedRoles, func(r *Role) bool { return r.Name == name }); i >= 0 {
		return PredefinedRoles[i]
	}
	return named[*Role](s, key{roleClass, Name{Name: name}})
}

// RoleByID returns the role of an ID, or nil. That is also what it gives for an Administrator that is not stored.
func (s *State) RoleByID(id uint64) *Role {
	if i := slices.IndexFunc(PredefinedRoles, func(r *Role) bool { return r.ID == id }); i >= 0 {
		return PredefinedRoles[i]
	}
	role, _ := s.Object(id).(*Role)
	return role
}

// IsSuperuser reports whether a role may do anything.
func (s *State) IsSuperuser(id uint64) bool {
	if id == Administrator {
		return true
	}
	role := s.RoleByID(id)
	return role != nil && role.Superuser
}

// Groups returns a role and those that it is in, directly or not. With inherited set, only those whose privileges it
// has.
func (s *State) Groups(id uint64, inherited bool) []uint64 {
	groups := []uint64{id}
	for i := 0; i < len(groups); i++ {
		role := s.RoleByID(groups[i])
		if role == nil || inherited && role.NoInherit {
			continue
		}
		for _, membership := range role.MemberOf {
			if !slices.Contains(groups, membership.Role) {
				groups = append(groups, membership.Role)
			}
		}
	}
	return groups
}

// ActsAs reports whether a role has the privileges of another.
func (s *State) ActsAs(id, other uint64) bool {
	return s.IsSuperuser(id) || slices.Contains(s.Groups(id, true), other)
}

// MayWatch reports whether a role may see the statements of another.
func (s *State) MayWatch(id, other uint64) bool {
	return s.ActsAs(id, other) || s.ActsAs(id, ReadAllStats)
}
