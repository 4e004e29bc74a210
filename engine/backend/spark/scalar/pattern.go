package scalar

import (
	"fmt"
	"regexp/syntax"
	"strings"

	"github.com/stagecut/stagecut/internal/function/text/regex"
)

var patternForms = map[string]form{
	"~~(text, text)": like, "!~~(text, text)": like, "~~*(text, text)": like, "!~~*(text, text)": like,
	"~(text, text)": match, "!~(text, text)": match, "~*(text, text)": match, "!~*(text, text)": match,
	"regexp_like(text, text)": match,
}

func (c call) negated(test string) string {
	if strings.HasPrefix(c.Name, "!") {
		return "(NOT " + test + ")"
	}
	return test
}

func like(c call) string {
	subject, pattern := c.padded(0), c.args[1]
	constant, known := c.constant(1)
	if strings.HasSuffix(c.Name, "*") {
		subject = lowerCase().convert("lower", subject)
		if pattern = Text(strings.ToLower(constant.Bytes)); !known {
			pattern = lowerCase().convert("lower", c.args[1])
		}
	}
	if !known || strings.Contains(constant.Bytes, `\`) {
		// Spark lets a backslash stand only before a wildcard or another backslash.
		pattern = apply("regexp_replace", pattern, Text(`(?s)(\\[_%\\])|\\(.)`), Text("$1$2"))
	}
	return c.negated("(" + subject + " LIKE " + pattern + ")")
}

// match parses a constant pattern as the local engine does, and writes it anew in Java's dialect.
func match(c call) string {
	pattern, known := c.constant(1)
	tree, err := regex.Parse(pattern.Bytes, regex.Options{AnyCase: strings.HasSuffix(c.Name, "*")})
	if !known || err != nil {
		return ""
	}
	return c.negated("(" + c.padded(0) + " RLIKE " + Text(javaPattern(tree)) + ")")
}

var javaAtoms = map[syntax.Op]string{
	syntax.OpNoMatch: "(?!)", syntax.OpAnyChar: `[\s\S]`, syntax.OpAnyCharNotNL: `[^\n]`,
	syntax.OpBeginText: `\A`, syntax.OpEndText: `\z`, syntax.OpBeginLine: `(?<![^\n])`, syntax.OpEndLine: `(?![^\n])`,
}

// aboutWords completes an assertion in which W stands for a character of a word.
func aboutWords(assertion string) string {
	return strings.ReplaceAll(assertion, "W", javaClass(regex.WordRanges()))
}

func javaChar(r rune) string {
	switch r {
	case regex.WordFollows:
		return aboutWords("(?=W)")
	case regex.WordPrecedes:
		return aboutWords("(?<=W)")
	}
	return javaClass([]rune{r, r})
}

// javaPattern matches the same strings as a tree, without relying on any flag or named class.
func javaPattern(tree *syntax.Regexp) string {
	parts := make([]string, len(tree.Sub))
	for i, sub := range tree.Sub {
		parts[i] = "(?:" + javaPattern(sub) + ")"
	}
	switch tree.Op {
	case syntax.OpLiteral:
		for _, r := range tree.Rune {
			parts = append(parts, javaChar(r))
		}
	case syntax.OpWordBoundary:
		return aboutWords("(?:(?<=W)(?!W)|(?<!W)(?=W))")
	case syntax.OpNoWordBoundary:
		return aboutWords("(?:(?<=W)(?=W)|(?<!W)(?!W))")
	case syntax.OpCharClass:
		return javaClass(tree.Rune)
	case syntax.OpAlternate:
		return strings.Join(parts, "|")
	case syntax.OpStar:
		return parts[0] + "*"
	case syntax.OpPlus:
		return parts[0] + "+"
	case syntax.OpQuest:
		return parts[0] + "?"
	case syntax.OpRepeat:
		return parts[0] + strings.Replace(fmt.Sprintf("{%d,%d}", tree.Min, tree.Max), "-1", "", 1)
	}
	return javaAtoms[tree.Op] + strings.Join(parts, "")
}

func javaClass(ranges []rune) string {
	if len(ranges) == 0 {
		return javaAtoms[syntax.OpNoMatch]
	}
	var class strings.Builder
	for i := 0; i < len(ranges); i += 2 {
		fmt.Fprintf(&class, `\x{%x}-\x{%x}`, ranges[i], ranges[i+1])
	}
	return "[" + class.String() + "]"
}
