package field

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
)

// numbers describes a column's numbers in one notation.
type numbers struct {
	impossible                         bool
	hasDecimal, hasGroup, hasSureGroup bool
	hasExponent, hasSignedExponent     bool
	overflows, needsExact              bool
	// hasCodeLike says that one of them is such as 12E3, and hasOther that one is not.
	hasCodeLike, hasOther bool
	wholeDigits, digits   int
	// The fewest and the most digits after the point. leastScale counts from one, so that 0 means unset.
	leastScale, scale int
	// The lengths of the shortest and the longest text.
	shortest, longest int
}

func (s *numbers) add(n *number, length int) {
	one := numbers{
		hasDecimal: n.hasDecimal, hasGroup: n.group != "", hasSureGroup: !strings.Contains(". ", n.group),
		hasCodeLike: n.isCodeLike(), needsExact: !n.fitsFloat(),
		wholeDigits: n.wholeDigits, digits: n.wholeDigits + len(n.fraction), scale: len(n.fraction),
		shortest: length, longest: length,
	}
	if one.hasOther = !one.hasCodeLike; one.hasOther && n.exponent != "" {
		one.hasExponent, one.hasSignedExponent = true, !isDigit(n.exponent[1])
	}
	if n.exponent != "" {
		one.wholeDigits, one.scale = max(n.wholeDigits+n.shift(), 0), n.neededScale()
	}
	if one.leastScale = one.scale + 1; one.wholeDigits > types.NarrowPrecision {
		_, err := strconv.ParseInt(string(n.appendPlain(nil)), 10, 64)
		one.overflows = err != nil
	}
	s.merge(&one)
}

func (s *numbers) merge(o *numbers) {
	s.hasDecimal, s.hasExponent = s.hasDecimal || o.hasDecimal, s.hasExponent || o.hasExponent
	s.hasSignedExponent = s.hasSignedExponent || o.hasSignedExponent
	s.hasGroup, s.hasSureGroup = s.hasGroup || o.hasGroup, s.hasSureGroup || o.hasSureGroup
	s.overflows, s.needsExact = s.overflows || o.overflows, s.needsExact || o.needsExact
	s.hasCodeLike, s.hasOther = s.hasCodeLike || o.hasCodeLike, s.hasOther || o.hasOther
	s.wholeDigits, s.digits = max(s.wholeDigits, o.wholeDigits), max(s.digits, o.digits)
	s.leastScale, s.scale = leastSet(s.leastScale, o.leastScale), max(s.scale, o.scale)
	s.shortest, s.longest = leastSet(s.shortest, o.shortest), max(s.longest, o.longest)
}

// leastSet returns the lesser of two numbers, of which 0 means unset.
func leastSet(a, b int) int { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// isMeasure reports whether some number has a fraction or a usual exponent, so that 12E3 is a number too.
func (s *numbers) isMeasure() bool { return s.hasDecimal || s.hasExponent }

// areCodes reports whether 12E3 and its like stand alone, or among digits of the same length.
func (s *numbers) areCodes() bool {
	return s.hasCodeLike && !s.hasDecimal && !s.hasSignedExponent && (!s.hasOther || s.shortest == s.longest)
}
