package engine_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/slt"
)

// withTwoSessions runs a test under a clock that moves only while everything waits.
func withTwoSessions(t *testing.T, test func(a, b tester)) {
	synctest.Test(t, func(t *testing.T) {
		a := openTester(t, engine.Config{Threads: 1})
		a.do("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0), (2, 0)")
		test(a, a.another())
	})
}

// waiting starts a statement that must wait. What it returns checks the outcome.
func (c tester) waiting(ctx context.Context, sql string) (ends func(sqlerr.Code)) {
	c.t.Helper()
	outcome := make(chan error, 1)
	go func() {
		_, err := slt.Execute(ctx, c.Session, sql)
		outcome <- err
	}()
	if synctest.Wait(); len(outcome) > 0 {
		c.t.Fatalf("%s did not wait: %v", sql, <-outcome)
	}
	return func(want sqlerr.Code) {
		c.t.Helper()
		if err := <-outcome; codeOf(err) != want {
			c.t.Errorf("%s: got %v, want %s", sql, err, want)
		}
	}
}

const lockFirst, lockSecond = "SELECT n FROM t WHERE id = 1 FOR UPDATE", "SELECT n FROM t WHERE id = 2 FOR UPDATE"

func TestEveryWaitCanBeEnded(t *testing.T) {
	for sql, lock := range map[string]string{
		"SELECT * FROM t": "LOCK t", "DROP TABLE t": "LOCK t IN SHARE MODE", "BEGIN; LOCK t": "SELECT * FROM t",
		lockFirst: lockFirst, "DELETE FROM t": lockFirst, "TRUNCATE t": lockFirst,
		"BEGIN; UPDATE t SET n = 1; COMMIT": lockFirst, "UPDATE t SET n = 1; SELECT 1": lockFirst,
	} {
		withTwoSessions(t, func(a, b tester) {
			a.do("BEGIN; " + lock)
			ctx, cancel := context.WithCancel(a.t.Context())
			ends := b.waiting(ctx, sql)
			cancel()
			ends(sqlerr.QueryCanceled)
			for setting, code := range map[string]sqlerr.Code{
				"statement_timeout": sqlerr.QueryCanceled, "lock_timeout": sqlerr.LockNotAvailable,
			} {
				b.do("ROLLBACK; RESET ALL; SET " + setting + " = '1h'")
				b.waiting(a.t.Context(), sql)(code)
			}
			b.do("ROLLBACK")
			a.expect("COMMIT; SELECT * FROM t", "1|0 2|0")
		})
	}
}

func TestWaiterSeesWhatTheHolderWrote(t *testing.T) {
	const add = "UPDATE t SET n = n + 10 WHERE id = 1"
	for _, c := range []struct{ lock, sql string }{
		{lockFirst, add}, {"LOCK t", add}, {lockFirst, "BEGIN; " + lockFirst + "; " + add + "; COMMIT"},
		{"LOCK t", "BEGIN; LOCK t; " + add + "; COMMIT"}, {"LOCK t IN SHARE MODE", "BEGIN; " + add + "; COMMIT"},
	} {
		withTwoSessions(t, func(a, b tester) {
			a.do("BEGIN; " + c.lock)
			ends := b.waiting(a.t.Context(), c.sql)
			a.do("UPDATE t SET n = 1 WHERE id = 1; COMMIT")
			ends(sqlerr.SuccessfulCompletion)
			a.expect("SELECT n FROM t WHERE id = 1", "11")
		})
	}
}

func TestWaiterThatHasReadTheOldRowFails(t *testing.T) {
	withTwoSessions(t, func(a, b tester) {
		a.do("BEGIN; " + lockFirst)
		b.do("BEGIN; SELECT * FROM t")
		ends := b.waiting(a.t.Context(), lockFirst)
		a.do("UPDATE t SET n = 1 WHERE id = 1; COMMIT")
		ends(sqlerr.SerializationFailure)
	})
}

func TestDeadlockFailsOneAndFreesTheOther(t *testing.T) {
	for _, closing := range []string{lockFirst, "LOCK t", "DELETE FROM t WHERE id = 1; COMMIT"} {
		withTwoSessions(t, func(a, b tester) {
			a.do("BEGIN; " + lockFirst)
			b.do("BEGIN; " + lockSecond)
			ends := a.waiting(a.t.Context(), lockSecond)
			b.refuses(closing, sqlerr.DeadlockDetected)
			ends(sqlerr.SuccessfulCompletion)
		})
	}
}

func TestSkipLockedSkipsTheRowsOfAWaitingCommit(t *testing.T) {
	withTwoSessions(t, func(a, b tester) {
		a.do("CREATE TABLE u AS SELECT 1 AS n")
		a.do("BEGIN; SELECT * FROM u FOR UPDATE")
		ends := b.waiting(a.t.Context(), "DELETE FROM t WHERE id = 1; DELETE FROM u")
		a.another().expect("SELECT id FROM t FOR UPDATE SKIP LOCKED", "2")
		a.do("COMMIT")
		ends(sqlerr.SuccessfulCompletion)
	})
}
