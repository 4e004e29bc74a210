package parse

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
)

// accessStatement reads a statement about privileges. It returns nil if none comes next.
func (r *reader) accessStatement(pos ast.Pos) ast.Statement {
	switch {
	case r.peek().isAny("grant", "revoke"):
		return r.grant(&ast.Grant{Pos: pos})
	case r.accept("alter", "default", "privileges"):
		grant := &ast.Grant{Pos: pos, IsDefault: true}
		for !r.peek().isAny("grant", "revoke") {
			if r.accept("in", "schema") {
				grant.Names = commaList(r, func() ast.TableName { return r.objectName(ast.Schema) })
			} else {
				r.expect("for")
				r.expectAny("role", "user")
				grant.Creators = r.roleNames()
			}
		}
		return r.grant(grant)
	case r.accept("reassign", "owned", "by"):
		owned := &ast.Owned{Pos: pos, Roles: r.roleNames()}
		r.expect("to")
		owned.To = new(r.roleName())
		return owned
	case r.accept("drop", "owned", "by"):
		return &ast.Owned{Pos: pos, Roles: r.roleNames(), Cascade: r.cascade()}
	}
	return nil
}

func (r *reader) roleName() ast.RoleName {
	isKeyword := r.peek().isAny("current_user", "current_role", "session_user")
	role := ast.RoleName{Ident: ast.Ident{Pos: r.pos(), Name: r.take(isKeyword || r.peek().Allows(lex.AsName) ||
		r.peek().Allows(lex.AsFunction))}}
	role.IsKeyword = isKeyword || role.Name == "public"
	return role
}

func (r *reader) roleNames() []ast.RoleName {
	return commaList(r, func() ast.RoleName {
		r.accept("group")
		return r.roleName()
	})
}

func (r *reader) grant(grant *ast.Grant) ast.Statement {
	grant.Revokes = r.next().Is("revoke")
	preposition := "to"
	if grant.Revokes {
		preposition, grant.Option = "from", r.accept("grant", "option", "for") || r.accept("admin", "option", "for")
	}
	if !r.accept("all", "privileges") && !r.accept("all") {
		grant.Privileges = commaList(r, func() ast.Ident { return ast.Ident{Pos: r.pos(), Name: r.label()} })
	}
	if r.sees("(") {
		unsupported(r.pos(), "a privilege on single columns")
	}
	isRole := grant.Privileges != nil && !grant.IsDefault && r.sees(preposition)
	if !isRole {
		r.expect("on")
		r.grantedObjects(grant)
	}
	r.expect(preposition)
	grant.Grantees = r.roleNames()
	if !grant.Revokes {
		grant.Option = isRole && r.accept("with", "admin", "option") || r.accept("with", "grant", "option")
	}
	if r.accept("granted", "by") {
		grant.Grantor = new(r.roleName())
	}
	if grant.Cascade = grant.Revokes && r.cascade(); !isRole {
		return grant
	}
	membership := &ast.GrantRole{
		Pos: grant.Pos, Members: grant.Grantees, Revokes: grant.Revokes, Option: grant.Option, Grantor: grant.Grantor,
	}
	for _, name := range grant.Privileges {
		membership.Roles = append(membership.Roles, ast.RoleName{Ident: name})
	}
	return membership
}

func (r *reader) grantedObjects(grant *ast.Grant) {
	grant.InSchemas, grant.Kind = !grant.IsDefault && r.accept("all"), ast.Table
	if t := r.peek(); t.isAny("functions", "procedures", "routines", "types", "schemas") &&
		(grant.InSchemas || grant.IsDefault) ||
		t.isAny("function", "procedure", "routine", "domain", "language", "tablespace", "foreign",
			"large", "parameter") &&
			!r.ahead(1).isAny("to", "from", ",", ".") {
		unsupported(t.pos(), "a privilege on "+strings.ToUpper(t.Text))
	}
	named := ast.Schema
	switch {
	case grant.InSchemas || grant.IsDefault:
		if r.expectAny("tables", "sequences") == "sequences" {
			grant.Kind = ast.Sequence
		}
		if grant.IsDefault {
			return
		}
		r.expect("in", "schema")
	case r.peek().isAny("table", "sequence", "schema", "database", "type") && !r.ahead(1).isAny("to", "from", ",", "."):
		grant.Kind = ast.ObjectKind(strings.ToUpper(r.next().Text))
		fallthrough
	default:
		named = grant.Kind
	}
	grant.Names = commaList(r, func() ast.TableName { return r.objectName(named) })
}

func (r *reader) createRole(pos ast.Pos, canLogin bool) *ast.DefineRole {
	role := &ast.DefineRole{Pos: pos, Name: r.roleName(), Creates: true}
	r.roleOptions(role)
	if _, isGiven := role.Switches["login"]; !isGiven {
		role.Switches["login"] = canLogin
	}
	return role
}

func (r *reader) alterRole(pos ast.Pos, isGroup bool) ast.Statement {
	r.refuse("ALL")
	role := &ast.DefineRole{Pos: pos, Name: r.roleName()}
	r.refuse("IN DATABASE")
	switch {
	case isGroup && r.peek().isAny("add", "drop"):
		revokes := r.next().Is("drop")
		r.expect("user")
		return &ast.GrantRole{Pos: pos, Roles: []ast.RoleName{role.Name}, Members: r.roleNames(), Revokes: revokes}
	case r.accept("rename", "to"):
		role.NewName = r.name()
	case r.accept("set"):
		role.Setting = r.set(pos)
	case r.accept("reset"):
		role.Setting = &ast.Reset{Pos: pos, Name: r.shownSetting()}
	default:
		r.roleOptions(role)
	}
	return role
}

var roleSwitches = []string{"superuser", "createdb", "createrole", "inherit", "login", "replication", "bypassrls"}

func (r *reader) roleOptions(role *ast.DefineRole) {
	role.Switches = map[string]bool{}
	for r.accept("with"); !r.atStatementEnd(); {
		name, isOff := strings.CutPrefix(r.peek().Text, "no")
		switch _, isRepeated := role.Switches[name]; {
		case isRepeated:
			fail(r.pos(), "conflicting or redundant options")
		case r.peek().Kind == lex.Word && slices.Contains(roleSwitches, name):
			r.next()
			role.Switches[name] = !isOff
		case r.accept("password", "null"):
			role.Password = new("")
		case r.accept("password"), r.accept("encrypted", "password"):
			if r.peek().Kind != lex.String {
				fail(r.pos(), "syntax error: a password stands in single quotes")
			}
			role.Password = new(r.stringValue())
		case r.accept("valid", "until"):
			role.ValidUntil = new(r.stringValue())
		case r.accept("connection", "limit"):
			if at := r.pos(); r.bigint() != -1 {
				unsupported(at, "CONNECTION LIMIT")
			}
		case !role.Creates:
			r.unexpected()
		case r.accept("in", "role"), r.accept("in", "group"):
			role.InRoles = r.roleNames()
		case r.expectAny("role", "user", "admin") == "admin":
			role.Admins = r.roleNames()
		default:
			role.Members = r.roleNames()
		}
	}
}
