package spark

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/spark/carrier"
	"github.com/stagecut/stagecut/internal/spark/connect"
	"github.com/stagecut/stagecut/internal/spark/scalar"
	"github.com/stagecut/stagecut/internal/types"
	"github.com/stagecut/stagecut/internal/vector"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/parquet"
	"github.com/stagecut/stagecut/storage/parquet/column"
	"github.com/stagecut/stagecut/storage/parquet/format"
)

// maxSentBytes bounds the rows that travel with one query.
const maxSentBytes = 32 << 20

var escapeWildcards = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

// exactFiles reads files or folders as they are listed: no name is a pattern, and no folder adds a column.
func exactFiles(urls []string, fields []sparkField) connect.Relation {
	patterns := make([]string, len(urls))
	for i, url := range urls {
		patterns[i] = escapeWildcards.Replace(url)
	}
	return connect.Parquet(patterns, schemaOf(fields), map[string]string{"recursiveFileLookup": "true"})
}

// sources are the tables of one query. Paths and the names of fields reach Spark as parts of
// views, outside the query's text.
type sources struct {
	Statement
	paths     paths
	prefix    string
	views     map[string]connect.Relation
	sentBytes int
}

func (c *Cluster) newSources(s Statement) *sources {
	// Views are shared by the session's queries, so their names must not repeat.
	return &sources{Statement: s, paths: c.paths, prefix: "t" + rand.Text(), views: map[string]connect.Relation{}}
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
			items[i] = w.As(fieldName(read.Index), read.Column.Of)
		}
		return []string{s.view(table.relation, len(table.columns), items)}, nil
	}
	files, isParquet := parquet.Locate(scan.Table, scan.Read)
	obstacle := "It is in memory or in CSV files."
	if isParquet {
		obstacle = findObstacle(scan, files)
	}
	if obstacle != "" || len(files) == 0 {
		return s.send(scan, w, obstacle)
	}
	return s.read(scan, files, w)
}

// findObstacle says why Spark cannot read some files as we do, or returns "".
func findObstacle(scan *logical.Scan, files []parquet.Located) string {
	for _, file := range files {
		if name := filepath.Base(file.Path); strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") || strings.Contains(name, ":") {
			return fmt.Sprintf("Spark does not read a file named %q.", name)
		}
		for i, source := range file.Sources {
			if c := scan.Read[i].Column; source.Field != nil && !isReadable(source.Field, c.Of) {
				return fmt.Sprintf("Spark does not read the Parquet type of column %q.", c.Name)
			}
		}
	}
	return ""
}

func isReadable(field *column.Field, as types.Type) bool {
	leaf, stored := field.Values(), field.Type()
	if leaf == nil || field.Shape == column.Scalar && leaf.Name != field.Name {
		return false
	}
	switch leaf.Meaning {
	case format.Time, format.Interval, format.UUID, format.Float16, format.AlwaysNull:
		return false
	case format.Decimal:
		return stored.Precision > 0
	case format.Timestamp:
		return leaf.Unit != format.Nanos || field.Shape == column.Scalar
	}
	return stored.Kind != types.Bytea && stored.Elem != types.Bytea || as == stored
}

// sparkField is a column in Spark's JSON form of a schema.
type sparkField struct {
	Name     string          `json:"name"`
	Type     json.RawMessage `json:"type"`
	Nullable bool            `json:"nullable"`
}

func schemaOf(fields []sparkField) string {
	if len(fields) == 0 {
		// A column that no file has is read as NULL.
		fields = []sparkField{{"\x01", jsonType(types.Of(types.Bool)), true}}
	}
	list, _ := json.Marshal(fields) // It holds only strings and our own JSON.
	return `{"type":"struct","fields":` + string(list) + "}"
}

func jsonType(t types.Type) json.RawMessage {
	if t.Kind == types.Array {
		return fmt.Appendf(nil, `{"type":"array","containsNull":true,"elementType":%s}`, jsonType(t.Element()))
	}
	return strconv.AppendQuote(nil, carrier.SparkType(t))
}

// read has the cluster read files. Those with the same types and constants are read together.
func (s *sources) read(scan *logical.Scan, files []parquet.Located, w *scalar.Writer) (queries []string, _ error) {
	type group struct {
		fields      []sparkField
		items, urls []string
	}
	var groups []*group
	byForm, repeats := map[string]*group{}, map[string]int{}
	for _, file := range files {
		url, err := s.paths.remote(file.Path)
		if err != nil {
			return nil, err
		}
		g := &group{}
		g.fields, g.items = columnsOf(file, scan, w)
		// Within one group, Spark would read a file that is listed twice only once.
		repeats[url]++
		form := fmt.Sprint(repeats[url], schemaOf(g.fields), g.items)
		if byForm[form] == nil {
			byForm[form], groups = g, append(groups, g)
		}
		byForm[form].urls = append(byForm[form].urls, url)
	}
	for _, g := range groups {
		queries = append(queries, s.view(exactFiles(g.urls, g.fields), max(len(g.fields), 1), g.items))
	}
	return queries, nil
}

// columnsOf returns the fields to read from a file, and how they make the columns of a scan.
func columnsOf(file parquet.Located, scan *logical.Scan, w *scalar.Writer) (fields []sparkField, items []string) {
	for i, source := range file.Sources {
		wanted := scan.Read[i].Column.Of
		if source.Field == nil {
			items = append(items, w.Literal(wanted, source.Constant))
			continue
		}
		value, stored := fieldName(len(fields)), source.Field.Type()
		switch leaf := source.Field.Values(); {
		case leaf.Meaning == format.Timestamp && leaf.Unit == format.Nanos:
			stored = types.Of(types.Int8)
			value = scalar.Fill(fmt.Sprintf("timestamp_micros(IF($1 IN (%d, -%[1]d), $1, $1 div 1000 - int($1 %% 1000 < 0)))", types.InfiniteTimestamp), value)
		case carrier.SparkType(stored) != carrier.SparkType(wanted):
			value = w.Cast(value, stored, wanted, false)
		}
		fields, items = append(fields, sparkField{source.Field.Name, jsonType(stored), true}), append(items, value)
	}
	return fields, items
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
	planned, err := scan.Table.Scan(storage.ScanRequest{Columns: scan.Read, Output: output, Env: s.Env, Partitions: 1, BatchRows: vector.BatchRows})
	if err != nil {
		return nil, err
	}
	// The last column is there for a scan that has no other.
	encoder, row := carrier.NewWriter(append(expr.Types(output), types.Of(types.Bool))), make([]types.Value, len(output)+1)
	emit := func(batch *vector.Batch) error {
		for _, at := range batch.Rows() {
			for i, v := range batch.Columns {
				row[i] = v.Value(int(at))
			}
			encoder.Append(row)
		}
		if s.sentBytes+encoder.Flush() > maxSentBytes {
			return scalar.Unsupported("sending more than %d MB of table %s with a query", maxSentBytes>>20, scan.Table.Name()).
				WithDetail("%s", obstacle).WithHint("COPY it to Parquet under SET engine = 'local', and query that.")
		}
		return s.Context.Err()
	}
	for partition := range planned.Partitions() {
		if err := planned.Read(storage.Read{Context: s.Context, Partition: partition, Env: s.Env, Memory: s.Memory}, emit); err != nil {
			return nil, err
		}
	}
	stream, err := encoder.Finish()
	s.sentBytes += len(stream)
	return []string{s.view(connect.Local(stream), len(row), items)}, err
}
