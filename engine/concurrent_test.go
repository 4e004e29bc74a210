package engine_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

var writerRounds = flag.Int("writer-rounds", 15, "how many times each writer of TestConcurrentWriters does its job")

const concurrentTables = `
	CREATE TABLE counts (k int PRIMARY KEY, n int NOT NULL, id serial UNIQUE);
	CREATE TABLE accounts (k int PRIMARY KEY, balance int);
	INSERT INTO accounts SELECT k, 100 FROM generate_series(0, 5) k;
	CREATE TABLE parents (k int PRIMARY KEY);
	CREATE TABLE cascading (k int REFERENCES parents ON DELETE CASCADE);
	CREATE TABLE holding (k int REFERENCES parents DEFERRABLE INITIALLY DEFERRED);
	CREATE TABLE queue AS SELECT g AS job FROM generate_series(1, 10000) g;
	CREATE TABLE taken (job int)`

// invariants hold in every snapshot. The sum keeps the optimizer from taking a key for granted.
const invariants = `SELECT (SELECT sum(balance) FROM accounts), (SELECT count(*) - count(DISTINCT k + 0) FROM counts),
	(SELECT count(*) - count(DISTINCT k + 0) FROM parents),
	(SELECT count(*) FROM (TABLE cascading UNION ALL TABLE holding) c WHERE k NOT IN (TABLE parents)),
	(SELECT count(*) || '/' || count(DISTINCT job) FROM (TABLE queue UNION ALL TABLE taken) q)`

const invariantsGive = "600|0|0|0|10000/10000"

// A job is some SQL with two random keys, and the errors that it may end in. A lone statement never conflicts.
type job struct {
	sql     string
	mayFail []sqlerr.Code
	counts  bool
}

var jobs = []job{
	{sql: "INSERT INTO counts VALUES ($1, 1) ON CONFLICT (k) DO UPDATE SET n = counts.n + 1", counts: true},
	{sql: `MERGE INTO counts USING (SELECT $1 AS key) s ON k = key WHEN MATCHED THEN UPDATE SET n = n + 1
		WHEN NOT MATCHED THEN INSERT VALUES (key, 1)`, counts: true},
	{sql: "UPDATE accounts SET balance = balance + (k = $1)::int - (k = $2)::int WHERE k IN ($1, $2)"},
	{sql: `BEGIN; UPDATE accounts SET balance = balance - 7 WHERE k = $1;
		UPDATE accounts SET balance = balance + 7 WHERE k = $2; COMMIT`,
		mayFail: []sqlerr.Code{sqlerr.SerializationFailure}},
	{sql: `BEGIN; SELECT FROM accounts WHERE k IN ($1, $2) FOR UPDATE;
		UPDATE accounts SET balance = balance - 3 WHERE k = $1;
		UPDATE accounts SET balance = balance + 3 WHERE k = $2; COMMIT`},
	{sql: "INSERT INTO parents VALUES ($1), ($2) ON CONFLICT DO NOTHING"},
	{sql: "DELETE FROM parents WHERE k = $1", mayFail: []sqlerr.Code{sqlerr.ForeignKeyViolation}},
	{sql: "INSERT INTO cascading VALUES ($1)", mayFail: []sqlerr.Code{sqlerr.ForeignKeyViolation}},
	{sql: "BEGIN; DELETE FROM holding; INSERT INTO holding VALUES ($1); COMMIT",
		mayFail: []sqlerr.Code{sqlerr.ForeignKeyViolation, sqlerr.SerializationFailure}},
	{sql: `WITH next AS (DELETE FROM queue WHERE job = (SELECT job FROM queue ORDER BY job LIMIT 1
		FOR UPDATE SKIP LOCKED) RETURNING job) INSERT INTO taken TABLE next`},
	{sql: "VACUUM"},
	{sql: invariants},
}

func (j job) run(c tester, random *rand.Rand, counted *atomic.Int64) {
	key := func() string { return fmt.Sprint(random.IntN(6)) }
	rows, err := c.try(strings.NewReplacer("$1", key(), "$2", key()).Replace(j.sql))
	switch {
	case err != nil && !slices.Contains(j.mayFail, codeOf(err)):
		c.t.Errorf("%s: %s: %v", j.sql, codeOf(err), err)
	case j.sql == invariants && rows != invariantsGive:
		c.t.Errorf("the invariants gave %s", rows)
	case j.counts:
		counted.Add(1)
	}
	if c.Status() != engine.Idle {
		_, _ = c.try("ROLLBACK") // It cannot fail.
	}
}

func TestConcurrentWriters(t *testing.T) {
	for name, config := range map[string]engine.Config{
		"memory": {Threads: 4},
		"disk":   {Threads: 4, DBDir: t.TempDir(), Testing: engine.Testing{Disk: diskWithoutSync{}}},
	} {
		t.Run(name, func(t *testing.T) {
			c := openTester(t, config)
			c.do(concurrentTables)
			var counted atomic.Int64
			var writers sync.WaitGroup
			for i, j := range slices.Repeat(jobs, 2) {
				own, random := c.another(), rand.New(rand.NewPCG(uint64(i), 0))
				writers.Go(func() {
					defer own.shut()
					for range *writerRounds {
						j.run(own, random, &counted)
					}
				})
			}
			if writers.Wait(); config.DBDir != "" {
				config.DBDir = copyOf(t, config.DBDir)
				c = openTester(t, config)
			}
			c.expect(invariants, invariantsGive)
			c.expect("SELECT sum(n), (SELECT count(*) FROM taken) FROM counts",
				fmt.Sprint(counted.Load(), "|", 2**writerRounds))
		})
	}
}
