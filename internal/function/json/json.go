// Package json declares the functions of json and jsonb, which work on the values' text. It is an
// engine part, not supported API.
package json

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/function"
)

type forms = []function.Form

// Family returns the functions of json and jsonb.
func Family() function.Family {
	return function.Family{Title: "JSON", Defs: slices.Concat(
		withNames(operators()), functions("json", rowStyle), functions("jsonb", jsonbStyle),
		recordFunctions("json"), recordFunctions("jsonb"), pathFunctions(), []function.Def{
			{Name: "jsonb_set", Doc: "Replaces the value at a path, or adds it unless the last argument is false.",
				Example: `jsonb_set('{"a": [1]}', '{a,0}', '2')`, Gives: `{"a": [2]}`,
				Forms: function.Each(editing(editor.set), "jsonb, text[], jsonb -> jsonb",
					"jsonb, text[], jsonb, bool -> jsonb")},
			{Name: "jsonb_set_lax", Doc: "Is jsonb_set for which a NULL value does as a fifth argument says: " +
				"`use_json_null`, `delete_key`, `return_target` or `raise_exception`.",
				Example: `jsonb_set_lax('{"a": 1}', '{a}', NULL, true, 'delete_key')`, Gives: "{}",
				Forms: function.SeeingNulls(function.Each(editing(editor.setLax), "jsonb, text[], jsonb -> jsonb",
					"jsonb, text[], jsonb, bool -> jsonb", "jsonb, text[], jsonb, bool, text -> jsonb")...)},
			{Name: "jsonb_insert", Doc: "Adds a new key, or an element before the one at a path, or after it if asked.",
				Example: `jsonb_insert('[1, 3]', '{1}', '2')`, Gives: "[1, 2, 3]",
				Forms: function.Each(editing(editor.insert), "jsonb, text[], jsonb -> jsonb",
					"jsonb, text[], jsonb, bool -> jsonb")},
			{Name: "jsonb_pretty", Doc: "Writes a value on indented lines.",
				Example: `length(jsonb_pretty('[1]'))`, Gives: "9",
				Forms: function.Each(editing(editor.pretty), "jsonb -> text")},
			{Name: "array_to_json", Doc: "Converts an array, with a line for each element if asked.",
				Example: "array_to_json(ARRAY[1, 2])", Gives: "[1,2]",
				Forms: append(building(bareStyle, "T[] -> json"), onLines("T[]"))},
			{Name: "row_to_json", Doc: "Converts a row.", Example: "row_to_json(t) FROM (VALUES (1, 'x')) t (a, b)",
				Gives: `{"a":1,"b":"x"}`, Forms: append(building(bareStyle, "record -> json"), onLines("record"))},
		})}
}

func operators() []function.Def {
	const document = `'{"a": [1, "x"]}'::jsonb `
	children, paths := function.Metered(child), function.Metered(extract)
	return []function.Def{
		{Name: "->", Traits: function.TakesMember,
			Doc:     "Takes an object's field, or an array's element counted from 0.",
			Example: document + "-> 'a'", Gives: `[1, "x"]`,
			Forms: function.Each(children, "json, text -> json", "json, int4 -> json", "jsonb, text -> jsonb",
				"jsonb, int4 -> jsonb")},
		{Name: "->>", Traits: function.TakesMember,
			Doc: "Takes a field or an element as text.", Example: document + "-> 'a' ->> 1", Gives: "x",
			Forms: function.Each(children, "json, text -> text", "json, int4 -> text", "jsonb, text -> text",
				"jsonb, int4 -> text")},
		{Name: "#>", Doc: "Takes the value at a path.", Example: document + "#> '{a,1}'", Gives: `"x"`,
			Forms: function.Each(paths, "json, text[] -> json", "jsonb, text[] -> jsonb")},
		{Name: "#>>", Doc: "Takes the value at a path as text.", Example: document + "#>> '{a,1}'", Gives: "x",
			Forms: function.Each(paths, "json, text[] -> text", "jsonb, text[] -> text")},
		{Name: "@>", Doc: "Tests whether the first value contains the second.",
			Example: document + `@> '{"a": [1]}'`, Gives: "t",
			Forms: function.Each(containing(0, 1), "jsonb, jsonb -> bool")},
		{Name: "<@", Doc: "Tests whether the second value contains the first.",
			Example: document + `<@ '{}'`, Gives: "f",
			Forms: function.Each(containing(1, 0), "jsonb, jsonb -> bool")},
		{Name: "?", Doc: "Tests for a key, or for a string in an array.", Example: document + "? 'a'", Gives: "t",
			Forms: function.Each(function.Map2(has), "jsonb, text -> bool")},
		{Name: "?|", Doc: "Tests for any of some keys.", Example: document + "?| '{a,b}'", Gives: "t",
			Forms: function.Each(hasEach(false), "jsonb, text[] -> bool")},
		{Name: "?&", Doc: "Tests for all of some keys.", Example: document + "?& '{a,b}'", Gives: "f",
			Forms: function.Each(hasEach(true), "jsonb, text[] -> bool")},
		{Name: "||", Traits: function.FailsRarely, Doc: "Merges objects, or joins arrays.",
			Example: document + `|| '{"a": 2}'`, Gives: `{"a": 2}`,
			Forms: function.Each(function.Build2(concatenate), "jsonb, jsonb -> jsonb")},
		{Name: "-", Traits: function.FailsRarely, Doc: "Deletes by key or by index.", Example: document + "- 'a'",
			Gives: "{}", Forms: forms{
				function.Of("jsonb, text -> jsonb", function.Build2(deleteName)),
				function.Of("jsonb, text[] -> jsonb", editing(editor.deleteNames)),
				function.Of("jsonb, int4 -> jsonb", function.Build2(deleteIndex)),
			}},
		{Name: "#-", Doc: "Deletes the value at a path.", Example: document + "#- '{a,0}'", Gives: `{"a": ["x"]}`,
			Forms: function.Each(editing(editor.deletePath), "jsonb, text[] -> jsonb")},
	}
}

// operatorFunctions names the functions behind the operators of jsonb, for clients to which ? is a parameter.
var operatorFunctions = map[string]string{
	"@>": "jsonb_contains", "<@": "jsonb_contained", "?": "jsonb_exists", "?|": "jsonb_exists_any",
	"?&": "jsonb_exists_all", "||": "jsonb_concat", "-": "jsonb_delete", "#-": "jsonb_delete_path",
}

func withNames(operators []function.Def) []function.Def {
	defs := slices.Clone(operators)
	for _, def := range operators {
		if name := operatorFunctions[def.Name]; name != "" {
			left, right, _ := strings.Cut(def.Example, " "+def.Name+" ")
			def.Name, def.Doc, def.Example = name, "Is the operator `"+def.Name+"`.", name+"("+left+", "+right+")"
			defs = append(defs, def)
		}
	}
	return defs
}

// functions declares what json and jsonb both have, for the type t, which is written in style.
func functions(t string, style Style) []function.Def {
	def := func(name, doc, args, gives string, declared forms) function.Def {
		return function.Def{Name: name, Doc: doc, Example: name + "(" + args + ")", Gives: gives, Forms: declared}
	}
	generator := func(suffix, doc, args, gives, results string, overObject bool) function.Def {
		return def(t+suffix, doc, args, gives, listing(t+suffix, t+" -> "+results, overObject))
	}
	pairs := func(suffix, doc, gives, valueType string) function.Def {
		d := generator(suffix, doc, `'{"a": "x"}'`, gives, "key text, value "+valueType, true)
		d.Example = "key || '=' || value::text FROM " + d.Example
		return d
	}
	builtObject := objectStyle
	if t == "jsonb" {
		builtObject = jsonbStyle
	}
	paths := function.Metered(extract)
	strip := descending(func(e editor, dst []byte, v value) []byte { return e.stripNulls(dst, v, style) })
	return []function.Def{
		def("to_"+t, "Converts any value.", "'a'::text", `"a"`, building(bareStyle, "any -> "+t)),
		def(t+"_build_array", "Makes an array of its arguments.", "1, 'a', NULL", `[1, "a", null]`,
			building(arrayStyle, "-> "+t, "any... -> "+t)),
		def(t+"_build_object", "Makes an object of keys and values by turns.", "'a', 1", `{"a"`+builtObject.Colon+"1}",
			building(builtObject, "-> "+t, "any... -> "+t)),
		def(t+"_object", "Makes an object of an array of keys and values, or of an array of each.", "'{a}', '{1}'",
			`{"a"`+builtObject.Colon+`"1"}`, objectForms(t, builtObject)),
		def(t+"_typeof", "Names a value's kind.", "'[1]'", "array",
			function.Each(function.Map1(func(s string) string { return valueOf(s).kind() }), t+" -> text")),
		def(t+"_array_length", "Counts an array's elements.", "'[1, [2, 3]]'", "2",
			function.Each(function.Try1(arrayLength), t+" -> int4")),
		def(t+"_extract_path", "Takes the value at a path.", `'{"a": ["x"]}', 'a', '0'`, `"x"`,
			function.Each(paths, t+", text... -> "+t)),
		def(t+"_extract_path_text", "Takes the value at a path as text.", `'{"a": ["x"]}', 'a', '0'`, "x",
			function.Each(paths, t+", text... -> text")),
		def(t+"_strip_nulls", "Removes the fields that are null, at any depth.", `'[{"a": null}]'`, "[{}]",
			function.Each(strip, t+" -> "+t)),
		generator("_array_elements", "Gives a row for each element.", `'[1, "x"]'`, `1, "x"`, "value "+t, false),
		generator("_array_elements_text", "Gives a row of text for each element.", `'[1, "x"]'`, "1, x",
			"value text", false),
		generator("_object_keys", "Gives a row for each key.", `'{"a": 1, "b": 2}'`, "a, b", "text", true),
		pairs("_each", "Gives a row for each field.", `a="x"`, t),
		pairs("_each_text", "Gives a row of text for each field.", "a=x", "text"),
	}
}
