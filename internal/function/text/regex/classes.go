package regex

import (
	"fmt"
	"regexp/syntax"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// namedClasses spells PostgreSQL's classes, as a UTF-8 locale has them, to stand inside brackets.
// Go's own are of ASCII alone, which is right for those that are not here.
var namedClasses = sync.OnceValue(func() map[string]string {
	// The spaces that forbid a line break are not among the spaces.
	const space = `\x{9}-\x{d} \x{85}\x{1680}\x{2000}-\x{2006}\x{2008}-\x{200a}\x{205f}\x{3000}\x{2028}-\x{2029}`
	const printable = `\pL\pM\pN\pP\pS\p{Zs}\p{Cf}\p{Co}`
	alnum := `\pL\p{Nl}\p{Nd}` + spellTable(unicode.Other_Alphabetic)
	return map[string]string{
		"alnum": alnum, "word": alnum + "_-_", "alpha": without(alnum, "0-9"),
		"upper": `\p{Lu}\p{Lt}` + spellTable(unicode.Other_Uppercase),
		"lower": `\p{Ll}\x{1c5}\x{1c8}\x{1cb}\x{1f2}` + spellTable(unicode.Other_Lowercase),
		"space": space, "cntrl": `\p{Cc}`, "print": printable,
		"graph": without(printable, space), "punct": without(printable, space+alnum),
	}
})

// WordRanges returns the first and last character of each range that `\w` matches, in order.
var WordRanges = sync.OnceValue(func() []rune { return rangesOf(namedClasses()["word"]) })

// classAtoms spells the classes that have an escape, to stand alone. Case makes no difference to
// them, and ranges in order, without folding, are the quickest to parse.
var classAtoms = sync.OnceValue(func() map[string]string {
	atoms := map[string]string{}
	for escape, name := range classEscapes {
		name, negated := strings.CutPrefix(name, "^")
		class := namedClasses()[name]
		if negated {
			class = "^" + class
		}
		atoms[escape] = "(?-i:[" + spellRanges(rangesOf(class)) + "])"
	}
	return atoms
})

// rangesOf takes what stands in brackets.
func rangesOf(class string) []rune {
	tree, err := syntax.Parse("["+class+"]", syntax.Perl)
	if err != nil {
		panic(err)
	}
	return tree.Rune
}

func complement(class string) string { return spellRanges(rangesOf("^" + class)) }

func without(class, excluded string) string { return complement(complement(class) + excluded) }

func spellRanges(bounds []rune) string {
	var text strings.Builder
	for ; len(bounds) > 0; bounds = bounds[2:] {
		if low, high := bounds[0], bounds[1]; low >= utf8.RuneSelf && utf8.ValidRune(low) && utf8.ValidRune(high) {
			fmt.Fprintf(&text, "%c-%c", low, high)
		} else {
			fmt.Fprintf(&text, `\x{%x}-\x{%x}`, low, high)
		}
	}
	return text.String()
}

func spellTable(table *unicode.RangeTable) string {
	var bounds []rune
	add := func(low, high, stride rune) {
		if stride == 1 {
			bounds = append(bounds, low, high)
			return
		}
		for r := low; r <= high; r += stride {
			bounds = append(bounds, r, r)
		}
	}
	for _, r := range table.R16 {
		add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
	}
	for _, r := range table.R32 {
		add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
	}
	return spellRanges(bounds)
}
