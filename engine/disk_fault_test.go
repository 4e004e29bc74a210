package engine_test

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/catalog/folder"
	"github.com/stagecut/stagecut/storage/objstore"
)

// faultyDisk logs file operations, and fails those that fails picks. It only logs a sync.
type faultyDisk struct {
	folder.OS
	mu    sync.Mutex
	log   []string
	fails func(number int, operation string) error
}

// arm starts a new log, and returns the old one.
func (d *faultyDisk) arm(fails func(number int, operation string) error) []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	log := d.log
	d.log, d.fails = nil, fails
	return log
}

func (d *faultyDisk) check(operation, path string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.log = append(d.log, operation+" "+path); d.fails == nil {
		return nil
	}
	return d.fails(len(d.log)-1, operation)
}

func (d *faultyDisk) Sync(path string) error { return d.check("sync", path) }

func (d *faultyDisk) Open(path string) (objstore.Reader, error) {
	if err := d.check("open", path); err != nil {
		return nil, err
	}
	return d.OS.Open(path)
}

func (d *faultyDisk) Rename(from, to string) error {
	if err := d.check("rename", to); err != nil {
		return err
	}
	return d.OS.Rename(from, to)
}

func (d *faultyDisk) Remove(path string) error {
	if err := d.check("remove", path); err != nil {
		return err
	}
	return d.OS.Remove(path)
}

func (d *faultyDisk) Create(path string) (io.WriteCloser, error) {
	if err := d.check("create", path); err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	return faultyFile{file, d}, err
}

func (d *faultyDisk) Append(path string, data []byte) error {
	if err := d.check("write", path); err != nil {
		return cmp.Or(d.OS.Append(path, data[:len(data)/2]), err)
	}
	return d.OS.Append(path, data)
}

func (d *faultyDisk) Truncate(path string, size int64) error {
	if err := d.check("truncate", path); err != nil {
		return err
	}
	return d.OS.Truncate(path, size)
}

type faultyFile struct {
	file *os.File
	disk *faultyDisk
}

func (f faultyFile) Write(data []byte) (int, error) {
	if err := f.disk.check("write", f.file.Name()); err != nil {
		n, _ := f.file.Write(data[:len(data)/2])
		return n, err
	}
	return f.file.Write(data)
}

func (f faultyFile) Close() error {
	return cmp.Or(f.disk.check("close", f.file.Name()), f.file.Close())
}

const (
	// The insert into a is its eighth, so the commit also compacts it.
	commitToFail = `INSERT INTO a VALUES (8); UPDATE b SET n = n * 2; DROP TABLE c; CREATE TABLE c AS SELECT 'new'`
	stateQuery   = `SELECT (SELECT sum(n) FROM a), (SELECT sum(n) FROM b), * FROM c`
	oldState     = "28|10|old"
	newState     = "36|20|new"
)

func makeOldState(t *testing.T) string {
	dir := t.TempDir()
	c := openTester(t, engine.Config{DBDir: dir, Testing: engine.Testing{Disk: &faultyDisk{}}})
	defer c.shut()
	c.do(`CREATE TABLE a (n integer); CREATE TABLE c AS SELECT 'old';
		CREATE TABLE b WITH (bucket_by = 'n', buckets = 2) AS SELECT * FROM generate_series(1, 4) n`)
	for n := 1; n <= 7; n++ {
		c.do(fmt.Sprintf("INSERT INTO a VALUES (%d)", n))
	}
	return dir
}

func TestEachFileOperationFailsInTurn(t *testing.T) {
	original := makeOldState(t)
	eachFailure(t, func(t *testing.T, fails func(int, string) error) int {
		return failCommit(t, copyOf(t, original), fails)
	})
}

// eachFailure has a disk fail in each way, from each of some work's operations on. The work returns their number.
func eachFailure(t *testing.T, work func(t *testing.T, fails func(number int, operation string) error) int) {
	for name, strikes := range map[string]func(distance int, operation string) error{
		"once": func(distance int, _ string) error { return failIf(distance == 0, syscall.EIO) },
		"full": func(distance int, operation string) error {
			return failIf(distance >= 0 && (operation == "create" || operation == "write"), syscall.ENOSPC)
		},
		"dead": func(distance int, _ string) error { return failIf(distance >= 0, syscall.EIO) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first := 0
			for work(t, func(number int, operation string) error { return strikes(number-first, operation) }) > first {
				first++
			}
			if first < 2 {
				t.Errorf("there were only %d operations", first)
			}
		})
	}
}

func failIf(condition bool, err error) error {
	if condition {
		return err
	}
	return nil
}

// failCommit runs the commit on a failing disk, checks what is left, and returns the number of operations.
func failCommit(t *testing.T, dir string, fails func(int, string) error) int {
	disk := &faultyDisk{}
	config := engine.Config{DBDir: dir, Threads: 1, Testing: engine.Testing{Disk: disk}}
	c := openTester(t, config)
	disk.arm(fails)
	_, err := c.try(commitToFail)
	log := disk.arm(nil)
	want := newState
	if err != nil {
		want = oldState
		if code := codeOf(err); code != sqlerr.IOError && code != sqlerr.DiskFull {
			t.Errorf("got %s: %v, after %v", code, err, log)
		}
	}
	c.expect(stateQuery, want)
	// If the disk dies just after the manifest has got the commit, the error says that the commit may stand.
	inDoubt := err != nil && sqlerr.From(err).Detail != ""
	if inDoubt {
		c.refuses("INSERT INTO a VALUES (0)", sqlerr.IOError)
	}
	c.shut()

	c = openTester(t, config)
	defer c.shut()
	if got := c.do(stateQuery); got != want && (!inDoubt || got != newState) {
		t.Errorf("got %s, want %s, after %v", got, want, log)
	}
	if c.do("DROP TABLE a, b, c"); len(dataFiles(t, dir)) > 0 {
		t.Errorf("files are left after %v", log)
	}
	return len(log)
}

// A crash of the machine keeps only what was synced, so the order is what makes a commit whole.
func TestCommitSyncsInOrder(t *testing.T) {
	dir, disk := makeOldState(t), &faultyDisk{}
	c := openTester(t, engine.Config{DBDir: dir, Testing: engine.Testing{Disk: disk}})
	old := dataFiles(t, dir)
	disk.arm(nil)
	c.do(commitToFail)
	log := disk.arm(nil)
	inOrder := func(steps ...string) {
		t.Helper()
		rest := log
		for _, step := range steps {
			i := slices.Index(rest, step)
			if i < 0 {
				t.Fatalf("want %q in this order, got %q", steps, log)
			}
			rest = rest[i:]
		}
	}
	manifest := filepath.Join(dir, "manifest")
	for _, path := range dataFiles(t, dir) {
		if !slices.Contains(old, path) {
			inOrder("close "+path, "sync "+path, "sync "+filepath.Dir(path), "write "+manifest, "sync "+manifest)
		}
	}
	for _, path := range old {
		if !slices.Contains(dataFiles(t, dir), path) {
			inOrder("sync "+manifest, "remove "+path)
		}
	}
	c.shut()
	log = disk.arm(nil)
	inOrder("close "+manifest+".new", "sync "+manifest+".new", "rename "+manifest, "sync "+dir)
}
