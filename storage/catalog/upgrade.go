package catalog

import "slices"

// upgrade says in today's terms what a manifest without a log, as version 1 has it, leaves implied.
func (r *record) upgrade(version int) {
	if r.SchemaIDs == nil && version > 1 {
		return
	}
	for name, id := range r.SchemaIDs {
		if r.Schemas = append(r.Schemas, &Schema{ID: id, Name: name}); id == PublicID {
			r.Schemas[len(r.Schemas)-1].Access = publicAccess
		}
	}
	fields := map[uint64][]string{}
	for _, stored := range r.Relations {
		for _, column := range stored.Columns {
			fields[stored.ID] = append(fields[stored.ID], column.Field)
		}
	}
	for i := range r.Relations {
		stored := &r.Relations[i]
		if stored.Kind = TableKind; stored.Query.Text != "" {
			stored.Kind = ViewKind
		}
		for j, read := range stored.Reads {
			stored.Reads[j].Fields = fields[read.ID][:min(len(fields[read.ID]), len(read.Columns))]
		}
		if stored.Statistics != nil {
			stored.Statistics.Fields = fields[stored.ID]
		}
		if version == 1 {
			stored.upgradeBuckets()
		}
	}
}

// upgradeBuckets stops using buckets whose keys version 1 hashed by their form, and so parted values that are
// now equal: jsonb, and arrays of it or of intervals.
func (stored *storedRelation) upgradeBuckets() {
	if stored.Buckets == nil || !slices.ContainsFunc(stored.Buckets.Columns, func(i int) bool {
		return i >= 0 && i < len(stored.Columns) &&
			(stored.Columns[i].Type == "jsonb" || stored.Columns[i].Type == "interval" && stored.Columns[i].Array)
	}) {
		return
	}
	stored.Buckets = nil
	for i := range stored.Files {
		stored.Files[i].Bucket = 0
	}
}
