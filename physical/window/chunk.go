package window

import (
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/internal/vector"
	"github.com/stagecut/stagecut/physical/plan"
)

type gatherer struct{}

func newGatherer(*Window, *plan.Node, *plan.Task, vector.Emit) *gatherer { return &gatherer{} }
func (g *gatherer) add(*vector.Batch) error                              { return g.flush() }
func (g *gatherer) flush() error                                         { return sqlerr.Unsupported("a window function") }
