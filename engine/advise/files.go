package advise

import (
	"cmp"
	"fmt"

	"github.com/stagecut/stagecut/internal/display"
	"github.com/stagecut/stagecut/storage"
)

const (
	// Merging pays from manyFiles files on, if they hold fewer than smallFileRows rows each.
	manyFiles, smallFileRows = 32, 16 << 10
	// blockBytes is the least that reading a file takes.
	blockBytes = 4 << 10
)

// smallFiles proposes to merge a table's files, if the query reads most of them and each holds little.
func (a *advisor) smallFiles() {
	for _, n := range a.base.scans {
		s := scanOf(n)
		scattered, ok := s.table.whole.(storage.Scattered)
		if !ok || !s.table.isAdvisable {
			continue
		}
		files, rows, extent := scattered.FileCount(), s.table.Statistics().Rows, s.extent()
		if files < manyFiles || rows == 0 || rows > float64(files)*smallFileRows || 2*float64(extent.Rows) < rows {
			continue
		}
		why := fmt.Sprintf("%s is %s of about %s each, and every query opens them one by one. Merge them.",
			s.table.Name(), display.Counted(files, "file"), display.Counted(int(rows)/files, "row"))
		a.propose(a.Shown.stageOf(a.base.print(n)), float64(cmp.Or(extent.FooterBytes, int64(files)*blockBytes)), why,
			[]change{{table: s.table}})
	}
}
