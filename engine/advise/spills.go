package advise

import (
	"fmt"
	"math/bits"

	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/display"
	"github.com/stagecut/stagecut/sql/parse"
)

// spills proposes the memory limit under which nothing would have gone to disk.
func (a *advisor) spills() {
	var spilled, held float64
	id := 0
	for i, s := range a.Shown.stages {
		// What is on disk is packed more tightly than it is in memory, where it may need a hash table too.
		const growth = 3
		spilled, held = spilled+s.spilled, held+max(s.peak, s.bytes)+growth*s.spilled
		if s.spilled > a.Shown.stages[id].spilled {
			id = i
		}
	}
	if spilled < leastBytes || a.MemoryLimit == 0 {
		return
	}
	// Tables in memory, and buffers, have their part of the limit the query ran under.
	needed := int64(1) << bits.Len64(uint64(held)+uint64(a.Shown.limit))
	if needed <= a.MemoryLimit {
		return
	}
	limit := settings.FormatBytes(needed)
	advice := history.Advice{
		Stage: id, SavesBytes: wholeBytes(spilled),
		Why: fmt.Sprintf("This stage spilled %s to disk. The query would not spill with a memory limit of %s",
			display.Bytes(int64(a.Shown.stages[id].spilled)), limit),
	}
	if needed <= a.MostMemory {
		advice.Why += ", which --memory-limit sets for good."
		advice.SQL = script("SET GLOBAL memory_limit = " + parse.QuoteLiteral(limit))
	} else {
		advice.Why += ", which takes a larger machine."
	}
	a.found = append(a.found, finding{Advice: advice})
}
