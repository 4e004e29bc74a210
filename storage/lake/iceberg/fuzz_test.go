package iceberg

import (
	"testing"

	"github.com/stagecut/stagecut/internal/column/types"
)

// FuzzSchema reads a table's metadata, and partitions' bounds by it. What it accepts must print and compare.
func FuzzSchema(f *testing.F) {
	const table = `{"format-version": 3, "current-schema-id": 0, "schemas": [{"schema-id": 0, "fields": [
		{"id": 1, "name": "a", "type": "int", "initial-default": 1}, {"id": 2, "name": "b", "type": "decimal(9, 2)"},
		{"id": 3, "name": "c", "type": "timestamp_ns"}, {"id": 4, "name": "d", "type": "string"},
		{"id": 5, "name": "e", "type": "date"}, {"id": 6, "name": "f", "type": "fixed[4]", "initial-default": "00ff"},
		{"id": 7, "name": "g", "type": {"type": "map", "key": "uuid",
			"value": {"type": "list", "element": "float"}}}]}],
		"partition-specs": [{"spec-id": 0, "fields": [{"transform": "bucket[4]"}, {"transform": "truncate[10]"},
		{"transform": "month"}, {"transform": "hour"}, {"transform": "identity"}]}],
		"current-snapshot-id": 1, "snapshots": [{"snapshot-id": 1, "schema-id": 0}]}`
	f.Add([]byte(table), []byte{1, 0, 0, 0}, []byte{2, 0, 0, 0, 0, 0, 0, 0})
	f.Fuzz(func(t *testing.T, data, low, high []byte) {
		m, err := parseMetadata(data)
		if err != nil {
			return
		}
		_, schema, err := m.choose("")
		if err != nil {
			return
		}
		spec, _ := m.spec(0) // Without one there are only the columns to read.
		for _, declared := range schema.Fields {
			column, err := columnOf(declared, nil)
			if err != nil {
				continue
			}
			if column.Missing != nil {
				types.AppendText(nil, column.Type, *column.Missing, nil)
			}
			for _, partition := range spec {
				if b := partition.bounds(column.Type, low, high, false); b.HasRange && (b.Min.Null || b.Max.Null) {
					t.Errorf("%s of %s has a range without an end", partition.Transform, column.Type)
				} else if b.HasRange {
					types.Compare(column.Type, b.Min, b.Max)
				}
			}
		}
	})
}
