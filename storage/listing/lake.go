package listing

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/lake/delta"
	"github.com/stagecut/stagecut/storage/lake/iceberg"
	"github.com/stagecut/stagecut/storage/objstore"
)

// A lake table keeps deleted and replaced rows in its folder, and only its log tells which files
// count. Read as plain Parquet, the folder or any part of it would give those rows too.

// Lake is a format of tables.
type Lake struct {
	Name string
	// Log is the folder that marks a table, and Pattern matches some file that is always in it.
	Log, Pattern string
	// listing is how a table's reader first lists the log.
	listing objstore.Listing
	// proof, if the log's name is an everyday one, matches a file that must be in it.
	proof *regexp.Regexp
}

// The formats that are recognized. A table that is both Delta and Iceberg is first of all Delta.
var (
	Delta   = &Lake{Name: "Delta", Log: delta.LogFolder, Pattern: "0*", listing: delta.FirstListing}
	hudi    = &Lake{Name: "Hudi", Log: ".hoodie", Pattern: "hoodie.properties", listing: delta.FirstListing}
	Iceberg = &Lake{
		Name: "Iceberg", Log: iceberg.MetadataFolder, Pattern: "[v0-9]*.metadata.json*", listing: iceberg.FirstListing,
		proof: regexp.MustCompile(`^[v\d].*\.metadata\.json(\.gz)?$`),
	}
	Lakes = []*Lake{Delta, hudi, Iceberg}
)

// Refusal is the error for a path that takes in files of such a table, and is not that table.
func (l *Lake) Refusal(path string) error {
	err := sqlerr.New(sqlerr.FeatureNotSupported,
		"%q is or has a part of a %s table, and cannot be read as plain files", path, l.Name).
		WithDetail("Only the table's log tells which of its files and rows are current.")
	if l == hudi {
		return err.WithHint("Hudi tables are not supported. Export the table as plain Parquet, or name a single file.")
	}
	return err.WithHint("Give the table's own folder, and filter with WHERE.")
}

func (l *Lake) marks(dir string) bool {
	log := filepath.Join(dir, l.Log)
	if info, err := os.Stat(log); err != nil || !info.IsDir() {
		return false
	}
	if l.proof == nil {
		return true
	}
	entries, _ := objstore.ReadDir(objstore.Anywhere, log) // What cannot be listed proves nothing.
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return l.proof.MatchString(entry.Name()) })
}

// lakeFinder remembers the answer for each folder, since a table's files share those above them.
type lakeFinder map[string]*Lake

// around returns the format of the table that an absolute path is or lies in, or nil.
// It looks above the --files folder too, which may itself be a part of a table.
func (known lakeFinder) around(dir string) *Lake {
	lake, isKnown := known[dir]
	if isKnown {
		return lake
	}
	if at := slices.IndexFunc(Lakes, func(l *Lake) bool { return l.marks(dir) }); at >= 0 {
		lake = Lakes[at]
	} else if target, isLink := followLink(dir); isLink {
		lake = known.around(target)
	} else if parent := filepath.Dir(dir); parent != dir {
		lake = known.around(parent)
	}
	known[dir] = lake
	return lake
}

func followLink(path string) (target string, isLink bool) {
	if _, err := os.Readlink(path); err != nil {
		return "", false
	}
	target, err := filepath.EvalSymlinks(path)
	return target, err == nil
}
