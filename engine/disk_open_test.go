package engine_test

import (
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/catalog/folder"
)

// contents returns every file and folder under dir, with its bytes.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	if err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		found[path] = string(data)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return found
}

// withOldManifest makes a table, changes it, and puts the manifest from before the change back. It returns the newer
// one.
func withOldManifest(t *testing.T, change string) (dir string, newer []byte) {
	dir = t.TempDir()
	path := filepath.Join(dir, "manifest")
	c := openTester(t, engine.Config{DBDir: dir})
	c.do("CREATE TABLE t AS SELECT 1 AS n")
	older := contents(t, dir)[path]
	c.do(change)
	c.shut()
	newer = []byte(contents(t, dir)[path])
	overwrite(t, path, []byte(older))
	return dir, newer
}

func TestOldManifestLosesNoRows(t *testing.T) {
	for change, want := range map[string]string{
		"UPDATE t SET n = 2":       "2",
		"INSERT INTO t VALUES (2)": "1 2",
	} {
		dir, newer := withOldManifest(t, change)
		for range 2 {
			c := openTester(t, engine.Config{DBDir: dir})
			c.do("CREATE OR REPLACE VIEW v AS SELECT 1")
			c.shut()
		}
		overwrite(t, filepath.Join(dir, "manifest"), newer)
		openTester(t, engine.Config{DBDir: dir}).expect("SELECT n FROM t", want)
	}
}

func TestCopyOfOpenDatabaseKeepsLaterFiles(t *testing.T) {
	dir := t.TempDir()
	c := openTester(t, engine.Config{DBDir: dir})
	c.do("CREATE TABLE t AS SELECT 1 AS n")
	older := contents(t, dir)[filepath.Join(dir, "manifest")]
	c.do("INSERT INTO t VALUES (2)")
	copied := copyOf(t, dir)
	overwrite(t, filepath.Join(copied, "manifest"), []byte(older))
	openTester(t, engine.Config{DBDir: copied}).expect("SELECT n FROM t", "1")
	if kept, _ := filepath.Glob(filepath.Join(copied, "unlisted", "*.part")); len(kept) != 1 {
		t.Errorf("set aside %v, want the file of the insert", kept)
	}
}

func TestReadOnlyOpenWritesNothing(t *testing.T) {
	updated, _ := withOldManifest(t, "UPDATE t SET n = 2")
	appended, _ := withOldManifest(t, "INSERT INTO t VALUES (2)")
	for _, dir := range []string{updated, appended, copyOf(t, "testdata/version1"), t.TempDir()} {
		before := contents(t, dir)
		for _, path := range []string{dir, dir, filepath.Join(dir, "absent")} {
			openTester(t, engine.Config{DBDir: path, ReadOnly: true}).expect("SELECT 1", "1")
		}
		if after := contents(t, dir); !maps.Equal(before, after) {
			t.Errorf("%v became %v", slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(after)))
		}
	}
	if _, err := engine.Open(engine.Config{DBDir: updated}); codeOf(err) != sqlerr.ObjectInUse {
		t.Errorf("a writer beside readers got %v", err)
	}
}

// smallDisk refuses a write that would take its folder past a size.
type smallDisk struct {
	diskWithoutSync
	t        *testing.T
	dir      string
	capacity int
}

func (d *smallDisk) used() (bytes int) {
	for _, data := range contents(d.t, d.dir) {
		bytes += len(data)
	}
	return bytes
}

func (d *smallDisk) Create(path string) (io.WriteCloser, error) {
	file, err := folder.OS{}.Create(path)
	return smallFile{file, d}, err
}

func (d *smallDisk) Append(path string, data []byte) error {
	if d.used()+len(data) > d.capacity {
		return syscall.ENOSPC
	}
	return folder.OS{}.Append(path, data)
}

type smallFile struct {
	io.WriteCloser
	disk *smallDisk
}

func (f smallFile) Write(data []byte) (int, error) {
	if f.disk.used()+len(data) > f.disk.capacity {
		return 0, syscall.ENOSPC
	}
	return f.WriteCloser.Write(data)
}

func TestFullDiskCanBeFreed(t *testing.T) {
	disk := &smallDisk{t: t, dir: t.TempDir(), capacity: 1 << 30}
	config := engine.Config{DBDir: disk.dir, Threads: 1, Testing: engine.Testing{Disk: disk}}
	c := openTester(t, config)
	for _, name := range []string{"a", "b", "c", "kept"} {
		c.do("CREATE TABLE " + name + " AS SELECT random() FROM generate_series(1, 1000)")
	}
	for _, free := range []string{"DROP TABLE a", "TRUNCATE b", "DELETE FROM c"} {
		disk.capacity = disk.used()
		c.refuses("INSERT INTO kept VALUES (1)", sqlerr.DiskFull)
		c.refuses("CREATE TABLE more (n integer)", sqlerr.DiskFull)
		c.shut()
		c = openTester(t, config)
		if c.do(free); disk.used() > disk.capacity-8000 {
			t.Errorf("%s freed %d bytes", free, disk.capacity-disk.used())
		}
	}
	c.expect("INSERT INTO kept VALUES (1); SELECT count(*) FROM kept", "1001")
}
