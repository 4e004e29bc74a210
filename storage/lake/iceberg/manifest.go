package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/hamba/avro/v2"
	"github.com/hamba/avro/v2/ocf"

	"github.com/stagecut/stagecut/storage/lake"
	"github.com/stagecut/stagecut/storage/objstore"
)

// manifestFile is an entry of a manifest list.
type manifestFile struct {
	Path         string `avro:"manifest_path"`
	Length       int64  `avro:"manifest_length"`
	SpecID       int    `avro:"partition_spec_id"`
	Content      int    `avro:"content"`
	Sequence     int64  `avro:"sequence_number"`
	AddedRows    any    `avro:"added_rows_count"`
	ExistingRows any    `avro:"existing_rows_count"`
	Partitions   *[]struct {
		ContainsNull bool    `avro:"contains_null"`
		Lower        *[]byte `avro:"lower_bound"`
		Upper        *[]byte `avro:"upper_bound"`
	} `avro:"partitions"`
}

// What a file holds, and the status of an entry that is gone.
const (
	data = iota
	positionDeletes
	equalityDeletes

	deletedStatus = 2
)

type pairs[T any] []struct {
	ID    int32 `avro:"key"`
	Value T     `avro:"value"`
}

func (p *pairs[T]) get(id int32) (value T, found bool) {
	for i := 0; p != nil && i < len(*p); i++ {
		if (*p)[i].ID == id {
			return (*p)[i].Value, true
		}
	}
	return value, false
}

// entry is one of a manifest.
type entry struct {
	Status   int    `avro:"status"`
	Sequence *int64 `avro:"sequence_number"`
	File     struct {
		Content     int            `avro:"content"`
		Path        string         `avro:"file_path"`
		Format      string         `avro:"file_format"`
		Partition   map[string]any `avro:"partition"`
		Rows        int64          `avro:"record_count"`
		Size        int64          `avro:"file_size_in_bytes"`
		Nulls       *pairs[int64]  `avro:"null_value_counts"`
		Lower       *pairs[[]byte] `avro:"lower_bounds"`
		Upper       *pairs[[]byte] `avro:"upper_bounds"`
		Key         *[]byte        `avro:"key_metadata"`
		EqualityIDs any            `avro:"equality_ids"`
		Referenced  *string        `avro:"referenced_data_file"`
		Offset      *int64         `avro:"content_offset"`
		Length      *int64         `avro:"content_size_in_bytes"`
	} `avro:"data_file"`
	// partition has each field's value in binary form, or nil for NULL.
	partition [][]byte
}

// manifest is the entries that are not deleted, with the spec that it names itself.
type manifest struct {
	entries []*entry
	specID  int
}

// Cache keeps manifests and their lists, which never change.
type Cache struct {
	lists     lake.Cache[objstore.Object, []manifestFile]
	manifests lake.Cache[objstore.Object, *manifest]
}

var avroLimits = avro.Config{MaxByteSliceSize: 64 << 20, MaxSliceAllocSize: 1 << 20}.Freeze()

func readAvro[T any](ctx context.Context, store objstore.Store, path string) (_ []*T, _ *ocf.Decoder, err error) {
	content, err := store.Get(ctx, path)
	if err != nil {
		return nil, nil, err
	}
	decoder, err := ocf.NewDecoder(bytes.NewReader(content), ocf.WithDecoderConfig(avroLimits),
		ocf.WithDecoderSchemaCache(new(avro.SchemaCache)))
	var records []*T
	for err == nil && decoder.HasNext() {
		records = append(records, new(T))
		err = cmp.Or(decoder.Decode(records[len(records)-1]), ctx.Err())
	}
	if err == nil {
		err = decoder.Error()
	}
	if err != nil {
		return nil, nil, lake.Damaged(path, err)
	}
	return records, decoder, nil
}

func (t *table) readList(ctx context.Context, s *snapshot) (list []manifestFile, _ error) {
	for _, path := range s.Manifests {
		list = append(list, manifestFile{Path: path, SpecID: -1})
	}
	if s.ManifestList == "" {
		return list, nil
	}
	object := t.object(s.ManifestList, 0)
	object.Lineage += " " + s.ID.String()
	if list = t.cache.lists.Get(object); list != nil {
		return list, nil
	}
	records, _, err := readAvro[manifestFile](ctx, t.store, object.Path)
	for _, record := range records {
		list = append(list, *record)
	}
	if err == nil {
		t.cache.lists.Put(object, list, len(list))
	}
	return list, err
}

func (t *table) readManifest(ctx context.Context, listed manifestFile) (*manifest, error) {
	object := t.object(listed.Path, listed.Length)
	if m := t.cache.manifests.Get(object); m != nil {
		return m, nil
	}
	entries, decoder, err := readAvro[entry](ctx, t.store, object.Path)
	if err != nil {
		return nil, err
	}
	m := &manifest{entries: slices.DeleteFunc(entries, func(e *entry) bool { return e.Status == deletedStatus })}
	m.specID, _ = strconv.Atoi(string(decoder.Metadata()["partition-spec-id"])) // Without one it is the first.
	fields := fieldsOf(fieldOf(fieldOf(decoder.Schema(), "data_file"), "partition"))
	for _, e := range m.entries {
		e.partition = make([][]byte, len(fields))
		for i, f := range fields {
			if e.partition[i], err = encode(e.File.Partition[f.Name()], f.Type()); err != nil {
				return nil, lake.Damaged(object.Path, err)
			}
		}
		e.File.Partition = nil
	}
	t.cache.manifests.Put(object, m, len(m.entries))
	return m, nil
}

func fieldsOf(schema avro.Schema) []*avro.Field {
	if record, ok := schema.(*avro.RecordSchema); ok {
		return record.Fields()
	}
	return nil
}

func fieldOf(schema avro.Schema, name string) avro.Schema {
	for _, f := range fieldsOf(schema) {
		if f.Name() == name {
			return f.Type()
		}
	}
	return nil
}

// numbers returns those in a value whose Avro type differs between writers: optional or not, int or long.
func numbers(value any) (all []int64) {
	switch v := value.(type) {
	case int:
		return []int64{int64(v)}
	case int64:
		return []int64{v}
	case []any:
		for _, inner := range v {
			all = append(all, numbers(inner)...)
		}
	case map[string]any:
		return numbers(slices.Collect(maps.Values(v)))
	}
	return all
}
