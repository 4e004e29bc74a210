package catalog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
)

// The manifest is one line of header and then JSON, as docs/storage.md describes.
// Every name in this file is part of the stored format, and can never change.
const (
	formatVersion  = 2
	versionFormat  = "stagecut-manifest %d"
	checksumFormat = " crc32=%08x"
)

type manifest struct {
	LastID    uint64            `json:"last_id"`
	Schemas   map[string]uint64 `json:"schemas"`
	Relations []storedRelation  `json:"relations"`
}

type storedRelation struct {
	ID         uint64         `json:"id"`
	Schema     string         `json:"schema"`
	Name       string         `json:"name"`
	Columns    []storedColumn `json:"columns"`
	Buckets    *storedBuckets `json:"buckets,omitempty"`
	Files      []storedFile   `json:"files,omitempty"`
	Statistics *analysis      `json:"statistics,omitempty"`
	Query      string         `json:"query,omitempty"`
	Reads      []storedRead   `json:"reads,omitempty"`
}

type storedColumn struct {
	Name  string `json:"name"`
	Field string `json:"field"`
	storedType
	NotNull bool   `json:"not_null,omitempty"`
	Default string `json:"default,omitempty"`
}

type storedBuckets struct {
	Count   int    `json:"count"`
	Columns []int  `json:"columns"`
	Hash    string `json:"hash"`
}

type storedFile struct {
	Name   string `json:"name"`
	Rows   int64  `json:"rows"`
	Bytes  int64  `json:"bytes"`
	Bucket int    `json:"bucket,omitempty"`
}

type storedRead struct {
	Schema  string   `json:"schema,omitempty"`
	Name    string   `json:"name"`
	ID      uint64   `json:"id,omitempty"`
	Columns []string `json:"columns,omitempty"`
}

func encodeManifest(s *state, lastID uint64) ([]byte, error) {
	m := manifest{LastID: lastID, Schemas: s.schemas, Relations: []storedRelation{}}
	for _, relation := range s.sorted() {
		m.Relations = append(m.Relations, storeRelation(relation))
	}
	body, err := json.Marshal(m)
	body = append(body, '\n')
	return append(append(header(formatVersion, body), '\n'), body...), err
}

func header(version int, body []byte) []byte {
	return fmt.Appendf(nil, versionFormat+checksumFormat, version, crc32.ChecksumIEEE(body))
}

func storeRelation(r *Relation) storedRelation {
	stored := storedRelation{ID: r.ID, Schema: r.Name.Schema, Name: r.Name.Name, Statistics: r.analysis}
	for i, column := range r.Columns {
		stored.Columns = append(stored.Columns, storedColumn{
			Name: column.Name, Field: r.fields[i], NotNull: column.NotNull, Default: column.Default,
			storedType: storeType(column.Type),
		})
	}
	if r.Buckets > 0 {
		stored.Buckets = &storedBuckets{Count: r.Buckets, Columns: r.BucketColumns, Hash: vector.PartitionHash}
	}
	for _, part := range r.Parts {
		stored.Files = append(stored.Files, storedFile{
			Name: part.file, Rows: part.rows, Bytes: part.bytes, Bucket: part.bucket,
		})
	}
	if r.View != nil {
		stored.Query = r.View.Text
		for _, read := range r.View.Reads {
			stored.Reads = append(stored.Reads, storedRead{
				read.Written.Schema, read.Written.Name, read.ID, read.Columns,
			})
		}
	}
	return stored
}

// decodeManifest trusts nothing in data. Path is for errors.
func decodeManifest(path string, data []byte) (*state, uint64, error) {
	first, body, _ := bytes.Cut(data, []byte("\n"))
	var version int
	if _, err := fmt.Sscanf(string(first), versionFormat, &version); err == nil && version > formatVersion {
		return nil, 0, sqlerr.New(sqlerr.FeatureNotSupported,
			"manifest \"%s\" has format version %d, and this Stagecut reads up to version %d",
			path, version, formatVersion)
	}
	loaded, lastID, err := decodeBody(version, body)
	if !bytes.Equal(first, header(max(version, 1), body)) {
		err = errors.New("its checksum does not match")
	}
	if err != nil {
		return nil, 0, sqlerr.New(sqlerr.DataCorrupted, "manifest \"%s\" is damaged: %w", path, err)
	}
	return loaded, lastID, nil
}

func decodeBody(version int, body []byte) (*state, uint64, error) {
	var m manifest
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields() // The next commit would drop them.
	if err := decoder.Decode(&m); err != nil {
		return nil, 0, err
	}
	s := &state{schemas: map[string]uint64{}, relations: map[Name]*Relation{}}
	maps.Copy(s.schemas, m.Schemas)
	files := map[string]bool{}
	for _, stored := range m.Relations {
		if version == 1 {
			stored.upgradeBuckets()
		}
		relation, err := stored.load(files)
		if err != nil {
			return nil, 0, fmt.Errorf("relation \"%s\": %w", stored.Name, err)
		}
		if s.relations[relation.Name] != nil || relation.ID == 0 || relation.ID > m.LastID {
			return nil, 0, fmt.Errorf("relation \"%s\" has no name and ID of its own", stored.Name)
		}
		s.relations[relation.Name] = relation
	}
	if !s.hasAllReferences() {
		return nil, 0, errors.New("it refers to a schema or a relation that it lacks")
	}
	return s, m.LastID, nil
}

func (s *state) hasAllReferences() bool {
	exists := map[uint64]bool{0: true}
	for _, relation := range s.relations {
		exists[relation.ID] = true
	}
	isMissing := func(read Reference) bool { return !exists[read.ID] }
	for name, relation := range s.relations {
		if s.schemas[name.Schema] == 0 || relation.View != nil && slices.ContainsFunc(relation.View.Reads, isMissing) {
			return false
		}
	}
	return true
}

// load checks a relation, and adds its files to those seen.
func (stored storedRelation) load(seen map[string]bool) (*Relation, error) {
	r := &Relation{
		Definition: &Definition{ID: stored.ID, Name: Name{stored.Schema, stored.Name}}, analysis: stored.Statistics,
	}
	for _, column := range stored.Columns {
		t, ok := column.sqlType(0)
		if !ok {
			return nil, fmt.Errorf("column \"%s\" has an unknown type", column.Name)
		}
		r.Columns = append(r.Columns, storage.Column{
			Name: column.Name, Type: t, NotNull: column.NotNull, Default: column.Default,
		})
		r.fields = append(r.fields, column.Field)
	}
	if buckets := stored.Buckets; buckets != nil {
		outside := func(column int) bool { return column < 0 || column >= len(r.Columns) }
		if buckets.Hash != vector.PartitionHash || buckets.Count < 1 || buckets.Count > MaxBuckets ||
			len(buckets.Columns) == 0 || slices.ContainsFunc(buckets.Columns, outside) {
			return nil, errors.New("its buckets are invalid")
		}
		r.Buckets, r.BucketColumns = buckets.Count, buckets.Columns
	}
	if r.analysis != nil && len(r.analysis.Distinct) != len(r.Columns) {
		return nil, errors.New("its statistics do not match its columns")
	}
	for _, file := range stored.Files {
		if !dataFileName.MatchString(file.Name) || seen[file.Name] || file.Rows < 1 || file.Bucket < 0 ||
			file.Bucket >= max(r.Buckets, 1) {
			return nil, fmt.Errorf("its entry for file \"%s\" is invalid", file.Name)
		}
		seen[file.Name] = true
		r.Parts = append(r.Parts, &Part{file: file.Name, rows: file.Rows, bytes: file.Bytes, bucket: file.Bucket})
	}
	if stored.Query != "" {
		r.View = &View{Text: stored.Query}
		for _, read := range stored.Reads {
			r.View.Reads = append(r.View.Reads, Reference{Name{read.Schema, read.Name}, read.ID, read.Columns})
		}
	}
	return r, nil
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
