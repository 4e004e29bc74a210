package hive

import (
	"strings"
	"testing"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage"
)

// FuzzFolder checks that any name and value make one visible folder, which reads back as them, and that
// typing the values of any two folders keeps them apart.
func FuzzFolder(f *testing.F) {
	for _, seed := range [][2]string{
		{"1.10", "1.1"}, {"2024-01-01", "2024-01-01 00:00"}, {"../a=%", "null"}, {"", "-0"},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		if a != "" && types.CheckText(a+"="+b) == nil {
			folder := Folder(storage.Column{Name: a, Type: types.Of(types.Text)}, types.Value{Bytes: b})
			keys, values, err := Keys(folder + "/file")
			if err != nil || len(keys) != 1 || keys[0] != a || values[0] != (types.Value{Bytes: b}) ||
				strings.ContainsAny(folder, `/\`) || folder[0] == '.' {
				t.Fatalf("%q reads as %q, %+v, %v", folder, keys, values, err)
			}
		}
		paths, texts, typed := []string{"k=" + a + "/f", "k=" + b + "/f"}, make([][]types.Value, 2),
			make([][]types.Value, 2)
		if _, err := Columns(paths, texts, false); err != nil {
			return
		}
		columns, err := Columns(paths, typed, true)
		if err != nil {
			t.Fatal(err)
		}
		for i, column := range columns {
			if x, y := typed[0][i], typed[1][i]; !x.Null && !y.Null &&
				(types.Compare(column.Type, x, y) == 0) != (texts[0][i] == texts[1][i]) {
				t.Errorf("as %s, %q and %q are confused", column.Type, texts[0][i].Bytes, texts[1][i].Bytes)
			}
		}
	})
}
