package hashtable

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// maxEntries is the most strings in a dictionary. One with more than one per two rows is given up too.
const maxEntries = 1 << 14

// EncodeStrings returns a flat batch's rows with a dictionary for each string column
// that has few values, so that its readers can filter and group by a handful of codes.
func EncodeStrings(rows *vector.Batch, parallel Parallel) (*vector.Batch, error) {
	encoded := &vector.Batch{Columns: slices.Clone(rows.Columns), Len: rows.Len}
	return encoded, parallel(len(rows.Columns), func(i int) error {
		if column := rows.Columns[i]; column.Layout() == types.Bytes && !column.NeedsKey() && column.Len > 0 {
			encoded.Columns[i] = encode(column)
		}
		return nil
	})
}

func encode(column *vector.Vector) *vector.Vector {
	entries := NewTable([]types.Type{column.Type})
	encoded, chunk := vector.New(column.Type), []*vector.Vector{vector.New(column.Type)}
	codes := encoded.ResetCodes(entries.Keys().Columns[0], column.Len)
	for first := 0; first < column.Len; first += vector.BatchRows {
		ids := codes[first:min(first+vector.BatchRows, column.Len)]
		entries.Insert([]*vector.Vector{column.Slice(chunk[0], first, len(ids))}, ids)
		if entries.Len() > min(maxEntries, (first+len(ids))/2) {
			return column
		}
	}
	encoded.AddNulls(column)
	return encoded
}
