package spark

import (
	"crypto/rand"
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/engine/backend"
	"github.com/stagecut/stagecut/engine/backend/spark/carrier"
	"github.com/stagecut/stagecut/engine/backend/spark/connect"
	"github.com/stagecut/stagecut/engine/backend/spark/scalar"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/parquet"
)

// maxSentBytes bounds the rows that travel with one query.
const maxSentBytes = 32 << 20

// sources are the tables of one query. Paths and the names of fields reach Spark as parts of
// views, outside the query's text.
type sources struct {
	backend.Request
	*Cluster
	prefix    string
	views     map[string]connect.Relation
	sentBytes int
}

func (c *Cluster) newSources(s backend.Request) *sources {
	// Views are shared by the session's queries, so their names must not repeat.
	return &sources{Request: s, Cluster: c, prefix: "t" + rand.Text(), views: map[string]connect.Relation{}}
}

// view returns a query over a relation, whose columns it calls f0, f1 and so on.
func (s *sources) view(relation connect.Relation, columns int, items []string) string {
	name, names := s.prefix+"_"+strconv.Itoa(len(s.views)), make([]string, columns)
	for i := range names {
		names[i] = fieldName(i)
	}
	if s.views[name] = relation.Rename(names); len(items) == 0 {
		items = []string{"1"}
	}
	return "SELECT " + strings.Join(items, ", ") + " FROM " + name
}

func fieldName(i int) string { return "f" + strconv.Itoa(i) }

// scan implements [translate.Tables].
func (s *sources) scan(scan *logical.Scan, w *scalar.Writer) ([]string, error) {
	if table, ok := scan.Table.(*urlTable); ok {
		items := make([]string, len(scan.Read))
		for i, read := range scan.Read {
			value := fieldName(read.Index)
			// The writer is unknown, and some get the bounds of these types wrong.
			if t := read.Column.Of; t.IsFloat() || t.Kind == types.Numeric {
				value = withoutPushdown(value)
			}
			items[i] = w.As(value, read.Column.Of)
		}
		return []string{s.view(table.relation, len(table.columns), items)}, nil
	}
	files, isParquet := parquet.Locate(scan.Table, scan.Read)
	obstacle := "It is in memory, in text or Arrow files, or a Delta or Iceberg table."
	if isParquet {
		files = withoutExcluded(scan, files)
		obstacle = findObstacle(scan, files)
	}
	if obstacle != "" || len(files) == 0 {
		return s.send(scan, w, obstacle)
	}
	return s.read(scan, files, w)
}

// send puts a table's rows in the request, for a table that the cluster cannot read.
func (s *sources) send(scan *logical.Scan, w *scalar.Writer, obstacle string) ([]string, error) {
	output, items := scan.Columns(), make([]string, len(scan.Read))
	for i, c := range output {
		items[i] = w.As(fieldName(i), c.Of)
	}
	if w.Err() != nil {
		return nil, w.Err()
	}
	planned, err := scan.Table.Scan(storage.ScanRequest{
		Columns: scan.Read, Output: output, Env: s.Env, Partitions: 1, BatchRows: vector.BatchRows,
	})
	if err != nil {
		return nil, err
	}
	// The last column is there for a scan that has no other.
	columns, filler := append(expr.Types(output), types.Of(types.Bool)), vector.New(types.Of(types.Bool))
	encoder := carrier.NewWriter(columns)
	emit := func(batch *vector.Batch) error {
		filler.Fill(types.Value{}, batch.Len)
		padded := vector.Batch{Columns: append(slices.Clip(batch.Columns), filler), Len: batch.Len, Sel: batch.Sel}
		if err := encoder.Write(&padded); err != nil {
			return err
		}
		if s.sentBytes+encoder.Size() > maxSentBytes {
			return scalar.Unsupported("sending more than %d MB of table %s with a query", maxSentBytes>>20,
				scan.Table.Name()).
				WithDetail("%s", obstacle).WithHint("COPY it to Parquet under SET engine = 'local', and query that.")
		}
		return s.Context.Err()
	}
	for partition := range planned.Partitions() {
		if err := planned.Read(storage.Read{Context: s.Context, Partition: partition, Env: s.Env, Memory: s.memory},
			emit); err != nil {
			return nil, err
		}
	}
	stream, err := encoder.Finish()
	s.sentBytes += len(stream)
	return []string{s.view(connect.Local(stream), len(columns), items)}, err
}
