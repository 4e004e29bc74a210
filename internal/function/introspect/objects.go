package introspect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/text"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// TempNamespace is the OID of the session's own temporary schema. It sees no other.
const TempNamespace = 16383

// Objects returns the functions that go with the tables of pg_catalog and information_schema.
func Objects() function.Family {
	return function.Family{Title: "System catalog", Traits: function.AboutServer,
		Defs: slices.Concat(naming(), definitions(), comments(), typeFacts(), sizes(), privileges(), acls(),
			absences())}
}

func naming() []function.Def {
	visible := func(kind types.Kind) forms {
		return forms{describing(kind, func(o function.Object) (bool, error) { return o.Visible, nil },
			"oid -> bool")[0].Infallible()}
	}
	return []function.Def{
		finding(types.RegClass, "relation", "pg_class", "pg_class"),
		finding(types.RegType, "type", "int4", "integer"),
		finding(types.RegNamespace, "schema", "public", "public"),
		finding(types.RegProc, "function", "version", "version"),
		finding(types.RegProcedure, "function with its argument types", "abs(int4)", "abs(integer)"),
		finding(types.RegRole, "role", "nobody", "NULL"),
		{Name: "pg_table_is_visible", Doc: "Tests whether a relation's name alone finds it.",
			Example: "pg_table_is_visible('information_schema.tables'::regclass)", Gives: "f",
			Forms: visible(types.RegClass)},
		{Name: "pg_type_is_visible", Doc: "Tests the same of a type.", Example: "pg_type_is_visible(23)", Gives: "t",
			Forms: visible(types.RegType)},
		{Name: "pg_function_is_visible", Doc: "Tests the same of a function.",
			Example: "pg_function_is_visible('version'::regproc)", Gives: "t",
			Forms: visible(types.RegProc)},
		{Name: "pg_collation_is_visible",
			Aliases: []string{"pg_operator_is_visible", "pg_opclass_is_visible", "pg_opfamily_is_visible",
				"pg_conversion_is_visible", "pg_statistics_obj_is_visible", "pg_ts_config_is_visible",
				"pg_ts_dict_is_visible"},
			Doc: "Gives true: only `pg_catalog` holds such objects.", Example: "pg_collation_is_visible(100)",
			Gives: "t", Forms: always(true, "oid -> bool")},
		{Name: "pg_my_temp_schema", Doc: "Gives the OID of the session's temporary schema, or 0 while that is empty.",
			Example: "pg_my_temp_schema()", Gives: "0", Forms: asking(myTempSchema, "-> oid")},
		{Name: "pg_is_other_temp_schema", Doc: "Gives false: a session sees no temporary schema but its own.",
			Example: "pg_is_other_temp_schema(11)", Gives: "f", Forms: always(false, "oid -> bool")},
		{Name: "pg_get_userbyid", Doc: "Names a role.",
			Example: "pg_get_userbyid(10)", Gives: "stagecut",
			Forms: asking(userByID, "oid -> name")},
		{Name: "parse_ident", Doc: "Splits a qualified name into its parts.", Example: `parse_ident('Sales."Q1"')`,
			Gives: "{sales,Q1}",
			Forms: function.Each(function.Try1(parseIdent), "text -> text[]")},
		{Name: "pg_get_keywords", Doc: "Lists the words that need quotes to be a name.",
			Example: "min(word) FROM pg_get_keywords()", Gives: "all",
			Forms: forms{function.Listing("-> word text", 0, func() function.Lister { return listKeywords })}},
	}
}

// finding declares to_regclass or one of its kin.
func finding(kind types.Kind, noun, name, gives string) function.Def {
	find := func(c *call) (string, error) {
		oid, err := c.Find(kind, c.text(0))
		if err != nil {
			return "", function.ErrNull
		}
		return string(function.AppendReg(nil, c.Catalog, kind, oid)), nil
	}
	return function.Def{
		Name: "to_" + kind.String(), Doc: "Looks up a " + noun + ", or gives NULL.",
		Example: fmt.Sprintf("to_%s('%s')", kind, name), Gives: gives, Forms: asking(find, "text -> "+kind.String()),
	}
}

func myTempSchema(c *call) (int64, error) {
	if _, found := c.Object(types.RegNamespace, TempNamespace); found {
		return TempNamespace, nil
	}
	return 0, nil
}

func userByID(c *call) (string, error) {
	if role, found := c.Object(types.RegRole, uint32(c.integer(0))); found {
		return role.Bare, nil
	}
	return fmt.Sprintf("unknown (OID=%d)", c.integer(0)), nil
}

func parseIdent(name string) (string, error) {
	parts, valid := SplitName(name)
	if !valid {
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "string is not a valid identifier: \"%s\"", name)
	}
	return textArray(parts), nil
}

// SplitName splits a dotted name, and folds the parts that have no quotes to lower case.
func SplitName(name string) (parts []string, valid bool) {
	for more := true; more; name, more = strings.CutPrefix(strings.TrimSpace(name), ".") {
		var part strings.Builder
		name = strings.TrimSpace(name)
		if !strings.HasPrefix(name, `"`) {
			end := strings.IndexAny(name+".", ". \t\n\"")
			part.WriteString(strings.Map(lowerASCII, name[:end]))
			name = name[end:]
		} else {
			// A doubled quote ends one run and starts the next.
			for between := ""; strings.HasPrefix(name, `"`); between = `"` {
				run, rest, closed := strings.Cut(name[1:], `"`)
				if !closed {
					return nil, false
				}
				part.WriteString(between + run)
				name = rest
			}
		}
		parts = append(parts, part.String())
	}
	return parts, name == "" && !slices.Contains(parts, "")
}

func lowerASCII(r rune) rune {
	if r >= 'A' && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

func listKeywords(out, _ []*vector.Vector, _ int) error {
	for _, word := range text.Keywords() {
		out[0].AppendValue(types.Value{Bytes: word})
	}
	return nil
}

// absences are what clients call to describe things that only PostgreSQL has.
func absences() []function.Def {
	none := func() function.Lister { return func(_, _ []*vector.Vector, _ int) error { return nil } }
	return []function.Def{
		{Name: "pg_get_triggerdef", Aliases: []string{"pg_get_ruledef", "pg_get_partkeydef", "pg_get_statisticsobjdef",
			"pg_get_statisticsobjdef_columns", "pg_get_function_sqlbody",
			"pg_get_partition_constraintdef"},
			Doc: "Gives NULL: nothing of these kinds is defined in SQL.", Example: "pg_get_triggerdef(1)",
			Gives: "NULL", Forms: absent("oid -> text", "oid, bool -> text")},
		{Name: "pg_partition_ancestors", Doc: "Gives no rows: no table is a partition of another.",
			Example: "count(*) FROM pg_partition_ancestors('pg_class')", Gives: "0", Forms: forms{
				function.Listing("regclass -> relid regclass", 1, none),
			}},
		{Name: "pg_available_extensions", Doc: "Gives no rows: there are no extensions.",
			Example: "count(*) FROM pg_available_extensions()", Gives: "0",
			Forms: forms{function.Listing("-> name name, default_version text, comment text", 0, none)}},
		{Name: "pg_relation_is_publishable", Doc: "Gives false: there is no replication.",
			Example: "pg_relation_is_publishable('pg_class')", Gives: "f",
			Forms: always(false, "regclass -> bool")},
		{Name: "pg_tablespace_location", Doc: "Gives an empty string, as for PostgreSQL's default tablespace.",
			Example: "length(pg_tablespace_location(1663))", Gives: "0", Forms: always("", "oid -> text")},
	}
}
