package join

import (
	"slices"

	"github.com/stagecut/stagecut/internal/hashtable"
	"github.com/stagecut/stagecut/internal/types"
	"github.com/stagecut/stagecut/internal/vector"
)

const (
	// encodeReuse is how many output rows per build row make it worth encoding the build side's strings.
	encodeReuse = 4
	// A column is left alone once it has more than maxEntries strings, or more than one per two rows.
	maxEntries = 1 << 14
)

// encodeStrings returns rows with a dictionary for each string column that has few values.
// What follows the join can then filter and group by a handful of codes.
func encodeStrings(rows *vector.Batch, parallel hashtable.Parallel) (*vector.Batch, error) {
	encoded := &vector.Batch{Columns: slices.Clone(rows.Columns), Len: rows.Len}
	return encoded, parallel(len(rows.Columns), func(i int) error {
		if column := rows.Columns[i]; column.Layout() == types.Bytes {
			encoded.Columns[i] = encode(column)
		}
		return nil
	})
}

func encode(column *vector.Vector) *vector.Vector {
	entries := hashtable.NewTable([]types.Type{column.Type})
	encoded, chunk := vector.New(column.Type), vector.New(column.Type)
	codes := encoded.ResetCodes(entries.Keys().Columns[0], column.Len)
	for first := 0; first < column.Len; first += vector.BatchRows {
		// Until they are found, a chunk's codes serve as its row numbers.
		ids := codes[first:min(first+vector.BatchRows, column.Len)]
		for i := range ids {
			ids[i] = int32(first + i)
		}
		chunk.Gather(column, ids)
		entries.Insert([]*vector.Vector{chunk}, ids)
		if entries.Len() > min(maxEntries, (first+len(ids))/2) {
			return column
		}
	}
	encoded.AddNulls(column)
	return encoded
}
