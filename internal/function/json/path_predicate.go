package json

import (
	"strings"

	"github.com/stagecut/stagecut/internal/column/jsonpath"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function/text/regex"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// truth is ordered so that AND is the lesser of two, and OR the greater.
type truth int

const (
	isFalse truth = iota
	isUnknown
	isTrue
)

func truthOf(b bool) truth { return isTrue * truth(vector.Count(b)) }

func (q *query) test(n *jsonpath.Node) truth {
	switch {
	case n.Kind == jsonpath.IsUnknown:
		return truthOf(q.test(n.Args[0]) == isUnknown)
	case n.Kind == jsonpath.Exists:
		if found, err := q.any(n.Args[0]); err == nil {
			return truthOf(found)
		}
		return isUnknown
	case n.Kind == jsonpath.LikeRegex:
		return q.testPairs(n, func(item, _ value) truth {
			if !item.isString() {
				return isUnknown
			}
			return truthOf(q.pattern(n).Matches(item.text()))
		})
	case n.Text == "!":
		return isTrue - q.test(n.Args[0])
	case n.Text == "&&":
		return min(q.test(n.Args[0]), q.test(n.Args[1]))
	case n.Text == "||":
		return max(q.test(n.Args[0]), q.test(n.Args[1]))
	}
	return q.testPairs(n, func(a, b value) truth { return compareItems(n.Text, a, b) })
}

// testPairs is true if any pair of the operands' items is. In strict mode an unknown one spoils that.
func (q *query) testPairs(n *jsonpath.Node, test func(a, b value) truth) truth {
	sides := [2][]value{1: {""}}
	for i, arg := range n.Args {
		var err error
		if sides[i], err = q.collect(arg, i == 0 || n.Text != "starts with"); err != nil {
			return isUnknown
		}
	}
	result := isFalse
	for _, a := range sides[0] {
		for _, b := range sides[1] {
			q.meter.Spend(len(a))
			outcome := test(a, b)
			if outcome == isUnknown && q.path.Strict {
				return isUnknown
			}
			result = max(result, outcome)
		}
	}
	return result
}

func compareItems(op string, a, b value) truth {
	switch {
	case op == "starts with" && a.isString() && b.isString():
		return truthOf(strings.HasPrefix(a.text(), b.text()))
	case op == "starts with":
		return isUnknown
	case a != b && (a == null || b == null):
		return truthOf(op == "!=")
	case a.kind() != b.kind() || !a.isScalar():
		return isUnknown
	}
	order := types.CompareJSONB(string(a), string(b))
	if op == "!=" {
		return truthOf(order != 0)
	}
	return truthOf(strings.Contains(op, "<=>"[order+1:order+2]))
}

func (q *query) pattern(n *jsonpath.Node) *regex.Matcher {
	if q.patterns[n] == nil {
		has := func(flag string) bool { return strings.Contains(n.Flags, flag) }
		options := regex.Options{AnyCase: has("i"), StopsAtLines: !has("s"), AnchorsLines: has("m")}
		if has("q") {
			options = regex.Options{Flavor: regex.Literal, AnyCase: has("i")}
		} else if has("x") {
			sqlerr.Raise(sqlerr.Unsupported(`the flag "x" of like_regex`))
		}
		matcher, err := regex.Compile(n.Text, options, &q.meter)
		if err != nil {
			sqlerr.Raise(err)
		}
		q.patterns[n] = matcher
	}
	return q.patterns[n]
}
