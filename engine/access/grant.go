package access

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/catalog"
)

var allPrivileges = map[ast.ObjectKind]catalog.Privileges{
	// ON TABLE takes sequences too.
	ast.Table: catalog.TablePrivileges + catalog.Usage, ast.Sequence: catalog.SequencePrivileges,
	ast.Schema: catalog.SchemaPrivileges, ast.Database: catalog.DatabasePrivileges, ast.Type: catalog.TypePrivileges,
}

// granting is a GRANT or a REVOKE whose privileges and roles have been looked up.
type granting struct {
	Executor
	node     *ast.Grant
	wanted   catalog.Privileges
	grantees []uint64
}

func (e Executor) grant(node *ast.Grant) (err error) {
	g := granting{Executor: e, node: node}
	if node.Privileges == nil {
		g.wanted = allPrivileges[node.Kind]
	}
	for _, name := range node.Privileges {
		privilege, isKnown := catalog.PrivilegeNames[name.Name]
		if !isKnown && name.Name != "execute" {
			return sqlerr.New(sqlerr.SyntaxError, "unrecognized privilege type \"%s\"", name.Name).At(name.Offset())
		}
		if g.wanted += privilege; privilege.Within(allPrivileges[node.Kind]) == "" {
			return invalidPrivilege(name.Name, node.Kind)
		}
	}
	if g.grantees, err = e.roleIDs(node.Grantees, true); err != nil {
		return err
	}
	if node.Option && !node.Revokes && slices.Contains(g.grantees, catalog.Public) {
		return sqlerr.New(sqlerr.InvalidGrantOperation, "grant options can only be granted to roles")
	}
	if node.IsDefault {
		return g.setDefaults()
	}
	for _, name := range node.Names {
		objects, err := g.objects(name)
		for i := 0; i < len(objects) && err == nil; i++ {
			err = g.on(objects[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func invalidPrivilege(name string, kind ast.ObjectKind) error {
	return sqlerr.New(sqlerr.InvalidGrantOperation, "invalid privilege type %s for %s",
		strings.ToUpper(name), kind.Noun())
}

// objects returns what one of the statement's names stands for.
func (g granting) objects(name ast.TableName) ([]catalog.Object, error) {
	switch {
	case g.node.InSchemas:
		return g.relationsIn(name.Name)
	case g.node.Kind == ast.Schema:
		schema, err := g.FindSchema(name.Name, false)
		return []catalog.Object{schema}, err
	case g.node.Kind == ast.Database:
		database, err := g.FindDatabase(name.Name)
		return []catalog.Object{database}, err
	case g.node.Kind == ast.Type:
		object, err := g.FindType(name, false)
		return []catalog.Object{object}, err
	}
	switch f, err := g.Names.MustFind(name); {
	case err != nil:
		return nil, err
	case f.IsSystem():
		return nil, resolve.SystemDenied(f.Name)
	case f.Index != nil || g.node.Kind == ast.Sequence && f.Kind() != ast.Sequence:
		return nil, sqlerr.New(sqlerr.WrongObjectType, "\"%s\" is not a %s", f.Name.Name, g.node.Kind.Noun())
	case g.node.Privileges != nil && g.wanted.Within(catalog.Usage) != "" && f.Kind() != ast.Sequence:
		return nil, invalidPrivilege("usage", ast.Table)
	case f.Relation == nil:
		return []catalog.Object{g.state().Files(f.Name.Name)}, nil
	default:
		return []catalog.Object{f.Relation}, nil
	}
}

func (g granting) relationsIn(schema string) (objects []catalog.Object, err error) {
	if _, err := g.FindSchema(schema, false); err != nil {
		return nil, err
	}
	for _, name := range g.Names.RelationNames(schema) {
		switch f := g.Names.LookUp(catalog.Name{Schema: schema, Name: name}); {
		case (f.Kind() == ast.Sequence) != (g.node.Kind == ast.Sequence):
		case f.Relation == nil:
			objects = append(objects, g.state().Files(name))
		default:
			objects = append(objects, f.Relation)
		}
	}
	return objects, g.Names.RequireOnSchema(schema, catalog.Usage)
}

// on grants or revokes on one object, as far as the statement's role may.
func (g granting) on(object catalog.Object) (err error) {
	access, all := catalog.AccessOf(object)
	name, grantor := cmp.Or(catalog.NameOf(object).Name, g.Names.Session.Database), g.Names.Role()
	if g.node.Kind == ast.Type {
		return g.onType()
	}
	held, grantable := g.state().Held(grantor, access, all)
	if held+grantable == "" {
		return resolve.Denied(g.node.Kind, name)
	}
	given := g.wanted.Within(grantable)
	if given == "" || g.node.Privileges != nil && given != g.wanted.Within(all) {
		g.Notices.Warn(sqlerr.PrivilegeNotGranted, "not all privileges were %s for \"%s\"",
			map[bool]string{false: "granted", true: "revoked"}[g.node.Revokes], name)
	}
	if g.state().ActsAs(grantor, access.Owner) {
		grantor = access.Owner
	}
	if access, err = g.apply(access, all, grantor, given); err == nil && given != "" {
		g.Names.Tx.CatalogOf(catalog.NameOf(object).Schema).SetAccess(object, access)
	}
	return err
}

// onType has nothing to grant, since everyone may use every type.
func (g granting) onType() error {
	if g.node.Revokes && slices.Contains(g.grantees, catalog.Public) {
		return sqlerr.Unsupported("taking a type away from PUBLIC")
	}
	return nil
}

func (g granting) apply(
	access catalog.Access, all catalog.Privileges, grantor uint64, given catalog.Privileges,
) (catalog.Access, error) {
	for _, grantee := range g.grantees {
		grant := catalog.Grant{Grantee: grantee, Grantor: grantor, Privileges: given}
		if g.node.Option {
			grant.Grantable = given
		}
		if !g.node.Revokes {
			access = access.With(grant, all)
			continue
		}
		access.Grants = access.Listed(all)
		for i, old := range access.Grants {
			if old.Grantee == grantee && old.Grantor == grantor {
				if access.Grants[i].Grantable = old.Grantable.Without(given); !g.node.Option {
					access.Grants[i].Privileges = old.Privileges.Without(given)
				}
			}
		}
	}
	access, hadOrphans := g.withoutOrphans(access, all)
	if hadOrphans && !g.node.Cascade {
		return access, sqlerr.New(sqlerr.DependentObjectsStillExist, "dependent privileges exist").
			WithHint("Use CASCADE to revoke them too.")
	}
	return access, nil
}

// withoutOrphans keeps the grants that a chain of grant options leads to from the owner, and reports whether there
// were others.
func (e Executor) withoutOrphans(access catalog.Access, all catalog.Privileges) (_ catalog.Access, hadOrphans bool) {
	listed := access.Listed(all)
	access.Grants = make([]catalog.Grant, len(listed))
	for hasGrown := true; hasGrown; {
		hasGrown, hadOrphans = false, false
		for i, grant := range listed {
			_, grantable := e.state().Held(grant.Grantor, access, all)
			grant.Privileges, grant.Grantable = grant.Privileges.Within(grantable), grant.Grantable.Within(grantable)
			hasGrown, hadOrphans = hasGrown || grant != access.Grants[i], hadOrphans || grant != listed[i]
			access.Grants[i] = grant
		}
	}
	access.Grants = slices.DeleteFunc(access.Grants, func(grant catalog.Grant) bool { return grant.Privileges == "" })
	return access, hadOrphans
}

// setDefaults is ALTER DEFAULT PRIVILEGES.
func (g granting) setDefaults() error {
	creators, err := g.roleIDs(g.node.Creators, false)
	if len(creators) == 0 {
		creators = []uint64{g.Names.Role()}
	}
	schemas := []string{""}
	if g.node.Names != nil {
		schemas = nil
	}
	for _, name := range g.node.Names {
		_, missing := g.FindSchema(name.Name, false)
		schemas, err = append(schemas, name.Name), cmp.Or(err, missing)
	}
	for _, creator := range creators {
		if err == nil && !g.state().ActsAs(g.Names.Role(), creator) {
			err = denied("must be member of the role whose default privileges are changed")
		}
		for i := 0; i < len(schemas) && err == nil; i++ {
			err = g.setDefaultsOf(creator, schemas[i])
		}
	}
	return err
}

// setDefaultsOf changes a role's defaults in a schema or, if that is empty, in the database.
func (g granting) setDefaultsOf(creator uint64, schema string) error {
	var holder catalog.Object = g.state().Database()
	if schema != "" {
		holder = g.state().Schema(schema)
	}
	own := catalog.DefaultGrants{Role: creator, Kind: catalog.Kind(g.node.Kind.Noun()), Grants: []catalog.Grant{}}
	others := slices.DeleteFunc(slices.Clone(catalog.DefaultsOf(holder)), func(d catalog.DefaultGrants) bool {
		if d.Role == own.Role && d.Kind == own.Kind {
			own = d
			return true
		}
		return false
	})
	all := own.Kind.AllPrivileges()
	access, err := g.apply(catalog.Access{Owner: creator, Grants: own.Grants}, all, creator, g.wanted.Within(all))
	if own.Grants = access.Grants; len(own.Grants) > 0 {
		others = append(others, own)
	}
	g.setDefaultGrants(holder, others)
	return err
}

func (e Executor) setDefaultGrants(holder catalog.Object, defaults []catalog.DefaultGrants) {
	access, _ := catalog.AccessOf(holder)
	if schema, ok := holder.(*catalog.Schema); ok {
		e.stored().Put(&catalog.Schema{ID: schema.ID, Name: schema.Name, Access: access, Defaults: defaults})
		return
	}
	e.stored().SetAccess(&catalog.Database{ID: holder.ObjectID(), Defaults: defaults}, access)
}
