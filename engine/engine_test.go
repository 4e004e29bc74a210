package engine_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/test/slt"
)

// tester is a session whose failures end the test.
type tester struct {
	*engine.Session
	t  *testing.T
	db *engine.Database
	// shut closes the session, and the database if the session opened it.
	shut func()
}

func openTester(t *testing.T, config engine.Config) tester {
	t.Helper()
	db, err := engine.Open(config)
	if err != nil {
		t.Fatal(err)
	}
	c := tester{t: t, db: db}.another()
	c.shut = sync.OnceFunc(func() {
		c.Close()
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(c.shut)
	return c
}

func (c tester) another() tester { return c.anotherWith(engine.SessionOptions{}) }

func (c tester) anotherWith(options engine.SessionOptions) tester {
	c.t.Helper()
	session, err := c.db.NewSession(options)
	if err != nil {
		c.t.Fatal(err)
	}
	other := tester{session, c.t, c.db, sync.OnceFunc(session.Close)}
	c.t.Cleanup(other.shut)
	return other
}

// try returns the rows of some SQL, with | between values and a space between rows.
func (c tester) try(sql string) (string, error) {
	outcome, err := slt.Execute(c.t.Context(), c.Session, sql)
	return strings.ReplaceAll(strings.Join(outcome.Rows, " "), "\t", "|"), err
}

func (c tester) do(sql string) string {
	c.t.Helper()
	rows, err := c.try(sql)
	if err != nil {
		c.t.Fatalf("%s: %v", sql, err)
	}
	return rows
}

func (c tester) expect(sql, want string) {
	c.t.Helper()
	if got := c.do(sql); got != want {
		c.t.Errorf("%s: got %q, want %q", sql, got, want)
	}
}

func (c tester) refuses(sql string, want sqlerr.Code) {
	c.t.Helper()
	if _, err := c.try(sql); codeOf(err) != want {
		c.t.Errorf("%s: got %v, want %s", sql, err, want)
	}
}

func (c tester) parse(sql string) ast.Statement {
	c.t.Helper()
	node, err := parse.ParseOne(sql)
	if err != nil {
		c.t.Fatal(err)
	}
	return node
}

func (c tester) begin(ctx context.Context, sql string) *engine.Result {
	c.t.Helper()
	result, err := c.Execute(ctx, c.parse(sql), engine.Params{})
	if err != nil {
		c.t.Fatal(err)
	}
	return result
}

func codeOf(err error) sqlerr.Code {
	if err == nil {
		return sqlerr.SuccessfulCompletion
	}
	return sqlerr.From(err).Code
}

func countRows(result *engine.Result) (rows int, err error) {
	for {
		batch, err := result.Next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return rows, err
		}
		rows += batch.Len
	}
}

const endless = "SELECT g FROM generate_series(1, 1000000000000) g"

func TestTagsStatusAndNotices(t *testing.T) {
	c := openTester(t, engine.Config{})
	for _, step := range []struct {
		sql, tag string
		status   engine.Status
		notices  int
	}{
		{"CREATE TABLE t AS VALUES (1), (2)", "SELECT 2", engine.Idle, 0},
		{"DROP TABLE IF EXISTS u", "DROP TABLE", engine.Idle, 1},
		{"COMMIT", "COMMIT", engine.Idle, 1},
		{"BEGIN", "BEGIN", engine.InTransaction, 0},
		{"INSERT INTO t VALUES (3)", "INSERT 0 1", engine.InTransaction, 0},
		{"SELECT /*+ NO_SUCH_HINT(t) */ * FROM t", "SELECT 3", engine.InTransaction, 1},
		{"SELECT 1 / (column1 - 3) FROM t", "", engine.Failed, 0},
		{"COMMIT", "ROLLBACK", engine.Idle, 0},
		{"SET client_min_messages = warning; DROP TABLE IF EXISTS u", "DROP TABLE", engine.Idle, 0},
	} {
		var tag string
		var notices int
		_ = c.Run(t.Context(), step.sql, func(result *engine.Result) error {
			_, err := countRows(result)
			if err == nil {
				tag, notices = result.Tag(), len(result.Notices)
			}
			return err
		})
		if tag != step.tag || notices != step.notices || c.Status() != step.status {
			t.Errorf("%s: got %q, %d notices, status %c", step.sql, tag, notices, c.Status())
		}
	}
}

func TestDescribeAndParameters(t *testing.T) {
	c := openTester(t, engine.Config{})
	c.do("CREATE TABLE t (a bigint, b text)")
	insert := c.parse("INSERT INTO t VALUES ($1, $2)")
	described, err := c.Describe(t.Context(), insert, nil)
	if want := []types.Type{types.Of(types.Int8), types.Of(types.Text)}; err != nil ||
		!slices.Equal(described.ParamTypes, want) || described.Columns != nil {
		t.Fatalf("got %v, %v", described, err)
	}
	for i := range int64(2) {
		if _, err := c.Execute(t.Context(), insert,
			engine.Params{Types: described.ParamTypes, Values: []types.Value{{Int: i}, {Bytes: "x"}}}); err != nil {
			t.Fatal(err)
		}
	}
	other := c.another()
	other.expect("SELECT count(*) FROM t", "0")
	if err := c.Sync(context.Background()); err != nil {
		t.Fatal(err)
	}
	other.expect("SELECT * FROM t", "0|x 1|x")
}

func TestResultsInterleaveAndEndWithTheirTransaction(t *testing.T) {
	c := openTester(t, engine.Config{Threads: 1})
	c.do("BEGIN; CREATE TABLE t AS SELECT * FROM generate_series(1, 300000)")
	suspended, unread := c.begin(t.Context(), "SELECT * FROM t"), c.begin(t.Context(), endless)
	c.do("TRUNCATE t; SELECT 1")
	if rows, err := countRows(suspended); rows != 300000 || err != nil {
		t.Errorf("got %d rows, %v", rows, err)
	}
	c.do("ROLLBACK")
	if _, err := unread.Next(); codeOf(err) != sqlerr.InvalidCursorState {
		t.Errorf("got %v", err)
	}
	if used := c.db.Scheduler().Memory().Used(); used != 0 {
		t.Errorf("%d bytes are still reserved", used)
	}
}

func TestCancelAndTimeout(t *testing.T) {
	c := openTester(t, engine.Config{})
	ctx, cancel := context.WithCancel(t.Context())
	result := c.begin(ctx, endless)
	cancel()
	if _, err := countRows(result); codeOf(err) != sqlerr.QueryCanceled {
		t.Errorf("got %v", err)
	}
	c.do("SET statement_timeout = 5")
	if _, err := c.try("CREATE TABLE t AS " + endless + " WHERE g < 0"); err == nil ||
		!strings.Contains(err.Error(), "statement timeout") {
		t.Errorf("got %v", err)
	}
	c.do("RESET statement_timeout")
	c.refuses("SELECT * FROM t", sqlerr.UndefinedTable)
}

func TestPanicFailsOnlyItsStatement(t *testing.T) {
	c := openTester(t, engine.Config{})
	if _, err := c.Execute(t.Context(), (*ast.Query)(nil), engine.Params{}); codeOf(err) != sqlerr.InternalError {
		t.Errorf("got %v", err)
	}
	c.expect("SELECT 1", "1")
}

func TestTablesInMemoryAreAccounted(t *testing.T) {
	c := openTester(t, engine.Config{MemoryLimit: 8 << 20})
	used := c.db.Scheduler().Memory().Used
	c.refuses("CREATE TABLE t AS SELECT * FROM generate_series(1, 5000000)", sqlerr.OutOfMemory)
	c.do("CREATE TABLE t AS SELECT * FROM generate_series(1, 200000) n")
	if used() < 200000*8 {
		t.Errorf("only %d bytes are reserved", used())
	}
	// Each update leaves a copy behind, which must not last as long as the transaction.
	c.do(strings.Repeat("UPDATE t SET n = n + 1;", 10))
	c.do("BEGIN; CREATE TABLE u AS SELECT 1; CACHE TABLE u; ROLLBACK")
	if c.do("CACHE TABLE t; CREATE OR REPLACE TABLE t AS SELECT 'x'; CACHE TABLE t; DROP TABLE t"); used() != 0 {
		t.Errorf("%d bytes are still reserved", used())
	}
}

func TestConcurrentWritersAndReaders(t *testing.T) {
	for name, dir := range map[string]string{"memory": "", "disk": t.TempDir()} {
		t.Run(name, func(t *testing.T) {
			const writers, rounds = 4, 20
			c := openTester(t, engine.Config{DBDir: dir})
			c.do("CREATE TABLE credit (n integer); CREATE TABLE debit (n integer); CREATE TABLE counter AS SELECT 0 " +
				"AS n; CACHE TABLE debit")
			var group sync.WaitGroup
			for range writers {
				session := c.another()
				group.Go(func() {
					for i := range rounds {
						if err := session.writeAndRead(i); err != nil {
							t.Error(err)
						}
					}
				})
			}
			group.Wait()
			c.expect("SELECT (SELECT count(*) FROM credit), n FROM counter", fmt.Sprintf("%d|%[1]d", writers*rounds))
		})
	}
}

func (c tester) writeAndRead(i int) error {
	if _, err := c.try(fmt.Sprintf("INSERT INTO credit VALUES (%d); INSERT INTO debit VALUES (-%[1]d)",
		i)); err != nil {
		return err
	}
	if balance, err := c.try("SELECT (SELECT sum(n) FROM credit) + (SELECT sum(n) FROM debit)"); balance != "0" {
		return errors.Join(fmt.Errorf("a reader saw the balance %q", balance), err)
	}
	for {
		if _, err := c.try("UPDATE counter SET n = n + 1"); codeOf(err) != sqlerr.SerializationFailure {
			return err
		}
	}
}

func TestParameterAfterAView(t *testing.T) {
	c := openTester(t, engine.Config{})
	c.do("CREATE VIEW v AS SELECT 1 AS n; PREPARE p AS SELECT n + $1 FROM v")
	c.expect("EXECUTE p(2)", "3")
}
