package regex

import (
	"cmp"
	"slices"
	"sync"
	"unicode"
)

// charSet has the first and the last character of each of some ranges.
type charSet []rune

// normalized returns the ranges in order, none of them touching another.
func (s charSet) normalized() charSet {
	ranges := make([][2]rune, 0, len(s)/2)
	for pair := range slices.Chunk(s, 2) {
		if pair[0] <= unicode.MaxRune {
			ranges = append(ranges, [2]rune{pair[0], min(pair[1], unicode.MaxRune)})
		}
	}
	slices.SortFunc(ranges, func(a, b [2]rune) int { return cmp.Compare(a[0], b[0]) })
	merged := make(charSet, 0, 2*len(ranges))
	for _, r := range ranges {
		if last := len(merged) - 1; last > 0 && r[0] <= merged[last]+1 {
			merged[last] = max(merged[last], r[1])
		} else {
			merged = append(merged, r[0], r[1])
		}
	}
	return merged
}

// complement takes a normalized set.
func (s charSet) complement() (others charSet) {
	next := rune(0)
	for pair := range slices.Chunk(s, 2) {
		if pair[0] > next {
			others = append(others, next, pair[0]-1)
		}
		next = pair[1] + 1
	}
	if next <= unicode.MaxRune {
		others = append(others, next, unicode.MaxRune)
	}
	return others
}

func (s charSet) without(excluded ...charSet) charSet {
	return slices.Concat(append(excluded, s.complement())...).normalized().complement()
}

// with adds the characters of Unicode's tables.
func (s charSet) with(tables ...*unicode.RangeTable) charSet {
	add := func(low, high, stride rune) {
		if stride == 1 {
			s = append(s, low, high)
			return
		}
		for char := low; char <= high; char += stride {
			s = append(s, char, char)
		}
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return s.normalized()
}

// namedClasses has PostgreSQL's classes, as a UTF-8 locale has them. Those with an escape have their complements
// too, after a caret.
var namedClasses = sync.OnceValue(func() map[string]charSet {
	// The spaces that forbid a line break are not among the spaces.
	space := charSet("\t\r  \u0085\u0085\u1680\u1680\u2000\u2006\u2008\u200a\u2028\u2029\u205f\u205f\u3000\u3000")
	printable := charSet{}.with(unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Zs, unicode.Cf,
		unicode.Co)
	alnum, digit := charSet{}.with(unicode.L, unicode.Nl, unicode.Nd, unicode.Other_Alphabetic), charSet("09")
	classes := map[string]charSet{
		"alnum": alnum, "word": append(charSet("__"), alnum...).normalized(), "alpha": alnum.without(digit),
		"upper": charSet{}.with(unicode.Lu, unicode.Lt, unicode.Other_Uppercase),
		"lower": charSet("ǅǅǈǈǋǋǲǲ").with(unicode.Ll, unicode.Other_Lowercase),
		"space": space, "cntrl": charSet{}.with(unicode.Cc), "print": printable,
		"graph": printable.without(space), "punct": printable.without(space, alnum),
		"digit": digit, "xdigit": charSet("09AFaf"), "blank": charSet("\t\t  "), "ascii": {0, unicode.MaxASCII},
	}
	for _, name := range classEscapes {
		classes["^"+name] = classes[name].complement()
	}
	return classes
})

// WordRanges returns the first and last character of each range that `\w` matches, in order.
var WordRanges = sync.OnceValue(func() []rune { return namedClasses()["word"] })
