package doctest_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/stagecut/stagecut"

var inlineCode = regexp.MustCompile("`[^`\n]*`")

// layers lists the folders in the first column of the architecture's table, in reading order.
type layers []string

func readLayers(t *testing.T) (folders layers) {
	t.Helper()
	_, table, _ := strings.Cut(pages(t)["docs/architecture.md"], "| Folder | Its job |\n")
	table, _, _ = strings.Cut(table, "\n\n")
	for row := range strings.Lines(table) {
		for _, quoted := range inlineCode.FindAllString(strings.Split(row, "|")[1], -1) {
			folder := strings.Trim(quoted, "`")
			if _, err := os.Stat(path.Join(root, folder)); err != nil {
				t.Errorf("the table lists %s, which does not exist", folder)
			}
			folders = append(folders, folder)
		}
	}
	return folders
}

// place returns the position of a package's folder or else of the nearest one around it, or -1.
func (l layers) place(folder string) int {
	for !slices.Contains(l, folder) && strings.Contains(folder, "/") {
		folder = path.Dir(folder)
	}
	return slices.Index(l, folder)
}

func TestImportsPointDown(t *testing.T) {
	table := readLayers(t)
	err := fs.WalkDir(os.DirFS(root), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && file != "." {
			if _, err := os.Stat(path.Join(root, file, "go.mod")); err == nil || entry.Name() == "testdata" ||
				entry.Name()[0] == '.' {
				return fs.SkipDir
			}
		}
		// Tests may use what lies above their package, but not those of the ground.
		if path.Ext(file) == ".go" && (!strings.HasSuffix(file, "_test.go") || strings.HasPrefix(file, "internal/")) {
			checkImports(t, table, file)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func checkImports(t *testing.T, table layers, file string) {
	t.Helper()
	own := table.place(path.Dir(file))
	if own < 0 {
		t.Errorf("%s is in no folder of the table in docs/architecture.md", file)
	}
	parsed, err := parser.ParseFile(token.NewFileSet(), path.Join(root, file), nil, parser.ImportsOnly)
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range parsed.Imports {
		imported := strings.Trim(spec.Path.Value, `"`)
		if rest, ours := strings.CutPrefix(imported, module); ours {
			if strings.HasSuffix(file, "_test.go") {
				if !strings.HasPrefix(rest, "/internal/") {
					t.Errorf("%s imports %s, which is outside internal", file, imported)
				}
			} else if other := table.place(path.Clean("." + rest)); other >= 0 && other < own {
				t.Errorf("%s imports %s, which is above it in docs/architecture.md", file, imported)
			}
		} else if strings.HasPrefix(imported, "github.com/pingcap/tidb") && !strings.HasPrefix(file, "sql/parse/") {
			t.Errorf("%s imports TiDB's parser, which only sql/parse may see", file)
		}
	}
}
