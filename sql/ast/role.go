package ast

// RoleName names a role. If IsKeyword is set it is "public", "current_user", "current_role" or "session_user".
type RoleName struct {
	Ident
	IsKeyword bool
}

// DefineRole is CREATE ROLE, or else ALTER ROLE.
type DefineRole struct {
	Pos
	Name    RoleName
	Creates bool
	// Switches has attributes such as "login" and "superuser", as far as they are given.
	Switches map[string]bool
	// Password is nil if it stays, and empty for none. So is ValidUntil.
	Password, ValidUntil *string
	// InRoles, Members and Admins are for CREATE.
	InRoles, Members, Admins []RoleName
	// NewName and Setting, which is a *Set or a *Reset, are for ALTER.
	NewName string
	Setting Statement
}

// Grant gives privileges on objects, or takes them if Revokes is set.
type Grant struct {
	Pos
	Revokes bool
	// Privileges are in lower case, and nil for ALL.
	Privileges []Ident
	Kind       ObjectKind
	// Names are schemas if it is about ALL objects of the kind in them, or about defaults.
	Names     []TableName
	InSchemas bool
	Grantees  []RoleName
	// Option is WITH GRANT OPTION, or GRANT OPTION FOR.
	Option, Cascade bool
	// IsDefault makes it ALTER DEFAULT PRIVILEGES, for what Creators create.
	IsDefault bool
	Creators  []RoleName
	// Grantor is nil without GRANTED BY.
	Grantor *RoleName
}

// GrantRole adds members to roles, or takes them out. Option is WITH ADMIN OPTION, or ADMIN OPTION FOR.
type GrantRole struct {
	Pos
	Roles, Members  []RoleName
	Revokes, Option bool
	Grantor         *RoleName
}

// Owned is REASSIGN OWNED or, if To is nil, DROP OWNED.
type Owned struct {
	Pos
	Roles   []RoleName
	To      *RoleName
	Cascade bool
}

func (*DefineRole) statement() {}
func (*Grant) statement()      {}
func (*GrantRole) statement()  {}
func (*Owned) statement()      {}
