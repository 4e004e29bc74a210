package engine_test

import (
	"flag"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

var everyBit = flag.Bool("every-bit", false, "makes TestEveryFlippedBitIsFound flip all bits of each byte")

// quietLog drops the warnings about files that a test provokes by the hundred.
func quietLog(t *testing.T) {
	before := slog.Default()
	slog.SetDefault(slog.New(slog.DiscardHandler))
	t.Cleanup(func() { slog.SetDefault(before) })
}

// commits has one of each kind of write. The comment makes the log so long that a checkpoint takes its place.
var commits = []string{
	`CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE TABLE t (id serial PRIMARY KEY, m mood DEFAULT 'ok');
		CREATE TABLE child (id int REFERENCES t ON DELETE CASCADE)`,
	"INSERT INTO t (m) SELECT 'sad' FROM generate_series(1, 4); INSERT INTO child VALUES (1), (2)",
	"DELETE FROM t WHERE id = 1",
	"ALTER TABLE t ADD n int DEFAULT 7; ALTER TYPE mood RENAME VALUE 'sad' TO 'low'",
	"INSERT INTO t (id) VALUES (2), (DEFAULT) ON CONFLICT (id) DO UPDATE SET n = 8",
	"CREATE ROLE ann LOGIN; GRANT SELECT ON t TO ann; ALTER TYPE mood OWNER TO ann",
	"VACUUM t",
	"ALTER TABLE t ALTER n TYPE bigint USING n * id",
	"DROP TABLE child; REVOKE SELECT ON t FROM ann",
	"DELETE FROM t WHERE id = 3; COMMENT ON TABLE t IS '" + strings.Repeat("long", 1<<18) + "'",
}

// state describes all that commits change.
func (c tester) state() string {
	var parts []string
	for _, sql := range []string{
		"SELECT *, m < 'ok'::mood FROM t ORDER BY id", "SELECT * FROM child", "SET LOCAL ROLE ann; SELECT 1 FROM t",
		"SELECT (SELECT max(id) FROM t) <= last_value FROM t_id_seq",
	} {
		rows, err := c.try(sql)
		parts = append(parts, fmt.Sprint(rows, " ", codeOf(err)))
	}
	return strings.Join(parts, "; ")
}

// statesOfCommits returns the state before each of commits, and that after all.
func statesOfCommits(t *testing.T) []string {
	c := openTester(t, engine.Config{})
	states := []string{c.state()}
	for _, sql := range commits {
		c.do(sql)
		states = append(states, c.state())
	}
	return states
}

func TestEachKindOfCommitSurvivesAKillAtAnyPoint(t *testing.T) {
	quietLog(t)
	states, acknowledged, kills := statesOfCommits(t), 0, 0
	killedAtEachOperation(t, t.TempDir(), func(config engine.Config) {
		c := openTester(t, config)
		for _, sql := range commits {
			c.do(sql)
			acknowledged++
		}
		c.shut()
	}, func(copied string) {
		c := openTester(t, onDisk(copied))
		defer c.shut()
		if kills++; !slices.Contains(states[acknowledged:min(acknowledged+2, len(states))], c.state()) {
			t.Errorf("after %d commits: got %s, want %s", acknowledged, c.state(), states[acknowledged])
		}
	})
	if kills < 5*len(commits) {
		t.Errorf("there were only %d operations", kills)
	}
}

func TestEachKindOfCommitSurvivesEachFailure(t *testing.T) {
	quietLog(t)
	states, dirs := statesOfCommits(t), []string{}
	source := t.TempDir()
	c := openTester(t, onDisk(source))
	for _, sql := range commits {
		dirs = append(dirs, copyOf(t, source))
		c.do(sql)
	}
	for i, sql := range commits {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			eachFailure(t, func(t *testing.T, fails func(int, string) error) int {
				return failOneCommit(t, copyOf(t, dirs[i]), sql, states[i], states[i+1], fails)
			})
		})
	}
}

// failOneCommit runs a commit on a failing disk, checks what is left, and returns the number of operations.
func failOneCommit(t *testing.T, dir, sql, before, after string, fails func(int, string) error) int {
	disk := &faultyDisk{}
	c := openTester(t, engine.Config{DBDir: dir, Threads: 1, Testing: engine.Testing{Disk: disk}})
	disk.arm(fails)
	_, err := c.try(sql)
	log, want := disk.arm(nil), after
	if code := codeOf(err); code == sqlerr.IOError || code == sqlerr.DiskFull {
		want = before
	} else if err != nil {
		t.Errorf("got %s: %v, after %v", code, err, log)
	}
	if got := c.state(); got != want {
		t.Errorf("got %s, want %s, after %v", got, want, log)
	}
	isInDoubt, killed := err != nil && sqlerr.From(err).Detail != "", copyOf(t, dir)
	c.shut()
	for _, dir := range []string{killed, dir} {
		c := openTester(t, onDisk(dir))
		if got := c.state(); got != want && (!isInDoubt || got != after) {
			t.Errorf("opened again: got %s, want %s, after %v", got, want, log)
		}
		c.shut()
	}
	return len(log)
}
