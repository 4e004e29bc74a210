package simplify

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
)

// not negates a simple expression, pushing the negation into comparisons.
func not(e expr.Expr) expr.Expr {
	switch e := e.(type) {
	case *expr.Constant:
		return &expr.Constant{Value: types.Value{Null: e.Value.Null, Bool: !e.Value.Null && !e.Value.Bool}, Of: e.Of}
	case *expr.Not:
		return e.Arg
	case *expr.Compare:
		return &expr.Compare{Op: e.Op.Negated(), Left: e.Left, Right: e.Right}
	case *expr.And:
		return or(each(e.Terms, not))
	case *expr.Or:
		return and(each(e.Terms, not))
	}
	return &expr.Not{Arg: e}
}

func each(terms []expr.Expr, change func(expr.Expr) expr.Expr) []expr.Expr {
	changed := make([]expr.Expr, len(terms))
	for i, term := range terms {
		changed[i] = change(term)
	}
	return changed
}

// truth simplifies further where NULL is as good as FALSE.
func truth(e expr.Expr) expr.Expr {
	switch e := e.(type) {
	case *expr.Constant:
		if e.Value.Null {
			return expr.False
		}
	case *expr.And:
		return and(each(e.Terms, truth))
	case *expr.Or:
		return or(each(e.Terms, truth))
	case *expr.Compare:
		if e.Op == expr.NotDistinct && isBool(e.Right, true) {
			return truth(e.Left)
		}
		if e.Op == expr.NotDistinct && isConstant(e.Right) {
			return &expr.Compare{Op: expr.Eq, Left: e.Left, Right: e.Right}
		}
	}
	return e
}

// flatten lists the distinct terms of an AND or an OR, unless one of them is the constant that decides it.
func flatten(terms []expr.Expr, split func(expr.Expr) []expr.Expr, decisive bool) (flat []expr.Expr, decided bool) {
	var seen Index
	for _, outer := range terms {
		for _, term := range split(outer) {
			if isBool(term, decisive) {
				return nil, true
			}
			if _, repeated := seen.Add(term); !repeated && !isBool(term, !decisive) {
				flat = append(flat, term)
			}
		}
	}
	return flat, false
}

func and(terms []expr.Expr) expr.Expr {
	terms, decided := flatten(terms, expr.Conjuncts, false)
	if decided {
		return expr.False
	}
	return expr.Conjoin(terms)
}

func disjuncts(e expr.Expr) []expr.Expr {
	if or, ok := e.(*expr.Or); ok {
		return or.Terms
	}
	return []expr.Expr{e}
}

func or(terms []expr.Expr) expr.Expr {
	terms, decided := flatten(terms, disjuncts, true)
	switch {
	case decided:
		return expr.True
	case len(terms) == 0:
		return expr.False
	}
	if terms = gatherLists(terms); len(terms) == 1 {
		return terms[0]
	}
	return factor(terms)
}

// factor turns (a AND b) OR (a AND c) into a AND (b OR c), which can make a a join key.
func factor(terms []expr.Expr) expr.Expr {
	var index Index
	uses := map[int]int{}
	for _, term := range terms {
		for _, conjunct := range expr.Conjuncts(term) {
			id, _ := index.Add(conjunct)
			uses[id]++
		}
	}
	isCommon := func(conjunct expr.Expr) bool {
		id, _ := index.Add(conjunct)
		return uses[id] == len(terms) && !Hazardous(conjunct)
	}
	common := slices.DeleteFunc(expr.Conjuncts(terms[0]), func(e expr.Expr) bool { return !isCommon(e) })
	if len(common) == 0 {
		return &expr.Or{Terms: terms}
	}
	return and(append(common, or(each(terms, func(term expr.Expr) expr.Expr {
		return expr.Conjoin(slices.DeleteFunc(expr.Conjuncts(term), isCommon))
	}))))
}

// gatherLists turns x = 1 OR x = 2 into x IN (1, 2).
func gatherLists(terms []expr.Expr) []expr.Expr {
	var result []expr.Expr
	var args Index
	type list struct {
		position int
		values   []types.Value
	}
	lists := map[int]list{}
	for _, term := range terms {
		arg, values := membership(term)
		if arg == nil {
			result = append(result, term)
			continue
		}
		id, repeated := args.Add(arg)
		if !repeated {
			lists[id], result = list{len(result), slices.Clip(values)}, append(result, term)
			continue
		}
		lists[id] = list{lists[id].position, append(lists[id].values, values...)}
		result[lists[id].position] = &expr.In{Arg: arg, Values: lists[id].values}
	}
	return result
}

// membership reads a term as a list of the values that an expression may have.
func membership(term expr.Expr) (arg expr.Expr, values []types.Value) {
	switch term := term.(type) {
	case *expr.In:
		return term.Arg, term.Values
	case *expr.Compare:
		if constant, ok := term.Right.(*expr.Constant); ok && term.Op == expr.Eq {
			return term.Left, []types.Value{constant.Value}
		}
	}
	return nil, nil
}

// Implied returns conditions on some columns alone that hold wherever a simple condition does:
// (a = 1 AND b = 2) OR (a = 3 AND b = 4) implies a IN (1, 3).
func Implied(condition expr.Expr, columns logical.ColumnSet) []expr.Expr {
	return expr.Conjuncts(weaken(condition, columns))
}

func weaken(condition expr.Expr, columns logical.ColumnSet) expr.Expr {
	weakened := func(term expr.Expr) expr.Expr { return weaken(term, columns) }
	switch c := condition.(type) {
	case *expr.And:
		return and(each(c.Terms, weakened))
	case *expr.Or:
		return or(each(c.Terms, weakened))
	}
	if columns.Covers(condition) && columns.Touches(condition) && !expr.IsVolatile(condition) && !Hazardous(condition) {
		return condition
	}
	return expr.True
}
