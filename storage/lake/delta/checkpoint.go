package delta

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/spill"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/parquet"
	"github.com/stagecut/stagecut/storage/lake"
	"github.com/stagecut/stagecut/storage/objstore"
)

// checkpointColumns has one for each kind of action, with the fields that are kept.
var checkpointColumns = func() []lake.Column {
	text, long, integer, boolean := types.Of(types.Text), types.Of(types.Int8), types.Of(types.Int4),
		types.Of(types.Bool)
	texts, pairs := types.ArrayOf(text), types.MapOf(text, text)
	of := func(names string, each ...types.Type) types.Type {
		fields := make([]types.Field, len(each))
		for i, name := range strings.Fields(names) {
			fields[i] = types.Field{Name: name, Type: each[i]}
		}
		return types.StructOf(fields...)
	}
	vector := of("storageType pathOrInlineDv offset sizeInBytes cardinality", text, text, integer, integer, long)
	const entry = "path size dataChange deletionVector "
	return []lake.Column{
		lake.Named("add", of(entry+"partitionValues modificationTime stats tags clusteringProvider",
			text, long, boolean, vector, pairs, long, text, pairs, text)),
		// A tombstone needs no partition values, and those that delta-rs writes for one can be malformed.
		lake.Named("remove", of(entry+"deletionTimestamp", text, long, boolean, vector, long)),
		lake.Named("metaData", of("id name description format schemaString partitionColumns configuration createdTime",
			text, text, text, of("provider options", text, pairs), text, texts, pairs, long)),
		lake.Named("protocol",
			of("minReaderVersion minWriterVersion readerFeatures writerFeatures", integer, integer, texts, texts)),
		lake.Named("txn", of("appId version lastUpdated", text, long, long)),
		lake.Named("domainMetadata", of("domain configuration removed", text, text, boolean)),
		// It is last, since no checkpoint of ours has any.
		lake.Named("sidecar", of("path sizeInBytes", text, long)),
	}
}()

// applyCheckpoint reads the parts of one, and then the sidecars that they name.
func (r *replay) applyCheckpoint(ctx context.Context, store objstore.Store, parts []objstore.Object) error {
	for range 2 {
		read := make([][]action, len(parts))
		err := objstore.Each(ctx, len(parts), objstore.IsURL(r.Root), func(ctx context.Context, i int) (err error) {
			read[i], err = readCheckpoint(ctx, store, parts[i])
			return err
		})
		if err != nil {
			return err
		}
		actions, from := slices.Concat(read...), parts
		parts = nil
		for _, a := range actions {
			if a.Sidecar != nil {
				path := resolve(objstore.Join(r.Root, LogFolder+"/_sidecars"), a.Sidecar.Path)
				parts = append(parts, lake.Immutable(path, a.Sidecar.SizeInBytes, fmt.Sprint(from[0])))
			}
		}
		r.apply(actions)
	}
	return nil
}

// readCheckpoint decodes each row by way of its JSON, so that an action has one definition.
func readCheckpoint(ctx context.Context, store objstore.Store, part objstore.Object) (actions []action, err error) {
	if strings.HasSuffix(part.Path, ".json") {
		data, err := store.Get(ctx, part.Path)
		if err != nil {
			return nil, err
		}
		return parseActions(part.Path, data)
	}
	var text []byte
	err = lake.ReadRows(ctx, lake.FileOf(store, part), checkpointColumns, func(batch *vector.Batch) error {
		text = text[:0]
		for i, column := range batch.Columns {
			for _, row := range batch.Rows() {
				if !column.IsNull(int(row)) {
					text = append(append(append(text, `{"`...), checkpointColumns[i].Name...), `":`...)
					text = append(types.AppendJSON(text, column.Type, column.Value(int(row)), time.UTC), '}')
				}
			}
		}
		more, err := parseActions(part.Path, text)
		actions = append(actions, more...)
		return err
	})
	return actions, err
}

// state returns the actions that make the snapshot from nothing. A removed file is named for as long as VACUUM spares
// it.
func (s *Snapshot) state() []action {
	actions := []action{{Protocol: s.protocol}, {Metadata: s.schema.metadata}}
	for _, t := range s.txns {
		actions = append(actions, action{Txn: t})
	}
	for _, d := range s.domains {
		actions = append(actions, action{Domain: d})
	}
	for _, f := range s.files {
		kept := *f.add
		kept.DataChange, actions = false, append(actions, action{Add: &kept})
	}
	setting := cmp.Or(s.schema.Configuration["delta.deletedFileRetentionDuration"], "7 days")
	span, err := types.ParseInterval(strings.TrimPrefix(strings.ToLower(setting), "interval"))
	oldest := time.Now().AddDate(0, -int(span.Months), -int(span.Days)).UnixMilli() - span.Micros/1000
	for _, r := range s.tombstones {
		if err != nil || r.DeletionTimestamp >= oldest {
			actions = append(actions, action{Remove: r})
		}
	}
	return actions
}

// writeCheckpoint writes a classic one, which every reader takes.
func (s *Snapshot) writeCheckpoint(ctx context.Context, store objstore.Store) (err error) {
	defer sqlerr.Catch(&err)
	columns, actions := lake.Plain(checkpointColumns[:len(checkpointColumns)-1]), s.state()
	encoding, err := parquet.Format.NewEncoding(columns, format.WriteOptions{})
	if err != nil {
		return err
	}
	var file spill.Buffer
	defer file.Close()
	if err := encoding.Send(&file,
		func(emit vector.Emit) error { return emitActions(actions, columns, emit) }); err != nil {
		return err
	}
	log := objstore.Join(s.Root, LogFolder)
	if err := store.Put(ctx, objstore.Join(log, fmt.Sprintf("%020d.checkpoint.parquet", s.Version)), &file,
		objstore.IfAbsent); err != nil {
		return err
	}
	hint := fmt.Sprintf(`{"version":%d,"size":%d}`, s.Version, len(actions))
	return store.Put(ctx, objstore.Join(log, "_last_checkpoint"), strings.NewReader(hint), objstore.Replace)
}

func emitActions(actions []action, columns []storage.Column, emit vector.Emit) error {
	fields := make([]types.Field, len(columns))
	for i, c := range columns {
		fields[i] = types.Field{Name: c.Name, Type: c.Type}
	}
	rowType, batch := types.StructOf(fields...), vector.NewBatch(storage.TypesOf(columns))
	for some := range slices.Chunk(actions, vector.BatchRows) {
		batch.Reset()
		for _, a := range some {
			text, err := json.Marshal(a)
			row, rowErr := types.FromJSON(rowType, string(text), utc)
			if err := cmp.Or(err, rowErr); err != nil {
				return err
			}
			for i, value := range types.Elements(rowType, row.Bytes) {
				batch.Columns[i].AppendValue(value)
			}
		}
		batch.Len = len(some)
		if err := emit(batch); err != nil {
			return err
		}
	}
	return nil
}
