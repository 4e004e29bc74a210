package introspect

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Every user has the same rights, so these functions pass over a first argument that names one.

// rights are the privileges of one kind of object.
type rights struct {
	// granted hold for every object, and writing only for a writable one.
	granted, writing []string
}

var (
	tableRights = rights{
		[]string{"select"}, []string{"insert", "update", "delete", "truncate", "references", "trigger"},
	}
	schemaRights = rights{[]string{"usage"}, []string{"create"}}
	otherRights  = rights{
		granted: []string{"connect", "create", "temp", "temporary", "execute", "usage", "member", "select", "update"},
	}
)

func privileges() []function.Def {
	return []function.Def{
		{Name: "has_table_privilege", Aliases: []string{"has_any_column_privilege"},
			Doc:     "Tests whether a relation can be read, or changed. Only created tables can be changed.",
			Example: "has_table_privilege('pg_class', 'INSERT')", Gives: "f",
			Forms: asking(tablePrivilege, withAnyUser("text", "oid")...)},
		{Name: "has_column_privilege", Doc: "Tests the same of a column.",
			Example: "has_column_privilege('pg_class', 'oid', 'SELECT')", Gives: "t",
			Forms: asking(columnPrivilege, withAnyUser("text, text", "text, int4", "oid, text", "oid, int4")...)},
		{Name: "has_schema_privilege", Doc: "Tests whether a schema can be used, or created in.",
			Example: "has_schema_privilege('public', 'CREATE')", Gives: "t",
			Forms: asking(schemaPrivilege, withAnyUser("text", "oid")...)},
		{Name: "has_database_privilege",
			Aliases: []string{"has_function_privilege", "has_type_privilege", "has_language_privilege",
				"has_sequence_privilege", "has_tablespace_privilege", "has_server_privilege", "pg_has_role"},
			Doc:     "Gives true: every user has every such privilege.",
			Example: "has_database_privilege('stagecut', 'CONNECT')", Gives: "t",
			Forms: asking(func(c *call) (bool, error) { return otherRights.allow(c, function.Object{}) },
				withAnyUser("text", "oid")...)},
	}
}

func withAnyUser(objects ...string) (signatures []string) {
	for _, user := range []string{"", "name, ", "oid, "} {
		for _, object := range objects {
			signatures = append(signatures, user+object+", text -> bool")
		}
	}
	return signatures
}

// allow reports whether any of the privileges in a call's last argument holds.
func (r rights) allow(c *call, object function.Object) (allowed bool, err error) {
	for written := range strings.SplitSeq(c.text(len(c.args)-1), ",") {
		switch privilege := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(written)), " with grant option"); {
		case slices.Contains(r.granted, privilege):
			allowed = true
		case slices.Contains(r.writing, privilege):
			allowed = allowed || object.Writable
		default:
			return false, sqlerr.New(sqlerr.InvalidParameterValue, "unrecognized privilege type: \"%s\"",
				strings.TrimSpace(written))
		}
	}
	return allowed, nil
}

func tablePrivilege(c *call) (bool, error) {
	table, err := c.object(types.RegClass, len(c.args)-2)
	if err != nil {
		return false, err
	}
	return tableRights.allow(c, table)
}

func columnPrivilege(c *call) (bool, error) {
	column := len(c.args) - 2
	table, err := c.object(types.RegClass, column-1)
	switch byName := c.args[column].Type.IsString(); {
	case err != nil:
		return false, err
	case byName && !slices.Contains(table.Columns(), c.text(column)):
		return false, sqlerr.New(sqlerr.UndefinedColumn, "column \"%s\" of relation \"%s\" does not exist",
			c.text(column), table.Name)
	case !byName && (c.integer(column) < 1 || c.integer(column) > int64(len(table.Columns()))):
		return false, function.ErrNull
	}
	return tableRights.allow(c, table)
}

func schemaPrivilege(c *call) (bool, error) {
	arg := len(c.args) - 2
	if c.args[arg].Type.IsString() {
		// This name, unlike a table's, is taken as it stands.
		oid, err := c.Find(types.RegNamespace, `"`+strings.ReplaceAll(c.text(arg), `"`, `""`)+`"`)
		if err != nil {
			return false, err
		}
		schema, _ := c.Object(types.RegNamespace, oid)
		return schemaRights.allow(c, schema)
	}
	schema, err := c.object(types.RegNamespace, arg)
	if err != nil {
		return false, err
	}
	return schemaRights.allow(c, schema)
}
