package engine_test

import (
	"bufio"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/stagecut/stagecut/engine"
)

var (
	killRounds = flag.Int("kill-rounds", 8, "how many times TestKillDuringWrites kills its writer")
	writerDir  = flag.String("writer-dir", "", "makes TestKillDuringWrites the process that writes to this database")
)

// Commit n adds n to two tables, and sets a third to n. It also replaces one of five rows, and numbers it.
func writeUntilKilled(t *testing.T) {
	c := openTester(t, engine.Config{DBDir: *writerDir})
	last, err := strconv.Atoi(c.do("SELECT n FROM latest"))
	if err != nil {
		t.Fatal(err)
	}
	for n := last + 1; ; n++ {
		c.do(fmt.Sprintf(`INSERT INTO plain VALUES (%d); UPDATE latest SET n = %[1]d;
			INSERT INTO bucketed SELECT %[1]d, k FROM generate_series(1, 4) k;
			INSERT INTO ring VALUES (%[1]d %% 5, %[1]d) ON CONFLICT (k) DO UPDATE SET n = excluded.n, id = DEFAULT`, n))
		if fmt.Println(n); n%7 == 0 {
			c.do("VACUUM")
		}
	}
}

func TestKillDuringWrites(t *testing.T) {
	if *writerDir != "" {
		writeUntilKilled(t)
	}
	config, random := engine.Config{DBDir: t.TempDir()}, rand.New(rand.NewPCG(1, 2))
	c := openTester(t, config)
	c.do(`CREATE TABLE plain (n integer); CREATE TABLE latest AS SELECT 0 AS n;
		CREATE TABLE bucketed (n integer, k integer) WITH (bucket_by = 'k', buckets = 2);
		CREATE TABLE ring (k integer PRIMARY KEY, n integer, id serial UNIQUE);
		INSERT INTO ring SELECT -n % 5, n FROM generate_series(-4, 0) n`)
	for range *killRounds {
		c.shut()
		acknowledged := killWriter(t, config.DBDir, time.Duration(random.IntN(60_000))*time.Microsecond)
		c = openTester(t, config)
		n, err := strconv.Atoi(c.do("SELECT n FROM latest"))
		if err != nil || n != acknowledged && n != acknowledged+1 {
			t.Fatalf("found commit %d (%v), and %d was acknowledged", n, err, acknowledged)
		}
		c.expect("SELECT count(*), sum(n) FROM plain", fmt.Sprintf("%d|%d", n, n*(n+1)/2))
		c.expect("SELECT count(*), sum(n) FROM bucketed", fmt.Sprintf("%d|%d", 4*n, 4*n*(n+1)/2))
		c.expect("SELECT count(*), max(n), max(id) < nextval('ring_id_seq') FROM ring", fmt.Sprintf("5|%d|t", n))
	}
	if _, err := os.Stat(config.DBDir + "/unlisted"); err == nil {
		t.Error("what a crash left was set aside, not removed")
	}
	if c.do("DROP TABLE plain, latest, bucketed, ring"); len(dataFiles(t, config.DBDir)) > 0 {
		t.Errorf("files are left: %v", dataFiles(t, config.DBDir))
	}
}

// killWriter starts a writer, kills it some time after its first commit, and returns its last acknowledged one.
func killWriter(t *testing.T, dir string, delay time.Duration) (acknowledged int) {
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestKillDuringWrites$", "-writer-dir="+dir)
	child.Stderr = os.Stderr
	output, err := child.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	for lines, first := bufio.NewScanner(output), true; lines.Scan(); first = false {
		if acknowledged, err = strconv.Atoi(lines.Text()); err != nil {
			t.Errorf("the writer said: %s", lines.Text())
		}
		if first {
			time.AfterFunc(delay, func() { _ = child.Process.Kill() })
		}
	}
	if err := child.Wait(); child.ProcessState.Exited() {
		t.Fatalf("the writer ended by itself: %v", err)
	}
	return acknowledged
}
