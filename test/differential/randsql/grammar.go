// Package randsql makes seeded random tables, and queries over them that SQL gives exactly
// one answer. It is for tests, and is not supported API.
//
// Expressions come from grammar.txt and values.txt. Clauses, which must know what is in scope, come from code.
package randsql

import (
	_ "embed"
	"math/rand/v2"
	"strings"
)

//go:embed grammar.txt
var grammarText string

//go:embed values.txt
var valuesText string

var grammar = parseGrammar(grammarText + valuesText)

func parseGrammar(text string) map[string][]string {
	rules := map[string][]string{}
	var name string
	for line := range strings.Lines(text) {
		if line[0] == '#' {
			continue
		}
		if line[0] != '\t' && line[0] != '\n' {
			name, line, _ = strings.Cut(line, ":")
		}
		if strings.TrimSpace(line) == "" {
			continue
		}
		for alternative := range strings.SplitSeq(line, ";") {
			rules[name] = append(rules[name], strings.TrimSpace(alternative))
		}
	}
	return rules
}

// A family is the types that mix freely in expressions.
type family string

const (
	integer family = "int"
	boolean family = "bool"
	array   family = "array"
)

// typeNames gives the type of each family's constants.
var typeNames = map[family]string{
	integer: "int", "numeric": "numeric", "float": "float8", "text": "text", "char": "char(3)", boolean: "bool",
	"date": "date", "timestamp": "timestamp", "zoned": "timestamptz", "time": "time",
	"interval": "interval", array: "int[]",
}

// families repeats each family by how often it is wanted.
var families = []family{
	integer, integer, integer, integer, integer, integer, integer, integer, "numeric", "numeric",
	"numeric", "float", "float",
	"text", "text", "text", "text", boolean, boolean, "char", "date", "timestamp", "zoned", "time", "interval", array,
}

// rules returns the family's alternatives of one sort.
func (f family) rules(sort string) []string { return grammar[string(f)+"_"+sort] }

func (f family) null() string { return "NULL::" + typeNames[f] }

// dice makes the random choices.
type dice struct{ *rand.Rand }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

func pick[T any](d dice, choices []T) T { return choices[d.IntN(len(choices))] }

// value returns a constant without a cast.
func (d dice) value(f family, extreme bool) string {
	if extreme && d.chance(35) {
		return pick(d, f.rules("edge"))
	}
	return pick(d, f.rules("value"))
}
