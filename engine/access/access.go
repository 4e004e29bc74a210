// Package access creates roles, and grants and revokes privileges. Package resolve enforces them. It is an engine part,
// not supported API.
package access

import (
	"time"

	"github.com/stagecut/stagecut/engine/ddl"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/catalog"
)

// Executor runs one statement.
type Executor struct{ ddl.Executor }

// Command names a statement that this package runs, and is empty for any other.
func Command(node ast.Statement) string {
	verbs := map[bool]string{false: "GRANT", true: "REVOKE"}
	switch node := node.(type) {
	case *ast.DefineRole:
		if node.Creates {
			return "CREATE ROLE"
		}
		return "ALTER ROLE"
	case *ast.Drop:
		if node.Kind == ast.Role {
			return "DROP ROLE"
		}
	case *ast.Comment:
		if node.Kind == ast.Role {
			return "COMMENT"
		}
	case *ast.Grant:
		if node.IsDefault {
			return "ALTER DEFAULT PRIVILEGES"
		}
		return verbs[node.Revokes]
	case *ast.GrantRole:
		return verbs[node.Revokes] + " ROLE"
	case *ast.Owned:
		if node.To == nil {
			return "DROP OWNED"
		}
		return "REASSIGN OWNED"
	}
	return ""
}

// Run runs a statement that Command names.
func (e Executor) Run(node ast.Statement) error {
	switch node := node.(type) {
	case *ast.DefineRole:
		if node.Creates {
			return e.createRole(node)
		}
		return e.alterRole(node)
	case *ast.Drop:
		return e.dropRoles(node)
	case *ast.Comment:
		role, err := e.managed(ast.RoleName{Ident: ast.Ident{Name: node.Name.Name}})
		if err == nil {
			role.Comment = node.Text
			e.stored().Put(role)
		}
		return err
	case *ast.Grant:
		if err := e.checkGrantor(node.Grantor, false); err != nil {
			return err
		}
		return e.grant(node)
	case *ast.GrantRole:
		if err := e.checkGrantor(node.Grantor, true); err != nil {
			return err
		}
		return e.setMembers(node)
	}
	return e.owned(node.(*ast.Owned))
}

// checkGrantor checks GRANTED BY. A superuser may name anyone for a membership, where it has no effect.
func (e Executor) checkGrantor(name *ast.RoleName, ofMembership bool) error {
	if name == nil {
		return nil
	}
	switch id, err := e.Names.RoleID(*name); {
	case err != nil || id == e.Names.Role():
		return err
	case !ofMembership:
		return sqlerr.New(sqlerr.FeatureNotSupported, "grantor must be current user")
	case !e.Names.IsSuperuser():
		return denied("must be superuser to set grantor")
	}
	return nil
}

func (e Executor) stored() *catalog.Transaction { return e.Names.Tx.Stored }

func (e Executor) state() *catalog.State { return e.stored().View() }

func denied(format string, args ...any) error {
	return sqlerr.New(sqlerr.InsufficientPrivilege, format, args...)
}

// roleIDs finds roles, and PUBLIC too if that is allowed.
func (e Executor) roleIDs(names []ast.RoleName, allowsPublic bool) (ids []uint64, err error) {
	ids = make([]uint64, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		if ids[i] = catalog.Public; !allowsPublic || names[i].Name != "public" {
			ids[i], err = e.Names.RoleID(names[i])
		}
	}
	return ids, err
}

// Login is how a client proves that it is some role.
type Login struct {
	Role uint64
	// Verifier is empty if the server's own rule applies: its password, or none.
	Verifier  string
	IsExpired bool
	// Refusal, if not nil, is why the role cannot log in even then.
	Refusal error
}

// LoginOf finds whom a name stands for. Until a role is created, that is always the administrator. From then on a name
// that no role has is the administrator only for a client that knows the server's password, and only until the
// administrator has a password of its own.
func LoginOf(state *catalog.State, name string, serverHasPassword bool) Login {
	role := state.Role(name)
	switch administrator := state.RoleByID(catalog.Administrator); {
	case !state.HasRoles():
		return Login{Role: catalog.Administrator}
	case role == nil && serverHasPassword && administrator.Verifier == "":
		role = administrator
	case role == nil:
		return Login{Refusal: sqlerr.New(sqlerr.InvalidAuthorization, "role \"%s\" does not exist", name)}
	}
	login := Login{
		Role: role.ID, Verifier: role.Verifier,
		IsExpired: role.Verifier != "" && role.ValidUntil != nil && *role.ValidUntil < time.Now().UnixMicro(),
	}
	if held, _ := state.Held(role.ID, state.Database().Access, catalog.Connect); !role.CanLogin {
		login.Refusal = sqlerr.New(sqlerr.InvalidAuthorization, "role \"%s\" is not permitted to log in", name)
	} else if held == "" {
		login.Refusal = denied("permission denied for the database: role \"%s\" lacks CONNECT", name)
	}
	return login
}
