// Package builtin is the one registry of SQL functions. It is an engine part, not supported API.
package builtin

import (
	"sync"

	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/aggregate"
	"github.com/stagecut/stagecut/internal/function/array"
	"github.com/stagecut/stagecut/internal/function/datetime"
	"github.com/stagecut/stagecut/internal/function/introspect"
	"github.com/stagecut/stagecut/internal/function/json"
	"github.com/stagecut/stagecut/internal/function/nested"
	"github.com/stagecut/stagecut/internal/function/network"
	"github.com/stagecut/stagecut/internal/function/number"
	"github.com/stagecut/stagecut/internal/function/system"
	"github.com/stagecut/stagecut/internal/function/text"
)

// families lists every function, in the manual's order.
func families() []function.Family {
	return []function.Family{
		number.Family(),
		datetime.Family(),
		text.Strings(),
		text.Patterns(),
		text.Binary(),
		array.Family(),
		nested.Family(),
		json.Family(),
		network.Family(),
		system.Conditionals(),
		aggregate.General(),
		aggregate.Statistics(),
		aggregate.Windows(),
		aggregate.Analysts(),
		datetime.Analysts(),
		system.Family(),
		introspect.Sequences(),
		introspect.Sessions(),
		introspect.Objects(),
	}
}

// Registry returns the registry, which is built at first use.
var Registry = sync.OnceValue(func() *function.Registry { return function.NewRegistry(families()) })
