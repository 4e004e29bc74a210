package catalog

import (
	"cmp"
	"encoding/json"
	"reflect"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/catalog/folder"
)

// record is a step as the manifest has it, in JSON that docs/format.md describes. A checkpoint is the step from
// nothing. Every name in this file is part of the stored format, and can never change.
type record struct {
	LastID  uint64   `json:"last_id"`
	Dropped []uint64 `json:"dropped,omitempty"`
	// SchemaIDs is how version 1 has the schemas.
	SchemaIDs map[string]uint64   `json:"schemas,omitempty"`
	Schemas   []*Schema           `json:"namespaces,omitempty"`
	Roles     []*Role             `json:"roles,omitempty"`
	Files     []*Files            `json:"file_tables,omitempty"`
	Database  *Database           `json:"database,omitempty"`
	Enums     []storedEnum        `json:"enums,omitempty"`
	Functions []*Function         `json:"functions,omitempty"`
	Relations []storedRelation    `json:"relations,omitempty"`
	Counters  map[uint64]Position `json:"counters,omitempty"`
}

type storedEnum struct {
	ID     uint64 `json:"id"`
	Schema string `json:"schema"`
	Name   string `json:"name"`
	Access
	Labels []types.Label `json:"labels"`
}

// storedRelation has only what has changed.
type storedRelation struct {
	ID uint64 `json:"id"`
	storedDefinition
	Statistics *analysis `json:"statistics,omitempty"`
	// Emptied stands for removing all files.
	Emptied bool         `json:"emptied,omitempty"`
	Removed []string     `json:"removed,omitempty"`
	Files   []storedFile `json:"files,omitempty"`
	// Deleted has the newly deleted rows of each file, as a Roaring bitmap.
	Deleted map[string][]byte `json:"deleted,omitempty"`
}

type storedDefinition struct {
	Schema string `json:"schema,omitempty"`
	Name   string `json:"name,omitempty"`
	Kind   Kind   `json:"kind,omitempty"`
	Access
	Columns     []storedColumn `json:"columns,omitempty"`
	Buckets     *storedBuckets `json:"buckets,omitempty"`
	SortBy      []string       `json:"sort_by,omitempty"`
	Constraints []Constraint   `json:"constraints,omitempty"`
	Indexes     []Index        `json:"indexes,omitempty"`
	Query       SQL            `json:"query,omitzero"`
	Reads       []Reference    `json:"reads,omitempty"`
	Unpopulated bool           `json:"unpopulated,omitempty"`
	QueryNames  []string       `json:"query_names,omitempty"`
	Sequence    *Sequence      `json:"sequence,omitempty"`
	Unlogged    bool           `json:"unlogged,omitempty"`
	Options     []string       `json:"options,omitempty"`
}

type storedColumn struct {
	Domain      uint64 `json:"domain,omitempty"`
	DomainArray bool   `json:"domain_array,omitempty"`
	Name        string `json:"name"`
	Field       string `json:"field"`
	storedType
	NotNull   bool     `json:"not_null,omitempty"`
	Default   SQL      `json:"default,omitzero"`
	Generated bool     `json:"generated,omitempty"`
	Identity  Identity `json:"identity,omitempty"`
	Missing   *string  `json:"missing,omitempty"`
	Comment   string   `json:"comment,omitempty"`
}

type storedBuckets struct {
	Count   int    `json:"count"`
	Columns []int  `json:"columns"`
	Hash    string `json:"hash"`
}

type storedFile struct {
	folder.File
	Rows   int64 `json:"rows"`
	Bucket int   `json:"bucket,omitempty"`
	// Before is how many of the files that stay come after it.
	Before int `json:"before,omitempty"`
}

func checkpointOf(s *State, lastID uint64) []byte {
	return recordOf(step{before: new(State), after: s, lastID: lastID}).encode()
}

func (r *record) encode() []byte {
	data, err := json.Marshal(r)
	if err != nil {
		panic(err) // A record has nothing that JSON lacks.
	}
	return data
}

func (r *record) isEmpty() bool { return reflect.DeepEqual(r, &record{LastID: r.LastID}) }

func recordOf(s step) *record {
	r, counted := &record{LastID: s.lastID}, s.moved
	for _, id := range s.after.changedSince(s.before) {
		switch object := s.after.Object(id).(type) {
		case nil:
			r.Dropped = append(r.Dropped, id)
		case *Schema:
			r.Schemas = append(r.Schemas, object)
		case *Role:
			r.Roles = append(r.Roles, object)
		case *Function:
			r.Functions = append(r.Functions, object)
		case *Files:
			r.Files = append(r.Files, object)
		case *Database:
			r.Database = object
		case *Enum:
			labels := object.Labels
			r.Enums = append(r.Enums, storedEnum{id, labels.Schema, labels.Name, object.Access, labels.All()})
		case *Relation:
			r.Relations = append(r.Relations, storeRelation(cmp.Or(s.before.ByID(id), new(Relation)), object))
			counted = append(counted, id)
		}
	}
	for _, id := range counted {
		if sequence := s.after.ByID(id); sequence != nil && sequence.Counter != nil {
			if r.Counters == nil {
				r.Counters = map[uint64]Position{}
			}
			r.Counters[id] = sequence.Counter.Position()
		}
	}
	return r
}

func storeRelation(before, r *Relation) storedRelation {
	stored := storedRelation{ID: r.ID, Deleted: map[string][]byte{}}
	if r.Definition != before.Definition {
		stored.storedDefinition = storeDefinition(r.Definition)
	}
	if r.analysis != before.analysis {
		stored.Statistics = r.analysis
	}
	for _, gone := range before.segmentsSince(r) {
		stored.Removed = append(stored.Removed, gone.file.Name)
	}
	staying, old := len(before.Segments)-len(stored.Removed), before.byPart()
	if staying == 0 && stored.Removed != nil {
		stored.Emptied, stored.Removed = true, nil
	}
	for _, s := range r.Segments {
		was := old[s.Part]
		if was.Part == nil {
			stored.Files = append(stored.Files, storedFile{s.file, s.rows, s.bucket, staying})
		} else {
			staying--
		}
		if s.deleted != was.deleted {
			// Writing to memory cannot fail.
			stored.Deleted[s.file.Name], _ = roaring.AndNot(s.deleted, cmp.Or(was.deleted, roaring.New())).ToBytes()
		}
	}
	return stored
}

func storeDefinition(d *Definition) storedDefinition {
	stored := storedDefinition{
		Schema: d.Name.Schema, Name: d.Name.Name, Kind: d.Kind, Access: d.Access, Constraints: d.Constraints,
		Indexes: d.Indexes, Sequence: d.Sequence, Unlogged: d.Unlogged, Options: d.Options, SortBy: d.SortFields,
	}
	for _, c := range d.Columns {
		stored.Columns = append(stored.Columns, storedColumn{
			Name: c.Name, Field: c.Field, storedType: storeType(c.Type), NotNull: c.NotNull, Default: c.Default,
			Generated: c.IsGenerated, Identity: c.Identity, Missing: storeValue(c.Type, c.Missing), Comment: c.Comment,
			Domain: c.Domain, DomainArray: c.IsDomainArray,
		})
	}
	if d.Buckets > 0 {
		stored.Buckets = &storedBuckets{Count: d.Buckets, Columns: d.BucketColumns, Hash: vector.PartitionHash}
	}
	if d.View != nil {
		stored.Query, stored.Reads, stored.Unpopulated = d.View.Query, d.View.Reads, d.View.IsUnpopulated
		stored.QueryNames = d.View.Names
	}
	return stored
}
