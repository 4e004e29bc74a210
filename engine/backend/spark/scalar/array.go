package scalar

import (
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
)

var arrayForms = func() map[string]form {
	forms := map[string]form{
		"array_of": func(c call) string {
			if c.Result == c.Args[0] {
				return c.Refuse("an array of several dimensions")
			}
			return c.As(apply("array", c.args...), c.Result)
		},
		"struct_pack": pack, "ROW": pack, "map_entries": is("$1"), "cardinality(json)": is("size($1)"),
		"map_keys": is("transform($1, e -> e.f0)"), "map_values": is("transform($1, e -> e.f1)"),
		"map_get": func(c call) string {
			c.CheckKey(c.Args[1])
			return c.fill("try_element_at(filter($1, q -> " + Key("q.f0", c.Args[1]) + " = " +
				Key("$2", c.Args[1]) + "), -1).f1")
		},
		"array_get(array, int)":    is("IF($2 < 1, NULL, try_element_at($1, $2))"),
		"cardinality(array)":       is("size($1)"),
		"array_length(array, int)": is("IF($2 = 1 AND size($1) > 0, size($1), NULL)"),
		"array_upper(array, int)":  is("IF($2 = 1 AND size($1) > 0, size($1), NULL)"),
		"array_cat":                joinArrays, "array_append": joinArrays, "array_prepend": joinArrays,
		"@>(array, array)": sharing("forall"), "<@(array, array)": swapped(sharing("forall")),
		"&&(array, array)": sharing("exists"),
		"array_remove": func(c call) string {
			if c.Args[1] != c.Args[0].Element() || c.Args[1].Kind == types.JSONB {
				return ""
			}
			return Let(c.args[1], func(x string) string {
				return apply("filter", c.args[0], "q -> NOT "+Key("q", c.Args[1])+" <=> "+Key(x, c.Args[1]))
			})
		},

		"array_to_string(array, text)": func(c call) string {
			if c.Args[0].Element().Kind == types.Char {
				return ""
			}
			return c.fill("array_join(transform($1, e -> " + c.printed("e", c.Args[0].Element()) + "), $2)")
		},
		"string_to_array(text, text)": is("CASE WHEN $1 = '' THEN array() WHEN $2 IS NULL THEN split($1, '') WHEN $2 " +
			"= '' AND $1 IS NOT NULL THEN array($1)" +
			" ELSE split($1, regexp_replace($2, " + Text(`[\x00-\x7f&&[^0-9A-Za-z]]`) + ", " + Text(`\\$0`) + ")) END"),
	}
	for _, op := range []string{"=", "<>", "<", "<=", ">", ">="} {
		forms[op+" ANY"], forms[op+" ALL"] = quantified, quantified
	}
	return forms
}()

func pack(c call) string { return c.As(apply("struct", c.args...), c.Result) }

// quantified can use exists and forall, which have three-valued logic.
func quantified(c call) string {
	op, quantifier, _ := strings.Cut(c.Name, " ")
	function := map[string]string{"ANY": "exists", "ALL": "forall"}[quantifier]
	if c.Args[0] != c.Args[1].Element() || c.Args[0].Kind == types.JSONB {
		return ""
	}
	return Let(c.args[0], func(x string) string {
		return apply(function, c.args[1], "q -> "+Key(x, c.Args[0])+" "+op+" "+Key("q", c.Args[0]))
	})
}

// sharing asks whether all or any of the second array's elements are in the first. A NULL is in none.
func sharing(quantifier string) form {
	return func(c call) string {
		element := c.Args[0].Element()
		if c.Args[0] != c.Args[1] || element.Kind == types.JSONB {
			return ""
		}
		found := "coalesce(exists($1, p -> " + Key("p", element) + " = " + Key("q", element) + "), false)"
		return c.fill("IF($1 IS NULL, NULL, " + quantifier + "($2, q -> " + found + "))")
	}
}

// joinArrays joins arrays and elements, passing over a NULL array.
func joinArrays(c call) string {
	if c.Result.Kind != types.Array {
		return ""
	}
	parts := make([]string, len(c.args))
	for i, arg := range c.args {
		if parts[i] = arg; c.Args[i].Kind != types.Array {
			parts[i] = apply("array", arg)
		}
	}
	return Fill("coalesce(concat($1, $2), $1, $2)", parts...)
}
