package access

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/catalog"
)

// owned is REASSIGN OWNED or DROP OWNED.
func (e Executor) owned(node *ast.Owned) error {
	names := node.Roles
	if node.To != nil {
		names = append(slices.Clone(names), *node.To)
	}
	ids, err := e.roleIDs(names, false)
	roles := ids[:len(node.Roles)]
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(ids, func(id uint64) bool { return !e.state().ActsAs(e.Names.Role(), id) }):
		return denied("permission denied for the objects of another role")
	case slices.Contains(roles, catalog.Administrator):
		return sqlerr.New(sqlerr.DependentObjectsStillExist,
			"the objects of the first superuser are required by the database")
	}
	var doomed []catalog.Object
	for _, listed := range catalog.All[catalog.Object](e.state()) {
		object := e.state().Object(listed.ObjectID())
		isNamed := func(role uint64) bool { return catalog.Mentions(object, role) }
		switch access, _ := catalog.AccessOf(object); {
		case slices.Contains(roles, access.Owner) && node.To != nil:
			err = cmp.Or(err, e.SetOwner(object, ids[len(roles)]))
		case slices.Contains(roles, access.Owner):
			doomed = append(doomed, object)
		case node.To == nil && slices.ContainsFunc(roles, isNamed):
			e.forget(object, roles)
		}
	}
	return cmp.Or(err, e.DropAll(doomed, node.Cascade))
}

// forget takes from some roles all that they have been granted on an object, or would be by default.
func (e Executor) forget(object catalog.Object, roles []uint64) {
	without := func(grants []catalog.Grant) []catalog.Grant {
		return slices.DeleteFunc(slices.Clone(grants), func(grant catalog.Grant) bool {
			return slices.Contains(roles, grant.Grantee) || slices.Contains(roles, grant.Grantor)
		})
	}
	access, all := catalog.AccessOf(object)
	access.Grants = without(access.Grants)
	access, _ = e.withoutOrphans(access, all)
	if e.stored().SetAccess(object, access); catalog.DefaultsOf(object) == nil {
		return
	}
	var defaults []catalog.DefaultGrants
	for _, d := range catalog.DefaultsOf(object) {
		if d.Grants = without(d.Grants); len(d.Grants) > 0 {
			defaults = append(defaults, d)
		}
	}
	e.setDefaultGrants(e.state().Object(object.ObjectID()), defaults)
}
