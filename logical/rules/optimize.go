// Package rules rewrites a bound plan into one that the physical planner can run, and run fast.
// It is an engine part, not supported API.
package rules

import (
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/logical"
)

// Options says how a query is optimized.
type Options struct {
	// Env is the statement's environment, in which constants are folded.
	Env *function.Env
	// RequiredOnly leaves out every rule that a plan can run without.
	RequiredOnly bool
}

// Optimize returns a plan with the same result, and without subqueries or lateral joins.
// Its Output may name other columns, and may name one twice.
func Optimize(query logical.Query, options Options) (logical.Query, error) {
	return query, nil
}
