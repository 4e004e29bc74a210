package builtin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/function"
)

// Example is a query of one column from a function's declaration.
type Example struct {
	SQL string
	// Rows is the text of the rows in UTC, joined by ", ", with NULL as "NULL". It is empty if they vary.
	Rows string
}

// Examples returns every declared example.
func Examples() []Example {
	var examples []Example
	for _, family := range families() {
		for _, def := range family.Defs {
			if def.Example != "" {
				examples = append(examples, Example{"SELECT " + def.Example, def.Gives})
			}
		}
	}
	return examples
}

const preface = "# Functions and operators\n\n" +
	"<!-- Generated from the declarations by: go test ./test/functions -update -->\n\n" +
	"Types go by PostgreSQL's short names, such as `int4` for integer and `bpchar` for char(n); `int` and\n" +
	"`float` stand for several widths. `T` is any one type to which all such arguments convert, and `...`\n" +
	"repeats a parameter. An example is what follows `SELECT`; commas part the rows of its result.\n\n"

// Manual returns the text of docs/functions.md.
func Manual() string {
	var contents, chapters strings.Builder
	for _, family := range families() {
		fmt.Fprintf(&contents, "- [%s](#%s)\n", family.Title,
			strings.ReplaceAll(strings.ToLower(family.Title), " ", "-"))
		fmt.Fprintf(&chapters,
			"\n## %s\n\n| Name | Types | Meaning | Example | Result |\n|---|---|---|---|---|\n", family.Title)
		for _, def := range family.Defs {
			if def.Doc != "" {
				chapters.WriteString(manualRow(def))
			}
		}
	}
	return preface + contents.String() + chapters.String()
}

func manualRow(def function.Def) string {
	cells := []string{code(append([]string{def.Name}, def.Aliases...)...), code(signatures(def)...), def.Doc,
		code(def.Example), code(def.Gives)}
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

var typeFamilies = strings.NewReplacer("int2", "int", "int4", "int", "int8", "int", "float4", "float",
	"float8", "float")

// signatures lists a function's forms, those that differ only in the width of numbers as one.
func signatures(def function.Def) []string {
	var listed, general []string
	for _, form := range def.Forms {
		g := typeFamilies.Replace(form.Signature)
		if i := slices.Index(general, g); i >= 0 {
			listed[i] = g
		} else {
			listed, general = append(listed, form.Signature), append(general, g)
		}
	}
	return listed
}

// code sets each text as code, on a line of its own.
func code(texts ...string) string {
	if slices.Equal(texts, []string{""}) {
		return ""
	}
	return "`" + strings.Join(texts, "`<br>`") + "`"
}
