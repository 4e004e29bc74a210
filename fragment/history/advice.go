package history

import (
	"sync"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Advice is a change that would make a query cheaper.
type Advice struct {
	// Stage is the one that it concerns, by the number that EXPLAIN and the page show.
	Stage int `json:"stage"`
	// Why is the reason, and SQL carries the advice out. SQL is empty if only another query would.
	Why string `json:"why"`
	SQL string `json:"sql"`
	// SavesBytes is for each run, and RewritesBytes the cost of SQL.
	SavesBytes    int64 `json:"saves_bytes"`
	RewritesBytes int64 `json:"rewrites_bytes"`
}

// adviseOnce keeps the advice that is first found. A fault in finding it is logged, and leaves none.
func adviseOnce(find func() []Advice) func() []Advice {
	return sync.OnceValue(func() []Advice {
		var err error
		defer sqlerr.Contain(&err)
		return find()
	})
}
