package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/slt"
)

// Each of these databases in testdata was made by the script of its name, and must never be made again.
var keptDatabases = []string{"version1", "version2-plain", "version2"}

// checkKept runs the records that one of them must pass.
func (c tester) checkKept(name string) {
	c.t.Helper()
	text, err := os.ReadFile("testdata/" + name + ".slt")
	if err != nil {
		c.t.Fatal(err)
	}
	records, err := slt.Parse(string(text))
	if err != nil {
		c.t.Fatal(err)
	}
	for _, failure := range slt.Run(c.t.Context(), c.db, engine.SessionOptions{}, records) {
		c.t.Errorf("%s.slt:%v", name, failure)
	}
}

func onDisk(dir string) engine.Config {
	return engine.Config{DBDir: dir, Threads: 1, Testing: engine.Testing{Disk: diskWithoutSync{}}}
}

func TestEveryFormatOpensForEver(t *testing.T) {
	for _, name := range keptDatabases {
		dir := copyOf(t, "testdata/"+name)
		c := openTester(t, onDisk(dir))
		logged := copyOf(t, dir)
		c.shut()
		for _, dir := range []string{copyOf(t, "testdata/"+name), logged, dir} {
			openTester(t, onDisk(dir)).checkKept(name)
		}
		if old, _ := filepath.Glob(filepath.Join(dir, "data", "*.parquet")); old != nil {
			t.Errorf("%v have no checksums", old)
		}
	}
}

// killedAtEachOperation shows, for each file operation of some work, a copy of what a kill just before it would leave.
func killedAtEachOperation(t *testing.T, dir string, work func(engine.Config), seen func(copied string)) {
	disk := &faultyDisk{}
	disk.arm(func(_ int, operation string) error {
		if operation != "open" && operation != "close" {
			seen(copyOf(t, dir))
		}
		return nil
	})
	work(engine.Config{DBDir: dir, Threads: 1, Testing: engine.Testing{Disk: disk}})
}

func TestMigrationSurvivesAKillAtAnyPoint(t *testing.T) {
	quietLog(t)
	for _, name := range keptDatabases[:2] {
		var copies []string
		migrate := func(config engine.Config) { openTester(t, config).shut() }
		killedAtEachOperation(t, copyOf(t, "testdata/"+name), migrate,
			func(copied string) { copies = append(copies, copied) })
		if len(copies) < 30 {
			t.Errorf("the migration of %s had only %d operations", name, len(copies))
		}
		for _, dir := range copies {
			c := openTester(t, onDisk(dir))
			c.checkKept(name)
			c.shut()
		}
	}
}

func TestMigrationSurvivesEachFailure(t *testing.T) {
	quietLog(t)
	eachFailure(t, func(t *testing.T, fails func(int, string) error) int {
		dir, disk := copyOf(t, "testdata/version1"), &faultyDisk{}
		disk.arm(fails)
		db, err := engine.Open(engine.Config{DBDir: dir, Testing: engine.Testing{Disk: disk}})
		log := disk.arm(nil)
		if err == nil {
			c := tester{t: t, db: db}.another()
			c.expect("SELECT amount, (SELECT count(*) FROM every_type) FROM total", "780|2")
			c.shut()
			err = db.Close()
		}
		if code := codeOf(err); err != nil && code != sqlerr.IOError && code != sqlerr.DiskFull {
			t.Errorf("got %s: %v, after %v", code, err, log)
		}
		c := openTester(t, onDisk(dir))
		defer c.shut()
		c.checkKept("version1")
		return len(log)
	})
}

// eachFlip flips one bit of each byte of a file in turn, or with -every-bit all of them.
func eachFlip(t *testing.T, path string, check func(where string)) {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for i := range 8 * len(data) {
		if at, bit := i/8, i%8; *everyBit || bit == at%8 {
			data[at] ^= 1 << bit
			overwrite(t, path, data)
			check(fmt.Sprintf("bit %d of byte %d of %s", bit, at, filepath.Base(path)))
			data[at] ^= 1 << bit
		}
	}
	overwrite(t, path, data)
}

func TestEveryFlippedBitIsFound(t *testing.T) {
	source := t.TempDir()
	c := openTester(t, onDisk(source))
	c.do("CREATE TABLE t (id int PRIMARY KEY, s text); INSERT INTO t VALUES (1, 'a'), (2, NULL), (3, 'c')")
	c.do("DELETE FROM t WHERE id = 1")
	dir := copyOf(t, source)
	read := func(dir string) (string, error) {
		db, err := engine.Open(engine.Config{DBDir: dir, ReadOnly: true, Threads: 1})
		if err != nil {
			return "", err
		}
		defer db.Close()
		c := tester{t: t, db: db}.another()
		defer c.shut()
		return c.try("SELECT * FROM t")
	}
	eachFlip(t, filepath.Join(dir, "manifest"), func(where string) {
		if _, err := read(dir); codeOf(err) != sqlerr.DataCorrupted && codeOf(err) != sqlerr.FeatureNotSupported {
			t.Errorf("%s gave %v", where, err)
		}
	})
	file := dataFiles(t, dir)[0]
	eachFlip(t, file, func(where string) {
		if rows, err := read(dir); codeOf(err) != sqlerr.DataCorrupted || !strings.Contains(err.Error(), file) {
			t.Errorf("%s gave %q and %v", where, rows, err)
		}
	})
	if rows, err := read(dir); rows != "2|NULL 3|c" {
		t.Errorf("the whole files gave %q and %v", rows, err)
	}
}

// A crash can leave any start of the last line of the log.
func TestTornCommitIsLeftOut(t *testing.T) {
	source := t.TempDir()
	manifest := func() string { return contents(t, source)[filepath.Join(source, "manifest")] }
	c := openTester(t, onDisk(source))
	c.do("CREATE TABLE t AS SELECT * FROM generate_series(1, 3) n")
	before := manifest()
	c.do("DELETE FROM t WHERE n = 1")
	for after, end := manifest(), len(before); end < len(after); end++ {
		dir := copyOf(t, source)
		overwrite(t, filepath.Join(dir, "manifest"), []byte(after[:end]))
		torn := openTester(t, onDisk(dir))
		torn.expect("DELETE FROM t WHERE n = 2; SELECT * FROM t", "1 3")
		again := openTester(t, onDisk(copyOf(t, dir)))
		again.expect("SELECT * FROM t", "1 3")
		torn.shut()
		again.shut()
	}
}
