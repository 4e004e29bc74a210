// Package aggregate declares the aggregate functions and keeps their states, in slices that are
// indexed by group. It is an engine part, not supported API.
package aggregate

import (
	"slices"

	"github.com/stagecut/stagecut/internal/function"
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
	"int2 -> int2", "int4 -> int4", "int8 -> int8", "float4 -> float4", "float8 -> float8", "numeric -> numeric",
	"text -> text", "bpchar -> bpchar", "date -> date", "time -> time", "timestamp -> timestamp",
	"timestamptz -> timestamptz", "interval -> interval", "T[] -> T[]",
}

// The rows of most examples.
const (
	overNumbers = " FROM (VALUES (1), (2), (6)) t (x)"
	overPairs   = " FROM (VALUES (1, 3), (2, 5), (3, 7)) t (x, y)"
)

// General returns the aggregates that are not statistical.
func General() function.Family {
	return function.Family{Title: "Aggregates", Defs: []function.Def{
		{Name: "count", Doc: "Counts rows, or the values that are not NULL.", Example: "count(*)" + overNumbers, Gives: "3",
			Forms: each(count, "-> int8", "any -> int8")},
		{Name: "sum", Doc: "Adds the values.", Example: "sum(x)" + overNumbers, Gives: "9", Forms: slices.Concat(
			each(sumExact, "int2 -> int8", "int4 -> int8", "int8 -> numeric", "numeric -> numeric"),
			each(sumFloats(false), "float4 -> float4", "float8 -> float8"),
		)},
		{Name: "avg", Doc: "Gives the mean.", Example: "avg(x)" + overNumbers, Gives: "3.0000000000000000", Forms: slices.Concat(
			each(avgExact, "int2 -> numeric", "int4 -> numeric", "int8 -> numeric", "numeric -> numeric"),
			each(sumFloats(true), "float4 -> float8", "float8 -> float8"),
		)},
		{Name: "min", Doc: "Gives the least value.", Example: "min(x)" + overNumbers, Gives: "1", Forms: each(least.extreme, ordered...)},
		{Name: "max", Doc: "Gives the greatest value.", Example: "max(x)" + overNumbers, Gives: "6", Forms: each(greatest.extreme, ordered...)},
		{Name: "any_value", Doc: "Gives one of the values that are not NULL.",
			Example: "any_value(x) FROM (VALUES (NULL), (7)) t (x)", Gives: "7", Forms: each(anyValue, "T -> T")},
	}}
}
