package spark

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/engine/backend"
	"github.com/stagecut/stagecut/engine/backend/spark/connect"
	"github.com/stagecut/stagecut/engine/backend/spark/scalar"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
)

// Write implements [backend.Backend]. The cluster writes Parquet files itself. Any other sink gets the rows here.
func (c *Cluster) Write(s backend.Request) (rows int64, err error) {
	write := s.Query.Root.(*logical.Write)
	s.Query = write.Query()
	if sink, ok := write.Sink.(backend.ParquetSink); ok && sink.ParquetFiles() != nil {
		return c.writeParquet(s, sink.ParquetFiles())
	}
	return backend.Fill(s.Context, write.Sink, func() error {
		stream, err := c.Start(s)
		if err != nil {
			return err
		}
		defer stream.Close()
		task := storage.Write{Memory: c.memory, Checkpoint: s.Context.Err}
		return write.Sink.Write(task, func(emit vector.Emit) error { return vector.Drain(stream, emit) })
	})
}

// destination returns the URL at which the cluster is to write.
func (c *Cluster) destination(out *backend.ParquetFiles) (string, error) {
	switch {
	case out.Overwrite:
		return "", sqlerr.Unsupported("OVERWRITE on Spark").WithHint("Write to a new path.")
	case IsURL(out.Path):
		return out.Path, c.paths.check(out.Path)
	}
	path, err := out.Claim()
	if err != nil {
		return "", err
	}
	return c.paths.remote(path)
}

func (c *Cluster) writeParquet(s backend.Request, out *backend.ParquetFiles) (rows int64, err error) {
	url, err := c.destination(out)
	if err != nil {
		return 0, err
	}
	relation, err := c.translate(s, func(w *scalar.Writer, i int, value string) string {
		return stored(w, value, s.Query.Output[i].Of, slices.Contains(out.PartitionBy, i))
	})
	if err != nil {
		return 0, err
	}
	var keys []string
	for _, i := range out.PartitionBy {
		keys = append(keys, out.Names[i])
	}
	options := map[string]string{"compression": string(cmp.Or(out.Compression, format.Snappy))}
	for _, option := range out.Options {
		if option.Name != "row_group_size" {
			return 0, scalar.Unsupported("COPY option %q", option.Name)
		}
		options["parquet.block.row.count.limit"] = option.Values[0]
	}
	if err := c.run(s, relation.Rename(out.Names).WriteParquet(url, keys, options), nil, nil); err != nil {
		return 0, err
	}
	// Spark does not say how many rows it wrote, but the files' footers do.
	written := c.newSources(s)
	count := connect.SQL(written.view(layout{fields: []sparkField{noField}}.exactFiles([]string{url}), 1,
		[]string{"count(1)"}), written.views)
	err = c.run(s, count.Query(), []types.Type{types.Of(types.Int8)}, func(batch *vector.Batch) error {
		rows = batch.Columns[0].Value(0).Int
		return nil
	})
	return rows, err
}

func (c *Cluster) run(s backend.Request, plan connect.Plan, columns []types.Type, emit vector.Emit) error {
	rows, err := c.start(s, plan, columns)
	if err != nil {
		return err
	}
	defer rows.Close()
	return vector.Drain(rows, emit)
}

// stored returns a column in the form that reads back as it was.
func stored(w *scalar.Writer, value string, t types.Type, isKey bool) string {
	switch class := scalar.Class(t); {
	case isKey && class == "text" && t.Kind != types.Char:
		// Spark's folders for these would read back as NULL.
		refusal := scalar.Fail(sqlerr.FeatureNotSupported,
			scalar.Unsupported("PARTITION_BY of an empty string or the word NULL").Message)
		return scalar.Fill("IF(upper($1) IN ('', 'NULL', '__HIVE_DEFAULT_PARTITION__'), "+refusal+", $1)", value)
	case isKey && class == "date":
		return w.Cast(value, t, types.Of(types.Text), true)
	case isKey && class != "int" && class != "bool" && class != "numeric":
		return w.Refuse("PARTITION_BY of type %s", t.Name())
	case t.Kind == types.Timestamp:
		return "CAST(" + value + " AS timestamp_ntz)"
	case t.Kind == types.Array:
		return "transform(" + value + ", e -> " + stored(w, "e", t.Element(), false) + ")"
	case t.IsNested(), t.HasNanos(),
		slices.Contains([]types.Kind{types.Time, types.Interval, types.UUID, types.JSON, types.JSONB}, t.Kind):
		return w.Refuse("writing type %s to Parquet", t.Name())
	}
	return value
}
