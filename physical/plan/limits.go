package plan

import "github.com/stagecut/stagecut/internal/sqlerr"

// maxRows keeps row numbers, and twice as many hash slots, within an int32.
const maxRows = 1<<30 - 1<<20

// CheckRows refuses more rows than one task's table or buffer can number.
func CheckRows(rows int, holder string) error {
	if rows > maxRows {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "%s has more than %d rows in one partition", holder, maxRows).
			WithHint("Raise shuffle_partitions, or lower broadcast_threshold.")
	}
	return nil
}
