package resolve

import (
	"slices"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/catalog"
)

// Role returns the one whose privileges the statement has.
func (r *Resolver) Role() uint64 { return r.Who.Current.Role }

// Roles returns the state that has the roles, and the schemas and files with their privileges.
func (r *Resolver) Roles() *catalog.State { return r.Tx.Stored.Peek() }

// IsSuperuser reports whether the statement may do anything.
func (r *Resolver) IsSuperuser() bool { return r.Roles().IsSuperuser(r.Role()) }

// RoleID finds a role. The name of an administrator's session stands for the administrator.
func (r *Resolver) RoleID(name ast.RoleName) (uint64, error) {
	switch role := r.Roles().Role(name.Name); {
	case name.IsKeyword && name.Name == "session_user":
		return r.Who.Session.Role, nil
	case name.IsKeyword && name.Name != "public":
		return r.Role(), nil
	case role != nil:
		return role.ID, nil
	case name.Name == r.Session.User && r.Session.Login == catalog.Administrator:
		return catalog.Administrator, nil
	}
	return 0, sqlerr.New(sqlerr.UndefinedObject, "role \"%s\" does not exist", name.Name)
}

// Denied is the error for an object on which a privilege is lacking.
func Denied(kind ast.ObjectKind, name string) error {
	return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for %s %s", kind.Noun(), name)
}

// AccessOf returns who may use a relation, and all the privileges that it has.
func (r *Resolver) AccessOf(f Found) (catalog.Access, catalog.Privileges) {
	if f.Relation == nil {
		return r.Roles().Files(f.Name.Name).Access, catalog.TablePrivileges
	}
	return f.Relation.Access, f.Relation.Kind.AllPrivileges()
}

// Require fails unless the statement has any of some privileges on a relation.
func (r *Resolver) Require(f Found, anyOf catalog.Privileges) error {
	return r.require(r.Role(), f, anyOf)
}

func (r *Resolver) require(role uint64, f Found, anyOf catalog.Privileges) error {
	if role == catalog.Administrator {
		return nil
	}
	access, all := r.AccessOf(f)
	if held, _ := r.Roles().Held(role, access, all); held.Within(anyOf) == "" {
		return Denied(f.Kind(), f.Name.Name)
	}
	return nil
}

// RequireOnSchema fails unless the statement has a privilege on a schema, or there is no such schema.
func (r *Resolver) RequireOnSchema(name string, privilege catalog.Privileges) error {
	schema := r.Roles().Schema(name)
	if schema == nil || r.Role() == catalog.Administrator {
		return nil
	}
	if held, _ := r.Roles().Held(r.Role(), schema.Access, privilege); held == "" {
		return Denied(ast.Schema, name)
	}
	return nil
}

// RequireOnDatabase fails unless the statement has a privilege on the database.
func (r *Resolver) RequireOnDatabase(privilege catalog.Privileges) error {
	if held, _ := r.Roles().Held(r.Role(), r.Roles().Database().Access, privilege); held == "" {
		return Denied(ast.Database, r.Session.Database)
	}
	return nil
}

// RequireOwner fails unless the statement acts as an object's owner.
func (r *Resolver) RequireOwner(access catalog.Access, kind ast.ObjectKind, name string) error {
	if !r.Roles().ActsAs(r.Role(), access.Owner) {
		return sqlerr.New(sqlerr.InsufficientPrivilege, "must be owner of %s %s", kind.Noun(), name)
	}
	return nil
}

// RequireFiles fails unless the statement acts as [catalog.ReadServerFiles] or [catalog.WriteServerFiles].
func (r *Resolver) RequireFiles(group uint64) error { return r.requireFiles(r.Role(), group) }

func (r *Resolver) requireFiles(role, group uint64) error {
	if !r.Roles().ActsAs(role, group) {
		return sqlerr.New(sqlerr.InsufficientPrivilege,
			"must be superuser or have privileges of the %s role to name a file by its path",
			r.Roles().RoleByID(group).Name)
	}
	return nil
}

// usableSchemas is Schemas without those that the statement may not use. It is an error to name one of them.
func (r *Resolver) usableSchemas(named string) (schemas []string, err error) {
	schemas = slices.DeleteFunc(r.Schemas(named), func(schema string) bool {
		err = r.RequireOnSchema(schema, catalog.Usage)
		return err != nil
	})
	if named == "" {
		err = nil
	}
	return schemas, err
}
