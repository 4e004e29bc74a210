package spark

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/engine/backend/spark/carrier"
	"github.com/stagecut/stagecut/engine/backend/spark/connect"
	"github.com/stagecut/stagecut/engine/backend/spark/scalar"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/storage/format/parquet"
	"github.com/stagecut/stagecut/storage/format/parquet/column"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

var escapeWildcards = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

// noField stands in where no field is read. A column that no file has is read as NULL.
var noField = sparkField{"\x01", jsonType(types.Of(types.Bool)), true}

// layout says how Spark reads a file.
type layout struct {
	// fields are the file's own, and then one for each folder below base, unless that is empty.
	fields []sparkField
	base   string
	// items make the columns of a scan of them.
	items []string
}

// exactFiles reads files or folders as they are listed: no name is a pattern.
func (l layout) exactFiles(urls []string) connect.Relation {
	patterns := make([]string, len(urls))
	for i, url := range urls {
		patterns[i] = escapeWildcards.Replace(url)
	}
	options := map[string]string{"basePath": l.base}
	if l.base == "" {
		options = map[string]string{"recursiveFileLookup": "true"} // No folder adds a column.
	}
	return connect.Parquet(patterns, schemaOf(l.fields), options)
}

// findObstacle says why Spark cannot read some files as we do, or returns "".
func findObstacle(scan *logical.Scan, files []parquet.Located) string {
	for _, file := range files {
		if name := filepath.Base(file.Path); strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") ||
			strings.Contains(name, ":") {
			return fmt.Sprintf("Spark does not read a file named %q.", name)
		}
		if file.IsRemote {
			return "It lies in an object store, where only its URL under --spark-allow leads the cluster."
		}
		if file.HasDeleted {
			return "Spark would read its deleted rows, until VACUUM has removed them."
		}
		for i, source := range file.Sources {
			switch c := scan.Read[i].Column; {
			case source.Field != nil && !isReadable(source.Field, c.Of):
				return fmt.Sprintf("Spark does not read the Parquet type of column %q.", c.Name)
			case source.HasSplitBytes:
				return fmt.Sprintf("Spark does not read the encoding of column %q, BYTE_STREAM_SPLIT.", c.Name)
			case source.MayNotFit:
				return fmt.Sprintf("Spark could round the values of column %q to double precision.", c.Name)
			}
		}
	}
	return ""
}

func isReadable(field *column.Field, as types.Type) bool {
	leaf, stored := field.Values(), field.Type()
	if leaf == nil || leaf.NeedsMetadata() || field.Shape == column.Scalar && leaf.Name != field.Name || field.IsInner {
		return false
	}
	switch leaf.Meaning {
	case meta.Time, meta.Interval, meta.UUID, meta.Float16, meta.AlwaysNull:
		return false
	case meta.Decimal:
		return stored.Precision > 0 && !as.HasNanos()
	case meta.Timestamp:
		return leaf.Unit != meta.Nanos && !as.HasNanos() || field.Shape == column.Scalar && as == stored
	}
	return stored.Kind != types.Bytea && stored.Element().Kind != types.Bytea || as == stored
}

// sparkField is a column in Spark's JSON form of a schema.
type sparkField struct {
	Name     string          `json:"name"`
	Type     json.RawMessage `json:"type"`
	Nullable bool            `json:"nullable"`
}

func schemaOf(fields []sparkField) string {
	list, _ := json.Marshal(fields) // It holds only strings and our own JSON.
	return `{"type":"struct","fields":` + string(list) + "}"
}

func jsonType(t types.Type) json.RawMessage {
	if t.Kind == types.Array {
		return fmt.Appendf(nil, `{"type":"array","containsNull":true,"elementType":%s}`, jsonType(t.Element()))
	}
	return strconv.AppendQuote(nil, carrier.SparkType(t))
}

// read has the cluster read files. Those with the same layout are read together.
func (s *sources) read(scan *logical.Scan, files []parquet.Located, w *scalar.Writer) (queries []string, _ error) {
	type group struct {
		layout
		urls []string
	}
	var groups []*group
	byForm, repeats := map[string]*group{}, map[string]int{}
	for _, file := range files {
		url, err := s.paths.remote(file.Path)
		if err != nil {
			return nil, err
		}
		g := &group{layout: layoutOf(file, scan, w)}
		g.useFolders(url, file, scan)
		// Within one group, Spark would read a file that is listed twice only once.
		repeats[url]++
		form := fmt.Sprint(repeats[url], schemaOf(g.fields), g.items, g.base)
		if byForm[form] == nil {
			byForm[form], groups = g, append(groups, g)
		}
		byForm[form].urls = append(byForm[form].urls, url)
	}
	for _, g := range groups {
		queries = append(queries, s.view(g.exactFiles(g.urls), len(g.fields), g.items))
	}
	return queries, nil
}

// withoutPushdown keeps Spark from skipping rows by a field's statistics, as it does for filters on a bare field.
func withoutPushdown(field string) string { return "greatest(" + field + ", " + field + ")" }

// layoutOf writes the columns that a file does not store as constants.
func layoutOf(file parquet.Located, scan *logical.Scan, w *scalar.Writer) layout {
	var fields []sparkField
	var items []string
	for i, source := range file.Sources {
		wanted := scan.Read[i].Column.Of
		if w.Type(wanted); source.Field == nil { // It refuses an enum by its name.
			items = append(items, w.Literal(wanted, source.Constant))
			continue
		}
		value, stored := fieldName(len(fields)), source.Field.Type()
		if source.HasMisleadingStatistics && source.Field.Shape == column.Scalar {
			value = withoutPushdown(value)
		}
		switch leaf := source.Field.Values(); {
		case leaf.Meaning == meta.Timestamp && leaf.Unit == meta.Nanos:
			stored = types.Of(types.Int8)
			value = w.As(scalar.Fill(fmt.Sprintf("CAST($1 AS decimal(20,0)) * IF($1 IN (%d, -%[1]d), 1000, 1)",
				types.InfiniteTimestamp), value), wanted)
		case leaf.Meaning == meta.Decimal && leaf.Physical == meta.ByteArray && source.Field.Shape == column.Scalar:
			// Spark takes bytes of varying length only for a wide decimal.
			exact := w.As(value, stored)
			value, stored = w.Cast(exact, stored, wanted, false), types.Decimal(types.MaxPrecision, int(stored.Scale))
		case carrier.SparkType(stored) != carrier.SparkType(wanted):
			value = w.Cast(value, stored, wanted, false)
		}
		fields, items = append(fields, sparkField{source.Field.Name, jsonType(stored), true}), append(items, value)
	}
	if len(fields) == 0 {
		fields = append(fields, noField)
	}
	return layout{fields: fields, items: items}
}
