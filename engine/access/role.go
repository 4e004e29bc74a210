package access

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/engine/session"
	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/password"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage/catalog"
)

// storeAdministrator makes the administrator a role, under the name that its session has.
func (e Executor) storeAdministrator() {
	if e.state().RoleByID(catalog.Administrator) == nil {
		e.stored().Put(catalog.NewAdministrator(e.Names.Session.User))
	}
}

func (e Executor) mayManageRoles() bool {
	own := e.state().RoleByID(e.Names.Role())
	return e.Names.IsSuperuser() || own != nil && own.CreatesRole
}

// find returns a copy of a stored role, for changing.
func (e Executor) find(name ast.RoleName) (*catalog.Role, error) {
	id, err := e.Names.RoleID(name)
	if err != nil {
		return nil, err
	}
	if id == catalog.Administrator && e.Names.IsSuperuser() {
		e.storeAdministrator()
	}
	role, isStored := e.state().Object(id).(*catalog.Role)
	if !isStored {
		return nil, sqlerr.New(sqlerr.ReservedName, "role name \"%s\" is reserved", name.Name)
	}
	changed := *role
	changed.MemberOf, changed.Settings = slices.Clone(role.MemberOf), maps.Clone(role.Settings)
	return &changed, nil
}

// managed is find for a role that the statement may change in any way.
func (e Executor) managed(name ast.RoleName) (*catalog.Role, error) {
	role, err := e.find(name)
	if err == nil && (!e.mayManageRoles() || e.isMighty(role.ID) && !e.Names.IsSuperuser()) {
		err = denied("permission denied to change role \"%s\"", role.Name)
	}
	return role, err
}

// isMighty reports whether a role is, or is in, a superuser or a predefined role. Those reach further than CREATEROLE
// does, which so must neither join such a role nor set its password.
func (e Executor) isMighty(role uint64) bool {
	return slices.ContainsFunc(e.state().Groups(role, false), func(id uint64) bool {
		return e.state().IsSuperuser(id) || e.state().Object(id) == nil
	})
}

func (e Executor) checkNewName(name string) error {
	switch {
	case strings.HasPrefix(name, "pg_") ||
		slices.Contains([]string{"public", "none", "current_user", "current_role", "session_user"}, name):
		return sqlerr.New(sqlerr.ReservedName, "role name \"%s\" is reserved", name)
	case e.state().Role(name) != nil:
		return sqlerr.New(sqlerr.DuplicateObject, "role \"%s\" already exists", name)
	}
	return nil
}

func (e Executor) createRole(node *ast.DefineRole) error {
	if !e.mayManageRoles() {
		return denied("permission denied to create role")
	}
	if !e.state().HasRoles() {
		// An administrator that is all that is left of earlier roles takes this session's name.
		if old := e.state().RoleByID(catalog.Administrator); old != nil {
			e.stored().Remove(old)
		}
		e.storeAdministrator()
		e.Notices.Add(session.Note,
			sqlerr.New(sqlerr.SuccessfulCompletion, "clients must now log in as a role").WithHint(
				"The superuser is %s. It needs only the server's password, if there is any, until ALTER ROLE gives "+
					"it one.",
				parse.QuoteIdent(e.Names.Session.User)))
	}
	role := &catalog.Role{ID: e.stored().NewID(), Name: node.Name.Name}
	if err := cmp.Or(e.checkNewName(role.Name), e.setAttributes(role, node)); err != nil {
		return err
	}
	e.stored().Put(role)
	own := []ast.RoleName{node.Name}
	return cmp.Or(e.setMembers(&ast.GrantRole{Roles: node.InRoles, Members: own}),
		e.setMembers(&ast.GrantRole{Roles: own, Members: node.Members}),
		e.setMembers(&ast.GrantRole{Roles: own, Members: node.Admins, Option: true}))
}

func (e Executor) setAttributes(role *catalog.Role, node *ast.DefineRole) (err error) {
	inherits := !role.NoInherit
	for name, field := range map[string]*bool{
		"superuser": &role.Superuser, "createdb": &role.CreatesDB, "createrole": &role.CreatesRole,
		"inherit": &inherits,
		"login":   &role.CanLogin, "replication": &role.Replication, "bypassrls": &role.BypassesRLS,
	} {
		if on, isGiven := node.Switches[name]; isGiven {
			*field = on
		}
	}
	switch role.NoInherit = !inherits; {
	case (role.Superuser || role.Replication || role.BypassesRLS) && len(node.Switches) > 0 && !e.Names.IsSuperuser():
		return denied("must be superuser to give a role SUPERUSER, REPLICATION or BYPASSRLS")
	case role.ID == catalog.Administrator && !role.Superuser:
		return denied("the first superuser must stay one")
	case node.ValidUntil != nil:
		until, err := types.Parse(types.Of(types.TimestampTZ), *node.ValidUntil, e.Binder.Env.Locale)
		if role.ValidUntil = &until.Int; err != nil {
			return err
		}
	}
	if node.Password != nil {
		role.Verifier, err = verifierOf(*node.Password)
	}
	return err
}

var md5Hash = regexp.MustCompile(`^md5[0-9a-f]{32}$`)

// verifierOf takes a password, or a verifier that the client has made of one.
func verifierOf(given string) (string, error) {
	if _, isVerifier := password.Keys(given); isVerifier || given == "" {
		return strings.Clone(given), nil
	}
	if md5Hash.MatchString(given) {
		return "", sqlerr.Unsupported("a password that is hashed with MD5")
	}
	return password.NewVerifier(given)
}

func (e Executor) alterRole(node *ast.DefineRole) error {
	role, err := e.managed(node.Name)
	// Any role may change its own password and settings.
	if role != nil && role.ID == e.Names.Role() && len(node.Switches) == 0 && node.ValidUntil == nil &&
		node.NewName == "" {
		err = nil
	}
	switch {
	case err != nil:
	case node.NewName != "" && (role.ID == e.Names.Role() || role.ID == e.Names.Who.Session.Role):
		err = sqlerr.New(sqlerr.FeatureNotSupported, "session user cannot be renamed")
	case node.NewName != "":
		role.Name, err = node.NewName, e.checkNewName(node.NewName)
	case node.Setting != nil:
		err = e.setDefault(role, node.Setting)
	default:
		err = e.setAttributes(role, node)
	}
	if err == nil {
		e.stored().Put(role)
	}
	return err
}

// setDefault is ALTER ROLE ... SET or RESET.
func (e Executor) setDefault(role *catalog.Role, node ast.Statement) error {
	set, isSet := node.(*ast.Set)
	switch reset, isReset := node.(*ast.Reset); {
	case isReset && reset.Name == "all":
		role.Settings = nil
	case isReset:
		delete(role.Settings, reset.Name)
	case !isSet || set.Name == settings.User:
		return sqlerr.Unsupported("this setting as a role's default")
	case set.Values == nil:
		delete(role.Settings, set.Name)
	default:
		value, err := settings.Join(set.Name, set.Values)
		if err == nil {
			_, err = e.Names.Tx.Settings.With(set.Name, value)
		}
		if role.Settings == nil {
			role.Settings = map[string]string{}
		}
		role.Settings[set.Name] = value
		return err
	}
	return nil
}

func (e Executor) dropRoles(node *ast.Drop) error {
	for _, name := range node.Names {
		role, err := e.managed(ast.RoleName{Ident: ast.Ident{Name: name.Name}})
		switch {
		case err != nil && sqlerr.From(err).Code == sqlerr.UndefinedObject:
			err = e.Excuse(sqlerr.From(err), node.IfExists)
		case err == nil:
			err = e.dropRole(role)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e Executor) dropRole(role *catalog.Role) error {
	if role.ID == e.Names.Role() || role.ID == e.Names.Who.Session.Role {
		return sqlerr.New(sqlerr.ObjectInUse, "current user cannot be dropped")
	}
	isRole := func(m catalog.Membership) bool { return m.Role == role.ID }
	for _, object := range catalog.All[catalog.Object](e.state()) {
		if member, ok := object.(*catalog.Role); ok && slices.ContainsFunc(member.MemberOf, isRole) {
			changed := *member
			changed.MemberOf = slices.DeleteFunc(slices.Clone(member.MemberOf), isRole)
			e.stored().Put(&changed)
		}
		if role.ID == catalog.Administrator || catalog.Mentions(object, role.ID) {
			return sqlerr.New(sqlerr.DependentObjectsStillExist,
				"role \"%s\" cannot be dropped because some objects depend on it",
				role.Name).WithHint("REASSIGN OWNED and DROP OWNED take a role's objects and privileges away.")
		}
	}
	e.stored().Remove(role)
	return nil
}

// setMembers is GRANT or REVOKE of roles.
func (e Executor) setMembers(node *ast.GrantRole) error {
	groups, err := e.roleIDs(node.Roles, false)
	for _, group := range groups {
		for i := 0; i < len(node.Members) && err == nil; i++ {
			err = e.setMember(group, node.Members[i], node)
		}
	}
	return err
}

func (e Executor) setMember(group uint64, name ast.RoleName, node *ast.GrantRole) error {
	isGroup := func(m catalog.Membership) bool { return m.Role == group }
	isAdmin := slices.ContainsFunc(e.state().Groups(e.Names.Role(), false), func(id uint64) bool {
		own := e.state().RoleByID(id)
		return own != nil && slices.Contains(own.MemberOf, catalog.Membership{Role: group, IsAdmin: true})
	})
	mayAdmit := isAdmin || e.mayManageRoles() && !e.isMighty(group)
	if !e.Names.IsSuperuser() && (e.state().IsSuperuser(group) || !mayAdmit) {
		return denied("must have admin option on the role")
	}
	member, err := e.find(name)
	if err != nil {
		return err
	}
	switch at := slices.IndexFunc(member.MemberOf, isGroup); {
	case node.Revokes && at < 0:
		e.Notices.Warn(sqlerr.Warning, "role \"%s\" is not a member of the role", member.Name)
	case node.Revokes && !node.Option:
		member.MemberOf = slices.Delete(member.MemberOf, at, at+1)
	case at >= 0:
		member.MemberOf[at].IsAdmin = !node.Revokes && (node.Option || member.MemberOf[at].IsAdmin)
	case slices.Contains(e.state().Groups(group, false), member.ID):
		return sqlerr.New(sqlerr.InvalidGrantOperation, "role \"%s\" would be a member of itself", member.Name)
	default:
		member.MemberOf = append(member.MemberOf, catalog.Membership{Role: group, IsAdmin: node.Option})
	}
	e.stored().Put(member)
	return nil
}
