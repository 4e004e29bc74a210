package engine

import (
	"errors"
	"slices"

	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
)

// What a session can keep outside the memory limit.
const (
	maxKeptPlans = 256
	maxKeptTerms = 4096
)

// keptPlan is the plan of a prepared query, made on its second run. It serves later runs for as long as
// their names, parameter types and settings mean the same.
//
// A plan with no parameter and no function such as now() is kept optimized. Any other is kept as it was bound,
// and is optimized with each run's values in place, so that they prune files and order the joins.
type keptPlan struct {
	// query has no Root if the statement cannot have one plan for many runs.
	query       logical.Query
	isOptimized bool

	paramTypes   []types.Type
	locale       types.Locale
	dependencies *resolve.Dependencies
}

// keptPlan returns the prepared statement's plan for this run. It has no Root if the statement must be bound anew.
func (s *statement) keptPlan() (query logical.Query, isOptimized bool, err error) {
	p, values := s.prepared, s.tx.Settings
	if p == nil || p.isProvisional || values.OnSpark() || values.DisabledRules != nil {
		return query, false, nil
	}
	if p.runs++; p.runs == 1 || p.plan == nil && s.session.keptPlans == maxKeptPlans {
		return query, false, nil
	}
	tables, suits := p.plan.reopen(s)
	if !suits {
		s.session.setPlan(p, s.newKeptPlan(p.node.(*ast.Query)))
		if tables, suits = p.plan.reopen(s); !suits {
			return query, false, nil
		}
	}
	if query = p.plan.query; query.Root != nil {
		query.Root = instantiate(query.Root, tables, s.binder.ParamValues)
	}
	return query, p.plan.isOptimized, s.canceled()
}

func (s *Session) setPlan(p *Prepared, plan *keptPlan) {
	s.keptPlans += vector.Count(plan != nil) - vector.Count(p.plan != nil)
	p.plan = plan
}

// reopen returns the tables that a run reads, if the plan suits it.
func (k *keptPlan) reopen(s *statement) (tables map[storage.Table]storage.Table, suits bool) {
	switch {
	case k == nil:
		return nil, false
	case k.query.Root == nil:
		return nil, true
	case k.locale != s.env.Locale || !slices.Equal(k.paramTypes, s.binder.ParamTypes):
		return nil, false
	}
	return s.names.Reopen(k.dependencies)
}

// newKeptPlan binds a query for many runs. It leaves any error to the binding for this run.
func (s *statement) newKeptPlan(node *ast.Query) *keptPlan {
	k := &keptPlan{paramTypes: s.binder.ParamTypes, locale: s.env.Locale}
	generic := s.binder
	generic.Generic = true
	generic.Catalog, k.dependencies = s.names.Record()
	defer k.dependencies.Detach()
	bound, err := generic.Query(node)
	switch {
	case err != nil && !errors.Is(err, bind.ErrNeedsValues):
		return nil
	case err != nil || !k.dependencies.IsComplete || len(bound.Warnings) > 0:
		return &keptPlan{}
	}
	terms, varies := survey(bound.Root)
	if k.query, k.isOptimized = bound.Query, !varies; terms > maxKeptTerms {
		return &keptPlan{}
	}
	if k.isOptimized {
		if k.query, err = s.optimize(k.query, false); err != nil {
			return nil
		}
		if terms, _ = survey(k.query.Root); terms > maxKeptTerms {
			return &keptPlan{}
		}
	}
	return k
}

// termBytes is about what one node of a plan takes, and so what a long constant is counted in.
const termBytes = 64

// survey returns the size of a plan, and whether its expressions can differ from one run to the next.
func survey(root logical.Node) (terms int, varies bool) {
	count := func(e expr.Expr) bool {
		switch terms++; e := e.(type) {
		case *expr.Constant:
			terms += len(e.Value.Bytes) / termBytes
		case *expr.In:
			terms += len(e.Values)
		}
		return false
	}
	logical.RewriteAll(root, func(n logical.Node) logical.Node {
		for _, e := range logical.Expressions(n) {
			expr.Any(e, count)
			varies = varies || expr.VariesByRun(e)
		}
		terms++
		return n
	})
	return terms, varies
}

// instantiate returns a copy of a kept plan with one run's tables and parameters.
func instantiate(root logical.Node, tables map[storage.Table]storage.Table, values []types.Value) logical.Node {
	substitute := func(e expr.Expr) expr.Expr {
		if parameter, ok := e.(*expr.Parameter); ok {
			return &expr.Constant{Value: values[parameter.Number-1], Of: parameter.Of}
		}
		return e
	}
	return logical.RewriteAll(root, func(n logical.Node) logical.Node {
		if kept, ok := n.(*logical.Scan); ok {
			scan := *kept
			scan.Table, n = tables[kept.Table], &scan
		}
		return logical.MapExpressions(n, func(e expr.Expr) expr.Expr { return expr.Rewrite(e, substitute) })
	})
}
