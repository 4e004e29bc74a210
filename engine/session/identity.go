package session

import (
	"cmp"
	"slices"
	"sync"

	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/catalog"
)

// Identity is a role, under the name by which the session knows it.
type Identity struct {
	Role uint64
	Name string
}

// Identities are whom a session is, and whose privileges it has after any SET ROLE.
type Identities struct{ Session, Current Identity }

// Identify returns whom some settings make a session. It checks that each time, since roles change and a setting can be
// changed in many ways. With an error come the identities of a session that has no privileges but everyone's.
func (s *State) Identify(roles *catalog.State, values *settings.Values) (Identities, error) {
	user, _ := values.Lookup(settings.User)
	role, _ := values.Lookup(settings.Role)
	session, err := become(roles, Identity{s.Login, s.User}, user, func(uint64) bool { return false })
	current := session
	if role != settings.NoRole && err == nil {
		current, err = become(roles, session, role, func(id uint64) bool {
			return slices.Contains(roles.Groups(session.Role, false), id)
		})
	}
	return Identities{session, current}, err
}

func become(roles *catalog.State, from Identity, name string, isMember func(uint64) bool) (Identity, error) {
	switch role := roles.Role(name); {
	case name == from.Name:
		return from, nil
	case role == nil:
		return Identity{catalog.Public, name},
			sqlerr.New(sqlerr.InvalidParameterValue, "role \"%s\" does not exist", name)
	case roles.IsSuperuser(from.Role) || isMember(role.ID):
		return Identity{role.ID, name}, nil
	}
	return Identity{catalog.Public, name},
		sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to set role \"%s\"", name)
}

// Drawn is what currval and lastval give. It is safe for concurrent use, and the zero value is ready.
type Drawn struct {
	mu     sync.Mutex
	values map[uint64]int64
	last   uint64
}

// Note records a sequence's number, which nextval has given if isNext is set.
func (d *Drawn) Note(id uint64, value int64, isNext bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.values == nil {
		d.values = map[uint64]int64{}
	}
	if d.values[id] = value; isNext {
		d.last = id
	}
}

// Value returns a sequence's number or, if id is 0, that of the one that nextval was last called for.
func (d *Drawn) Value(id uint64) (value int64, isKnown bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	value, isKnown = d.values[cmp.Or(id, d.last)]
	return value, isKnown
}

// Forget is DISCARD SEQUENCES.
func (d *Drawn) Forget() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.values = nil
}
