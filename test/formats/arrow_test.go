package formats

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// wire keeps what COPY TO STDOUT writes, and gives it to COPY FROM STDIN.
type wire struct {
	messages [][]byte
	// room, unless it is 0, is how many messages it takes.
	room int
}

func (w *wire) CopyIn(int, bool) (io.Reader, error) {
	return bytes.NewReader(bytes.Join(w.messages, nil)), nil
}

func (w *wire) CopyOut(int, bool) (io.WriteCloser, error) {
	w.messages = nil
	return w, nil
}

func (w *wire) Write(message []byte) (int, error) {
	if w.messages = append(w.messages, bytes.Clone(message)); len(w.messages) == w.room {
		return 0, sqlerr.New(sqlerr.IOError, "the client has left")
	}
	return len(message), nil
}

func (w *wire) Close() error { return nil }

const everyType = `SELECT g AS id, nullif(g % 7, 0)::int i, (g % 9)::int2 s, nullif(g % 5, 0) / 3.0::float8 f,
	(nullif(g % 11, 0) * -1.25)::numeric(12, 2) n, (g * 1e20)::numeric(38, 4) wide, g % 2 = 0 b,
	nullif(repeat('é', g::int % 17), 'é') t, md5(g::text)::bytea y, (g % 99)::char(3) c, DATE '1969-12-01' + g::int d,
	TIMESTAMP '2024-01-01' + nullif(g % 3, 0) * INTERVAL '1.5 s' ts, ARRAY[g, NULL] l, md5(g::text)::uuid u
	FROM generate_series(1, 40000) g`

func TestArrowToAndFromAClient(t *testing.T) {
	for _, config := range []engine.Config{{Threads: 1, MemoryLimit: 64 << 20}, {Threads: 5}} {
		w := &wire{}
		c := open(t, config).another(engine.SessionOptions{Copy: w})
		c.do("CREATE TABLE t AS " + everyType)
		for _, options := range []string{"", ", COMPRESSION zstd"} {
			c.do("COPY (SELECT * FROM t ORDER BY id) TO STDOUT (FORMAT arrow" + options + ")")
			checkOneMessageEach(t, w.messages)
			c.do("CREATE TABLE u (LIKE t); COPY u FROM STDIN (FORMAT arrow)")
			c.expect("TABLE u", c.do("SELECT * FROM t ORDER BY id"))
			c.do("DROP TABLE u")
		}
		c.do("COPY (SELECT * FROM t WHERE false) TO STDOUT (FORMAT arrow); COPY t FROM STDIN (FORMAT arrow)")
		c.expect("SELECT count(*), "+fmt.Sprint(len(w.messages))+" FROM t", "40000|2")
	}
}

func TestLargeStreamsAreReadByManyTasks(t *testing.T) {
	c := open(t, engine.Config{Threads: 4})
	c.do("COPY (SELECT g, md5(g::text) FROM generate_series(1, 400000) g) TO 'a.arrows'")
	c.expect("SELECT count(*) FILTER (WHERE g = n) FROM (SELECT g, row_number() OVER () n FROM a) t", "400000")
	if plan := c.do("EXPLAIN SELECT g FROM a"); !regexp.MustCompile(`\b[3-9] partitions`).MatchString(plan) {
		t.Error(plan)
	}
	path := filepath.Join(c.dir, "a.arrows")
	must(t, os.Truncate(path, 15<<20))
	c.refuses("SELECT max(g) FROM a", sqlerr.DataCorrupted, "a.arrows")
}

func checkOneMessageEach(t *testing.T, messages [][]byte) {
	t.Helper()
	if len(messages) < 5 {
		t.Errorf("there are only %d messages", len(messages))
	}
	for i, message := range messages {
		in := bytes.NewReader(message)
		_, err := ipc.NewMessageReader(in).Message()
		if isLast := i == len(messages)-1; in.Len() > 0 || errors.Is(err, io.EOF) != isLast || err != nil && !isLast {
			t.Errorf("message %d: %d bytes are left, %v", i, in.Len(), err)
		}
	}
}

func TestArrowThatFailsHasNoEnd(t *testing.T) {
	w := &wire{}
	c := open(t, engine.Config{Threads: 3}).another(engine.SessionOptions{Copy: w})
	c.refuses("COPY (SELECT 1 / (500000 - g) FROM generate_series(1, 600000) g) TO STDOUT (FORMAT arrow)",
		sqlerr.DivisionByZero, "")
	c.refuses("COPY (SELECT 'NaN'::numeric) TO STDOUT (FORMAT arrow)", sqlerr.NumericValueOutOfRange, "NaN")
	if len(w.messages) != 1 {
		t.Errorf("%d messages follow the schema", len(w.messages)-1)
	}
	w.room = 3
	c.refuses("COPY (SELECT generate_series(1, 1000000000000)) TO STDOUT (FORMAT arrow)", sqlerr.IOError, "has left")
}
