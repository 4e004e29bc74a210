package function

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// choose narrows candidates by the steps of PostgreSQL's manual, chapter "Type Conversion".
// More than one are left if the call is ambiguous.
func choose(all []*candidate, args []Arg, isOperator bool) []*candidate {
	var viable []*candidate
	for _, c := range all {
		if c.accepts(args) {
			if c.isExact(args, isOperator) {
				return []*candidate{c}
			}
			viable = append(viable, c)
		}
	}
	viable = keepBest(viable, args, param.is)
	viable = keepBest(viable, args, func(p param, t types.Type) bool {
		return p.is(t) || isPreferred(p.of) && categoryOf(p.of) == categoryOf(t)
	})
	if len(viable) > 1 {
		viable = byUnknownCategories(viable, args)
	}
	if len(viable) > 1 {
		viable = byKnownType(viable, args)
	}
	return viable
}

// isExact takes an operator's one unknown operand to have the type of the other.
func (c *candidate) isExact(args []Arg, isOperator bool) bool {
	for i, arg := range args {
		if isOperator && len(args) == 2 && arg.Type.Kind == types.Unknown {
			arg = args[1-i]
		}
		if !c.at(i).is(arg.Type) {
			return false
		}
	}
	return true
}

// keepBest keeps the candidates in which most parameters suit their known arguments.
func keepBest(candidates []*candidate, args []Arg, suits func(param, types.Type) bool) []*candidate {
	kept, best := candidates[:0], 0
	for _, c := range candidates {
		score := 0
		for i, arg := range args {
			score += vector.Count(arg.Type.Kind != types.Unknown && suits(c.at(i), arg.Type))
		}
		if score > best {
			kept, best = kept[:0], score
		}
		if score == best {
			kept = append(kept, c)
		}
	}
	return kept
}

// byUnknownCategories reads each unknown argument as a string if any candidate takes one
// there, or else as the category that all take, and then as its preferred type.
func byUnknownCategories(candidates []*candidate, args []Arg) []*candidate {
	kept := slices.Clone(candidates)
	for i, arg := range args {
		if arg.Type.Kind != types.Unknown {
			continue
		}
		chosen, found := categoryAt(candidates, i)
		if !found {
			return candidates
		}
		hasPreferred := slices.ContainsFunc(candidates, func(c *candidate) bool {
			return categoryOf(c.at(i).of) == chosen && isPreferred(c.at(i).of)
		})
		kept = slices.DeleteFunc(kept, func(c *candidate) bool {
			return categoryOf(c.at(i).of) != chosen || hasPreferred && !isPreferred(c.at(i).of)
		})
	}
	if len(kept) == 0 {
		return candidates
	}
	return kept
}

func categoryAt(candidates []*candidate, i int) (chosen category, found bool) {
	chosen, found = categoryOf(candidates[0].at(i).of), true
	for _, c := range candidates {
		next := categoryOf(c.at(i).of)
		if next == stringCategory {
			return next, true
		}
		found = found && next == chosen
	}
	return chosen, found
}

// byKnownType gives the unknown arguments the type of the known ones, if those have but one.
func byKnownType(candidates []*candidate, args []Arg) []*candidate {
	var known types.Type
	for _, arg := range args {
		switch t := arg.Type; {
		case known.Kind == types.Unknown:
			known = t
		case t.Kind != types.Unknown && (t.Kind != known.Kind || t.Element().Kind != known.Element().Kind):
			return candidates
		}
	}
	assumed := slices.Repeat([]Arg{{Type: known}}, len(args))
	kept := slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool { return !c.accepts(assumed) })
	if len(kept) != 1 {
		return candidates
	}
	return kept
}

// Choose returns the indexes of those lists of parameters that suit some arguments best. All of them accept those.
func Choose(lists [][]types.Type, args []Arg) (best []int) {
	all := make([]*candidate, len(lists))
	for i, list := range lists {
		all[i] = &candidate{}
		for _, t := range list {
			all[i].params = append(all[i].params, param{of: t})
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(c *candidate) bool { return !c.isExact(args, false) })
	if len(chosen) == 0 {
		chosen = choose(all, args, false)
	}
	for _, c := range chosen {
		best = append(best, slices.Index(all, c))
	}
	return best
}
