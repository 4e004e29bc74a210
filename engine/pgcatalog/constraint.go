package pgcatalog

import (
	"cmp"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage/catalog"
)

// constraint is a row of pg_constraint.
type constraint struct {
	*catalog.Constraint
	table *relation
}

func (c constraint) oid() uint32 { return catalog.OID(c.ID) }

func (c constraint) isOfDomain() bool { return c.table.created.Kind == catalog.DomainKind }

func (c constraint) fields() []string {
	if c.isOfDomain() {
		return nil
	}
	return either(c.Kind == catalog.Check, c.Check.Fields(), c.Fields)
}

func (s *Snapshot) constraints() (all []constraint) {
	owners := s.createdOf(tableKind)
	for _, domain := range s.domains() {
		owners = append(owners, s.createdRelation(domain))
	}
	for _, r := range owners {
		for i := range r.created.Constraints {
			all = append(all, constraint{&r.created.Constraints[i], r})
		}
	}
	return all
}

func (s *Snapshot) constraintWithOID(oid uint32) (constraint, bool) {
	c, found := s.constraintSet.get(func() map[uint32]constraint {
		byOID := map[uint32]constraint{}
		for _, c := range s.constraints() {
			byOID[c.oid()] = c
		}
		return byOID
	})[oid]
	return c, found
}

func (s *Snapshot) parentOf(c constraint) *catalog.Definition {
	return s.stateOf(c.table.created).ByID(c.Parent).Definition
}

func (s *Snapshot) constraintColumns() getters[constraint] {
	oidOf := func(id uint64) types.Value { return number(either(id == 0, 0, catalog.OID(id))) }
	letter := func(c constraint, value string) types.Value {
		return text(either(c.Kind == catalog.ForeignKey, value, " "))
	}
	action := func(c constraint, a catalog.Action) types.Value {
		return letter(c, string(cmp.Or(a, catalog.NoAction)))
	}
	return getters[constraint]{
		"oid":           func(c constraint) types.Value { return number(c.oid()) },
		"conname":       func(c constraint) types.Value { return text(c.Name) },
		"connamespace":  func(c constraint) types.Value { return number(c.table.schema.oid) },
		"contype":       func(c constraint) types.Value { return text(string(c.Kind)) },
		"condeferrable": func(c constraint) types.Value { return boolean(c.Deferrable) },
		"condeferred":   func(c constraint) types.Value { return boolean(c.Deferred) },
		"convalidated":  func(c constraint) types.Value { return boolean(!c.NotValid) },
		"connoinherit":  func(c constraint) types.Value { return boolean(c.Kind != catalog.Check) },
		"conrelid":      func(c constraint) types.Value { return number(either(c.isOfDomain(), 0, c.table.oid)) },
		"contypid":      func(c constraint) types.Value { return number(either(c.isOfDomain(), c.table.oid, 0)) },
		"conindid":      func(c constraint) types.Value { return oidOf(c.Index) },
		"confrelid":     func(c constraint) types.Value { return oidOf(c.Parent) },
		"confupdtype":   func(c constraint) types.Value { return action(c, c.OnUpdate) },
		"confdeltype":   func(c constraint) types.Value { return action(c, c.OnDelete) },
		"confmatchtype": func(c constraint) types.Value { return letter(c, either(c.MatchFull, "f", "s")) },
		"conkey":        func(c constraint) types.Value { return positions(c.table.own(), c.fields()) },
		"confkey": func(c constraint) types.Value {
			if c.Kind != catalog.ForeignKey {
				return types.Null
			}
			return positions(s.parentOf(c), c.ParentFields)
		},
		"confdelsetcols": func(c constraint) types.Value { return positions(c.table.own(), c.SetFields) },
		"conbin": func(c constraint) types.Value {
			if c.Kind != catalog.Check {
				return types.Null
			}
			return text(s.describer(false).Condition(c.table.own(), c.Check))
		},
	}
}
