// Package field infers the type of a column of text fields, and converts fields to
// vectors. It is an engine part, not supported API.
//
// Inference and conversion share their scanners, so a value that a sample did not
// see is held to the very rules that chose the type: it is read exactly or refused.
package field

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
)

// Conventions are what the user has declared about the values in a file.
type Conventions struct {
	// Nulls are the fields that stand for NULL, unless they are quoted.
	Nulls []string
	// Notation has a Decimal of 0 if none is declared.
	Notation                    Notation
	DateLayout, TimestampLayout Layout
}

// IsNull reports whether a field stands for NULL.
func (c *Conventions) IsNull(text string, quoted bool) bool {
	return !quoted && slices.Contains(c.Nulls, text)
}

// scanDeclared reads text in one of the declared layouts.
func (c *Conventions) scanDeclared(text string, m *moment) bool {
	return c.DateLayout.scan(text, m) || c.TimestampLayout.scan(text, m)
}

// Rules say how strictly fields are read.
type Rules uint8

const (
	// Inferred refuses any value that its type would change.
	Inferred Rules = iota
	// Declared also takes what a cast takes, and rounds as it does, unless the value is ambiguous.
	Declared
	// Input takes exactly PostgreSQL's input forms.
	Input
	// Unseen is for a column that is text only because no value was seen. It refuses what might have another type.
	Unseen
)

// Reading says how the fields of one column of one file become values.
type Reading struct {
	*Conventions
	Type  types.Type
	Rules Rules
	// Numbers and Order are as declared, or as the file shows them.
	Numbers Notation
	Order   Order
	// QuotedNulls lets a quoted field stand for NULL as well.
	QuotedNulls bool
	// NoBareNulls keeps a bare field from standing for NULL.
	NoBareNulls bool
	// isMeasure says that 12E3 is a number here, and mayBeYearFirst that 24/01/15 is ambiguous.
	isMeasure, mayBeYearFirst bool
}

// Trim removes the blanks around a value.
func Trim(text string) string {
	if text != "" && text[0]-'!' <= '~'-'!' && text[len(text)-1]-'!' <= '~'-'!' {
		return text
	}
	return strings.Trim(text, " \t\u00a0")
}

// scanBool reads the words that are inferred as booleans, and says whether it was a single letter.
func scanBool(text string) (value, isLetter, ok bool) {
	if text == "t" || text == "f" {
		return text == "t", true, true
	}
	value = strings.EqualFold(text, "true")
	return value, false, value || strings.EqualFold(text, "false")
}
