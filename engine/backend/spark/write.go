package spark

import (
	"slices"
	"strconv"

	"github.com/stagecut/stagecut/engine/backend/spark/connect"
	"github.com/stagecut/stagecut/engine/backend/spark/scalar"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Output is a new folder of Parquet files.
type Output struct {
	// Path is a URL, or else a path of ours that SQL may write to.
	Path  string
	Names []string
	// PartitionBy lists columns by position.
	PartitionBy []int
	Compression string
	// GroupRows, if not zero, is the most rows in a row group.
	GroupRows int
}

// Write has the cluster write a query's rows, and returns their number.
func (c *Cluster) Write(s Statement, out Output) (rows int64, err error) {
	url := out.Path
	if IsURL(url) {
		err = c.paths.check(url)
	} else {
		url, err = c.paths.remote(url)
	}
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
	options := map[string]string{"compression": out.Compression}
	if out.GroupRows > 0 {
		options["parquet.block.row.count.limit"] = strconv.Itoa(out.GroupRows)
	}
	if err := c.run(s, relation.Rename(out.Names).WriteParquet(url, keys, options), nil, nil); err != nil {
		return 0, err
	}
	// Spark does not say how many rows it wrote, but the files' footers do.
	written := c.newSources(s)
	count := connect.SQL(written.view(layout{fields: []sparkField{noField}}.exactFiles([]string{url}), 1, []string{"count(1)"}), written.views)
	err = c.run(s, count.Query(), []types.Type{types.Of(types.Int8)}, func(batch *vector.Batch) error {
		rows = batch.Columns[0].Value(0).Int
		return nil
	})
	return rows, err
}

func (c *Cluster) run(s Statement, plan connect.Plan, columns []types.Type, emit vector.Emit) error {
	rows, err := c.start(s, plan, columns)
	if err != nil {
		return err
	}
	defer rows.Close()
	return rows.Each(emit)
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
	case slices.Contains([]types.Kind{types.Time, types.Interval, types.UUID, types.JSON, types.JSONB}, t.Kind):
		return w.Refuse("writing type %s to Parquet", t.Name())
	}
	return value
}
