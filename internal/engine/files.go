package engine

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/parquet"
)

const footerCacheBytes = 64 << 20

// fileTables are the tables that files make.
type fileTables struct {
	dir     string
	footers *parquet.Cache
}

func openFileTables(config Config) (*fileTables, error) {
	if config.FilesDir != "" {
		if _, err := os.ReadDir(config.FilesDir); err != nil {
			return nil, sqlerr.New(sqlerr.UndefinedFile, "could not open the folder of files: %w", err)
		}
	}
	return &fileTables{dir: config.FilesDir, footers: parquet.NewCache(footerCacheBytes)}, nil
}

// paths returns each table's file or folder.
func (f *fileTables) paths() map[string]string {
	paths := map[string]string{}
	entries, _ := os.ReadDir(f.dir)
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry.Name(), ".")
		if name != "" && (entry.IsDir() || filepath.Ext(entry.Name()) == ".parquet") {
			paths[name] = filepath.Join(f.dir, entry.Name())
		}
	}
	return paths
}

// names lists the tables, without opening any.
func (f *fileTables) names() []string {
	var names []string
	for name := range f.paths() {
		names = append(names, name)
	}
	return names
}

// table opens a table as its files are now. It returns nil if there is none of that name.
func (f *fileTables) table(name string) (storage.Table, error) {
	path, found := f.paths()[name]
	if !found {
		return nil, nil
	}
	paths := []string{path}
	if entries, err := os.ReadDir(path); err == nil {
		paths = nil
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == ".parquet" {
				paths = append(paths, filepath.Join(path, entry.Name()))
			}
		}
	}
	files := make([]parquet.File, len(paths))
	for i, path := range paths {
		files[i] = parquet.File{Name: path, Open: func() (parquet.Handle, error) { return os.Open(path) }}
	}
	table, err := parquet.New(name, files, parquet.Options{Cache: f.footers})
	if err != nil {
		return nil, err
	}
	return table, nil
}

// call opens the files that a FROM clause names.
func (f *fileTables) call(sql.FileCall) (storage.Table, error) {
	return nil, sqlerr.Unsupported("reading a file by its path")
}
