package introspect

import (
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// The privileges that can be asked about, as their letters in an ACL.
const (
	tableLetters  = "arwdDxt"
	columnLetters = "arwx"
)

func privileges() []function.Def {
	object := withRole("text", "oid")
	return []function.Def{
		{Name: "has_table_privilege",
			Doc: "Tests whether a role, or the current one, has any of some privileges on a relation. " +
				"Only created ones can be changed.",
			Example: "has_table_privilege('pg_class', 'INSERT')", Gives: "f",
			Forms: asking(holding(function.RelationClass, types.RegClass, tableLetters), object...)},
		{Name: "has_column_privilege", Doc: "Tests the same of a column, which has its table's privileges.",
			Example: "has_column_privilege('pg_class', 'oid', 'SELECT')", Gives: "t",
			Forms: asking(columnPrivilege, withRole("text, text", "text, int4", "oid, text", "oid, int4")...)},
		{Name: "has_any_column_privilege", Doc: "Tests the same of any column.",
			Example: "has_any_column_privilege('pg_class', 'SELECT')", Gives: "t",
			Forms: asking(holding(function.RelationClass, types.RegClass, columnLetters), object...)},
		{Name: "has_sequence_privilege", Doc: "Tests the same of a sequence.",
			Example: "has_sequence_privilege(0, 'USAGE')", Gives: "NULL", Forms: asking(sequencePrivilege, object...)},
		{Name: "has_schema_privilege", Doc: "Tests the same of a schema.",
			Example: "has_schema_privilege('public', 'CREATE')", Gives: "t",
			Forms: asking(holding(function.SchemaClass, types.RegNamespace, "UC"), object...)},
		{Name: "has_type_privilege", Doc: "Tests the same of a type.",
			Example: "has_type_privilege('int4', 'USAGE')", Gives: "t",
			Forms: asking(holding(function.TypeClass, types.RegType, "U"), object...)},
		{Name: "has_database_privilege", Doc: "Tests the same of the database, whatever it is called.",
			Example: "has_database_privilege('stagecut', 'CONNECT')", Gives: "t",
			Forms: asking(func(c *call) (bool, error) {
				return c.holds(len(c.args)-2, function.DatabaseClass, 0, "CTc")
			}, object...)},
		{Name: "has_function_privilege",
			Aliases: []string{"has_language_privilege", "has_tablespace_privilege", "has_server_privilege"},
			Doc:     "Gives true: no privilege restricts such objects.",
			Example: "has_function_privilege('version()', 'EXECUTE')", Gives: "t",
			Forms: asking(func(c *call) (bool, error) { return c.wantsAny("XUC", "XUC", "XUC") }, object...)},
		{Name: "pg_has_role",
			Doc:     "Tests whether a role is a `MEMBER` of another, or has the `USAGE` of its privileges.",
			Example: "pg_has_role('pg_read_all_data', 'USAGE')", Gives: "t",
			Forms: asking(hasRole, withRole("name", "oid")...)},
	}
}

func withRole(objects ...string) (signatures []string) {
	for _, role := range []string{"", "name, ", "oid, "} {
		for _, object := range objects {
			signatures = append(signatures, role+object+", text -> bool")
		}
	}
	return signatures
}

// subject returns the role that a call asks about, given where its object stands.
func (c *call) subject(object int) (uint32, error) {
	switch {
	case object == 0:
		return c.CurrentRole(), nil
	case c.args[0].Type.IsString() && c.text(0) == "public":
		return 0, nil
	}
	return c.oidOf(types.RegRole, 0)
}

func unrecognizedPrivilege(written string) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "unrecognized privilege type: \"%s\"", strings.TrimSpace(written))
}

// wantsAny reports whether any privilege in the last argument is held. Each must be among those known.
func (c *call) wantsAny(known, held, grantable string) (holds bool, err error) {
	for written := range strings.SplitSeq(c.text(len(c.args)-1), ",") {
		name, toGrant := strings.CutSuffix(strings.ToUpper(strings.TrimSpace(written)), " WITH GRANT OPTION")
		at := strings.IndexFunc(known, func(letter rune) bool {
			return privilegeNames[letter] == name || letter == 'T' && name == "TEMP"
		})
		if at < 0 {
			return false, unrecognizedPrivilege(written)
		}
		letter := known[at : at+1]
		holds = holds || toGrant && strings.Contains(grantable, letter) || !toGrant && strings.Contains(held, letter)
	}
	return holds, nil
}

// holds answers a call whose object stands in some argument.
func (c *call) holds(arg int, class function.Class, oid uint32, known string) (bool, error) {
	role, err := c.subject(arg)
	if err != nil {
		return false, err
	}
	held, grantable, found := c.Privileges(role, class, oid)
	holds, err := c.wantsAny(known, held, grantable)
	if err == nil && !found {
		err = function.ErrNull
	}
	return holds, err
}

func holding(class function.Class, kind types.Kind, known string) func(*call) (bool, error) {
	return func(c *call) (bool, error) {
		oid, err := c.oidOf(kind, len(c.args)-2)
		if err != nil {
			return false, err
		}
		return c.holds(len(c.args)-2, class, oid, known)
	}
}

func sequencePrivilege(c *call) (bool, error) {
	if _, err := c.sequence(len(c.args) - 2); err != nil {
		return false, err
	}
	return holding(function.RelationClass, types.RegClass, "rwU")(c)
}

func columnPrivilege(c *call) (bool, error) {
	column := len(c.args) - 2
	table, err := c.object(types.RegClass, column-1)
	switch byName := c.args[column].Type.IsString(); {
	case err != nil:
	case byName:
		_, err = c.columnOf(table, column)
	case c.integer(column) < 1 || c.integer(column) > int64(len(table.Columns())):
		err = function.ErrNull
	}
	if err != nil {
		return false, err
	}
	oid, _ := c.oidOf(types.RegClass, column-1)
	return c.holds(column-1, function.RelationClass, oid, columnLetters)
}

func hasRole(c *call) (has bool, err error) {
	role, err := c.subject(len(c.args) - 2)
	if err != nil {
		return false, err
	}
	group, err := c.oidOf(types.RegRole, len(c.args)-2)
	if err != nil {
		return false, err
	}
	isMember, inherits, isAdmin := c.Membership(role, group)
	for written := range strings.SplitSeq(c.text(len(c.args)-1), ",") {
		switch strings.ToUpper(strings.TrimSpace(written)) {
		case "MEMBER":
			has = has || isMember
		case "USAGE":
			has = has || inherits
		case "MEMBER WITH ADMIN OPTION", "MEMBER WITH GRANT OPTION", "USAGE WITH ADMIN OPTION",
			"USAGE WITH GRANT OPTION":
			has = has || isAdmin
		default:
			return false, unrecognizedPrivilege(written)
		}
	}
	return has, nil
}
