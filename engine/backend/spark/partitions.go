package spark

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/storage/format/parquet"
	"github.com/stagecut/stagecut/storage/listing/hive"
	"github.com/stagecut/stagecut/storage/prune"
)

// withoutExcluded drops the files whose constant columns fail a scan's filters. One always stays, to be read for no
// rows.
func withoutExcluded(scan *logical.Scan, all []parquet.Located) []parquet.Located {
	columns, condition := scan.Columns(), expr.Conjoin(scan.Filters)
	kept := slices.DeleteFunc(slices.Clone(all), func(file parquet.Located) bool {
		return prune.Rows(func(column *expr.Column) *prune.Bounds {
			if at := slices.Index(columns, column); at >= 0 && file.Sources[at].Field == nil {
				return new(prune.Exactly(file.Sources[at].Constant))
			}
			return &prune.Bounds{}
		}).Judge(condition)&prune.True == 0
	})
	if len(kept) == 0 {
		return all[:min(len(all), 1)]
	}
	return kept
}

var partitionFolder = regexp.MustCompile(`^([A-Za-z]\w*)=(.+)$`)

// useFolders has Spark take constants from the names of the key=value folders around a file, where it would
// read those as we do. Files of many partitions then share a layout, and so one scan that Spark can prune.
func (l *layout) useFolders(fileURL string, file parquet.Located, scan *logical.Scan) {
	var keys, texts []string
	base, _ := path.Split(fileURL)
	for {
		above, folder := path.Split(strings.TrimSuffix(base, "/"))
		parts := partitionFolder.FindStringSubmatch(folder)
		matches := func(f sparkField) bool { return f.Name == parts[1] }
		if parts == nil || slices.Contains(keys, parts[1]) || slices.ContainsFunc(l.fields, matches) {
			break
		}
		base, keys, texts = above, slices.Insert(keys, 0, parts[1]), slices.Insert(texts, 0, parts[2])
	}
	folders := make([]sparkField, len(keys))
	for at, key := range keys {
		folders[at] = sparkField{key, jsonType(types.Of(types.Text)), true}
	}
	for i, read := range scan.Read {
		source, at := file.Sources[i], slices.Index(keys, scan.Table.Columns()[read.Index].Name)
		if source.Field == nil && at >= 0 && readsAlike(texts[at], read.Column.Of, source.Constant) {
			folders[at].Type, l.items[i], l.base = jsonType(read.Column.Of), fieldName(len(l.fields)+at), base
		}
	}
	if l.base != "" {
		l.fields = append(l.fields, folders...)
	}
}

// readsAlike reports whether Spark takes the text in a folder's name for a value.
func readsAlike(name string, t types.Type, value types.Value) bool {
	if !slices.Contains([]types.Kind{types.Int8, types.Date, types.Text}, t.Kind) {
		return false
	}
	if value.Null {
		return name == hive.Null
	}
	text := string(types.AppendText(nil, t, value, nil))
	if t.Kind != types.Text {
		return name == text && (t.Kind != types.Date || len(text) == len("2000-01-01"))
	}
	// Spark takes each escaped byte for a character.
	unescaped, err := url.PathUnescape(name)
	return err == nil && unescaped == text && text != hive.Null &&
		(name == text || !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }))
}
