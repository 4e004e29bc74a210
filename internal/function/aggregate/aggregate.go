// Package aggregate declares the aggregate functions and keeps their states, in slices that are
// indexed by group. It is an engine part, not supported API.
package aggregate

import (
	"slices"

	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/json"
)

type forms = []function.Form

// each declares forms that share an implementation.
func each(complete func(*function.Aggregate), signatures ...string) forms {
	declared := make(forms, len(signatures))
	for i, signature := range signatures {
		declared[i] = function.Aggregating(signature, complete)
	}
	return declared
}

// ordered has the types that PostgreSQL has min and max for.
var ordered = []string{
	"oid -> oid",
	"int2 -> int2", "int4 -> int4", "int8 -> int8", "float4 -> float4", "float8 -> float8", "numeric -> numeric",
	"text -> text", "bpchar -> bpchar", "date -> date", "time -> time", "timestamp -> timestamp",
	"timestamptz -> timestamptz", "interval -> interval", "T[] -> T[]", "anyenum -> anyenum",
	"timetz -> timetz", "inet -> inet",
}

// The rows of most examples.
const (
	overNumbers = " FROM (VALUES (1), (2), (6)) t (x)"
	overPairs   = " FROM (VALUES (1, 3), (2, 5), (3, 7)) t (x, y)"
)

// General returns the aggregates that are not statistical.
func General() function.Family {
	return function.Family{Title: "Aggregates", Defs: []function.Def{
		{Name: "count", Traits: function.Counts, CombinedBy: "sum",
			Doc: "Counts rows, or the values that are not NULL.", Example: "count(*)" + overNumbers, Gives: "3",
			Forms: each(count, "-> int8", "any -> int8")},
		{Name: "sum", Traits: function.Rounds, CombinedBy: "sum", Doc: "Adds the values.",
			Example: "sum(x)" + overNumbers, Gives: "9", Forms: slices.Concat(
				each(sumExact, "int2 -> int8", "int4 -> int8", "int8 -> numeric", "numeric -> numeric"),
				each(sumFloats(false), "float4 -> float4", "float8 -> float8"),
				each(sumSpans(false), "interval -> interval"),
			)},
		{Name: "avg", Traits: function.Averages,
			Doc: "Gives the mean.", Example: "avg(x)" + overNumbers, Gives: "3.0000000000000000",
			Forms: slices.Concat(
				each(avgExact, "int2 -> numeric", "int4 -> numeric", "int8 -> numeric", "numeric -> numeric"),
				each(sumFloats(true), "float4 -> float8", "float8 -> float8"),
				each(sumSpans(true), "interval -> interval"),
			)},
		{Name: "min", Traits: function.Picks | function.Least, CombinedBy: "min",
			Doc: "Gives the least value.", Example: "min(x)" + overNumbers, Gives: "1",
			Forms: each(least.extreme, ordered...)},
		{Name: "max", Traits: function.Picks | function.Greatest, CombinedBy: "max",
			Doc: "Gives the greatest value.", Example: "max(x)" + overNumbers, Gives: "6",
			Forms: each(greatest.extreme, ordered...)},
		{Name: "any_value", Doc: "Gives one of the values that are not NULL.",
			Example: "any_value(x) FROM (VALUES (NULL), (7)) t (x)", Gives: "7", Forms: each(anyValue, "T -> T")},
		{Name: "bool_and", CombinedBy: "bool_and", Aliases: []string{"every"},
			Doc: "Tests whether all values are true.", Example: "bool_and(x > 1)" + overNumbers, Gives: "f",
			Forms: each(least.extreme, "bool -> bool")},
		{Name: "bool_or", CombinedBy: "bool_or", Doc: "Tests whether any value is true.",
			Example: "bool_or(x > 1)" + overNumbers, Gives: "t",
			Forms: each(greatest.extreme, "bool -> bool")},
		{Name: "bit_and", Doc: "Keeps the bits that all values have.", Example: "bit_and(x)" + overNumbers, Gives: "0",
			Forms: bitwise(func(a, b int64) int64 { return a & b })},
		{Name: "bit_or", Doc: "Keeps the bits that any value has.", Example: "bit_or(x)" + overNumbers, Gives: "7",
			Forms: bitwise(func(a, b int64) int64 { return a | b })},
		{Name: "bit_xor", Doc: "Keeps the bits that an odd number of values have.",
			Example: "bit_xor(x)" + overNumbers, Gives: "5",
			Forms: bitwise(func(a, b int64) int64 { return a ^ b })},
		{Name: "string_agg", Traits: function.SeesOrder, Doc: "Joins the strings with a delimiter.",
			Example: "string_agg(x::text, '-' ORDER BY x)" + overNumbers, Gives: "1-2-6",
			Forms: each(collection{finish: (*collector).joinStrings}.complete, "text, text -> text",
				"bytea, bytea -> bytea")},
		{Name: "array_agg", Traits: function.SeesOrder, Doc: "Makes an array of the values, NULLs included.",
			Example: "array_agg(x ORDER BY x DESC)" + overNumbers, Gives: "{6,2,1}",
			Forms: each(arrayAgg, "T -> T[]")},
		{Name: "json_agg", Traits: function.SeesOrder, Doc: "Makes a JSON array of the values.",
			Example: "json_agg(x ORDER BY x)" + overNumbers, Gives: "[1, 2, 6]",
			Forms: each(jsonAgg(json.AggregateArrayStyle), "any -> json")},
		{Name: "jsonb_agg", Traits: function.SeesOrder, Doc: "Is json_agg for jsonb.",
			Example: "jsonb_agg(x ORDER BY x)" + overNumbers, Gives: "[1, 2, 6]",
			Forms: each(jsonAgg(json.AggregateArrayStyle), "any -> jsonb")},
		{Name: "json_object_agg", Traits: function.SeesOrder, Doc: "Makes a JSON object of keys and values.",
			Example: "json_object_agg('a', 1)", Gives: `{ "a" : 1 }`,
			Forms: each(jsonAgg(json.AggregateObjectStyle), "any, any -> json")},
		{Name: "jsonb_object_agg", Traits: function.SeesOrder, Doc: "Is json_object_agg for jsonb.",
			Example: "jsonb_object_agg('a', 1)", Gives: `{"a": 1}`,
			Forms: each(jsonAgg(json.AggregateObjectStyle), "any, any -> jsonb")},
	}}
}
