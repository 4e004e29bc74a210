package field

import (
	"slices"
	"strings"
)

// placeholders are what programs and people write where a value is missing.
var placeholders = []string{
	"na", "n/a", "n.a.", "<na>", "nat", "null", "(null)", `\n`, "none", "nil", "undefined", "missing",
	"-", "--", "---", "\u2013", "\u2014", "?", ".", "..", "...", "\u2026", ":",
	"#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!",
}

// IsPlaceholder reports whether text is a usual mark of a missing value. Such a mark says nothing
// about its column's type: it is NULL among numbers or dates, and stays what it is among text.
func IsPlaceholder(text string) bool {
	return len(text) <= len("undefined") && slices.Contains(placeholders, strings.ToLower(text))
}
