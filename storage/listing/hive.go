package listing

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

// HiveNull stands for NULL in the name of a folder.
const HiveNull = "__HIVE_DEFAULT_PARTITION__"

// HiveFolder returns the name of the folder for the rows in which a column has a value.
func HiveFolder(column storage.Column, value types.Value) string {
	if value.Null {
		return hiveEscape(column.Name) + "=" + HiveNull
	}
	return hiveEscape(column.Name) + "=" + hiveEscape(hiveText(column.Type, value))
}

func hiveText(t types.Type, value types.Value) string {
	if t.Kind == types.Bool {
		return fmt.Sprint(value.Bool)
	}
	return string(types.AppendText(nil, t, value, nil))
}

func hiveEscape(text string) string {
	escaped := strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
	// These would hide the folder, or pass for NULL.
	if strings.HasPrefix(escaped, ".") || escaped == HiveNull || strings.EqualFold(escaped, "null") {
		return fmt.Sprintf("%%%02X%s", escaped[0], escaped[1:])
	}
	return escaped
}

// hiveUnescape leaves alone a name in which % is not an escape, such as 100%.
func hiveUnescape(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}

// hiveFolders returns the keys of the key=value folders that a file lies in, and their values as text.
func hiveFolders(path string) (keys []string, values []types.Value, err error) {
	for folder := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(path)), "/") {
		key, text, found := strings.Cut(folder, "=")
		if !found || key == "" {
			continue
		}
		key = hiveUnescape(key)
		value := types.Null
		if text != HiveNull && !strings.EqualFold(text, "null") {
			value = types.Value{Bytes: hiveUnescape(text)}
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

// hiveColumns returns the partition columns of some files, and puts each file's values in rows.
func hiveColumns(sources []source, rows [][]types.Value, typed bool) ([]storage.Column, error) {
	var names []string
	for i, s := range sources {
		keys, values, err := hiveFolders(s.Path)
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
				sources[0].Path, s.Path).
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
