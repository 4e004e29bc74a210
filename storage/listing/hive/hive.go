// Package hive writes and reads the names of folders such as year=2024. It is an engine part, not supported API.
package hive

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
)

// Null stands for NULL in the name of a folder.
const Null = "__HIVE_DEFAULT_PARTITION__"

// Folder returns the name of the folder for the rows in which a column has a value.
func Folder(column storage.Column, value types.Value) string {
	if value.Null {
		return escape(column.Name) + "=" + Null
	}
	return escape(column.Name) + "=" + escape(textOf(column.Type, value))
}

func textOf(t types.Type, value types.Value) string {
	if t.Kind == types.Bool {
		return fmt.Sprint(value.Bool)
	}
	return string(types.AppendText(nil, t, value, nil))
}

func escape(text string) string {
	escaped := strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
	// These would hide the folder, or pass for NULL.
	if strings.HasPrefix(escaped, ".") || escaped == Null || strings.EqualFold(escaped, "null") {
		return fmt.Sprintf("%%%02X%s", escaped[0], escaped[1:])
	}
	return escaped
}

// unescape leaves alone a name in which % is not an escape, such as 100%.
func unescape(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}

// Keys returns the keys of the key=value folders that a file lies in, and their values as text.
func Keys(path string) (keys []string, values []types.Value, err error) {
	for folder := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(path)), "/") {
		key, text, found := strings.Cut(folder, "=")
		if !found || key == "" {
			continue
		}
		key = unescape(key)
		value := types.Null
		if text != Null && !strings.EqualFold(text, "null") {
			value = types.Value{Bytes: unescape(text)}
		}
		if types.CheckText(key+"="+value.Bytes) != nil {
			return nil, nil, sqlerr.New(sqlerr.CharacterNotInRepertoire,
				"the name of folder %q does not decode to UTF-8 text", folder)
		}
		if outer := slices.Index(keys, key); outer >= 0 {
			values[outer] = value
		} else {
			keys, values = append(keys, key), append(values, value)
		}
	}
	return keys, values, nil
}

// Columns returns the partition columns of some files, and puts each file's values in rows.
func Columns(paths []string, rows [][]types.Value, typed bool) ([]storage.Column, error) {
	var names []string
	for i, path := range paths {
		keys, values, err := Keys(path)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			names = keys
		}
		for _, name := range names {
			if at := slices.Index(keys, name); at >= 0 {
				rows[i] = append(rows[i], values[at])
			}
		}
		if len(keys) != len(names) || len(rows[i]) != len(names) {
			return nil, sqlerr.New(sqlerr.DatatypeMismatch, "%q and %q have different partition columns",
				paths[0], path).
				WithHint("read_parquet and read_csv ignore folders' names with hive_partitioning => false.")
		}
	}
	columns := make([]storage.Column, len(names))
	for i, name := range names {
		columns[i] = storage.Column{Name: name, Type: types.Of(types.Text)}
		if typed {
			columns[i].Type = inferPartition(rows, i)
		}
	}
	return columns, nil
}
