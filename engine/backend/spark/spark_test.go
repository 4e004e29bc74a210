package spark_test

import (
	"context"
	"encoding/binary"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/engine/backend/spark"
	"github.com/stagecut/stagecut/engine/backend/spark/carrier"
	"github.com/stagecut/stagecut/engine/backend/spark/connect/sparkpb"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/slt"
)

func open(t *testing.T, config engine.Config) *engine.Database {
	db, err := engine.Open(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func connect(t *testing.T, db *engine.Database, on string) *engine.Session {
	session, err := db.NewSession(engine.SessionOptions{Settings: map[string]string{"engine": on}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	return session
}

func execute(t *testing.T, session *engine.Session, sql string) slt.Outcome {
	t.Helper()
	outcome, err := slt.Execute(t.Context(), session, sql)
	if err != nil {
		t.Fatalf("%s: %v %s", sql, err, sqlerr.From(err).Detail)
	}
	return outcome
}

func codeOf(err error) sqlerr.Code {
	if err == nil {
		return ""
	}
	return sqlerr.From(err).Code
}

// mustFail returns all that a client would see of the error.
func mustFail(t *testing.T, session *engine.Session, sql string, code sqlerr.Code, part string) string {
	t.Helper()
	_, err := slt.Execute(t.Context(), session, sql)
	if codeOf(err) != code || !strings.Contains(err.Error(), part) {
		t.Fatalf("%s: got %s %v, want %s with %q", sql, codeOf(err), err, code, part)
	}
	return err.Error() + sqlerr.From(err).Detail + sqlerr.From(err).Hint
}

// mock is a Spark Connect server that accepts every call but ExecutePlan, which it leaves to a function.
type mock struct {
	*httptest.Server
	mu sync.Mutex
	// requests has the last of each method.
	requests    map[string]string
	interrupted chan struct{}
}

func newMock(t *testing.T, secure bool, executePlan http.HandlerFunc) *mock {
	m := &mock{requests: map[string]string{}, interrupted: make(chan struct{}, 1)}
	m.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		method := filepath.Base(r.URL.Path)
		m.mu.Lock()
		m.requests[method] = string(body)
		m.mu.Unlock()
		w.Header().Set("Content-Type", "application/grpc")
		w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
		switch method {
		case "ExecutePlan", "ReattachExecute":
			executePlan(w, r)
			return
		case "Interrupt":
			select {
			case m.interrupted <- struct{}{}:
			default:
			}
		}
		respond(w, &sparkpb.Empty{})
	}))
	if m.EnableHTTP2 = secure; secure {
		m.StartTLS()
	} else {
		m.Config.Protocols = new(http.Protocols)
		m.Config.Protocols.SetUnencryptedHTTP2(true)
		m.Start()
	}
	t.Cleanup(m.Close)
	return m
}

func (m *mock) address() string { return "sc://" + m.Listener.Addr().String() }

func (m *mock) plan() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests["ExecutePlan"]
}

func respond(w http.ResponseWriter, message proto.Message) {
	encoded, _ := proto.Marshal(message)
	_, _ = io.WriteString(w, frame(string(encoded)))
}

func noRows(w http.ResponseWriter, _ *http.Request) {
	respond(w, &sparkpb.ExecuteResponse{ResultComplete: &sparkpb.Empty{}})
}

func failWith(status, message string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(http.TrailerPrefix+"Grpc-Status", status)
		w.Header().Set(http.TrailerPrefix+"Grpc-Message",
			strings.ReplaceAll(message, "LOGIN", r.Header.Get("Authorization")))
	}
}

func onMock(t *testing.T, executePlan http.HandlerFunc) (*mock, *engine.Session) {
	m := newMock(t, false, executePlan)
	return m, connect(t, open(t, engine.Config{Spark: spark.Config{Address: m.address() + "/;token=secret"}}), "spark")
}

func TestEngineNeedsACluster(t *testing.T) {
	mustFail(t, connect(t, open(t, engine.Config{}), "local"), "SET engine = 'spark'", sqlerr.FeatureNotSupported,
		"no Spark cluster")
}

func TestBadConfigurationsAreRefusedWithoutTheToken(t *testing.T) {
	for _, config := range []spark.Config{
		{Address: "127.0.0.1:1/;token=secret"}, {Address: "sc://:1/;token=secret"}, {Address: "sc://secret@127.0.0.1"},
		{Address: "sc://127.0.0.1/;tokn=secret"}, {Address: "sc://127.0.0.1/;use_ssl=secret"},
		{Address: "sc://127.0.0.1", Token: "secret\n"},
		{Address: "sc://127.0.0.1", Folders: []string{"data"}}, {Address: "sc://127.0.0.1", Allowed: []string{"/data"}},
	} {
		if _, err := spark.Open(config, nil); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%v gave %v", config, err)
		}
	}
}

func TestUnreachableClusterLeavesTheSessionUsable(t *testing.T) {
	m, session := onMock(t, noRows)
	m.Close()
	mustFail(t, session, "SELECT 1", sqlerr.UnableToConnect, "could not reach Spark")
	for _, local := range []string{"SELECT count(*) FROM pg_class", "SELECT version()", "SELECT current_schema()",
		"SET engine = 'local'; SELECT 1"} {
		if len(execute(t, session, local).Rows) != 1 {
			t.Errorf("%s gave no row", local)
		}
	}
}

func TestFailuresAreShortAndHideTheToken(t *testing.T) {
	for _, c := range []struct {
		status, message string
		code            sqlerr.Code
		part            string
	}{
		{"16", "bad LOGIN", sqlerr.ConnectionRejected, "refused the login"},
		{"13", "lost with LOGIN%0A%09at org.apache.Frame", sqlerr.SystemError,
			"the Spark job failed: lost with Bearer ***"},
		{"13", strings.Repeat("long ", 1000), sqlerr.SystemError, "long"},
		{"13", "[DIVIDE_BY_ZERO] Use try_divide. SQLSTATE: 22012", sqlerr.DivisionByZero, "division by zero"},
	} {
		_, session := onMock(t, failWith(c.status, c.message))
		if seen := mustFail(t, session, "SELECT 1", c.code, c.part); strings.Contains(seen, "secret") ||
			strings.Contains(seen, "Frame") || len(seen) > 400 {
			t.Errorf("the client saw %q", seen)
		}
	}
}

func TestDamagedAnswersAreErrors(t *testing.T) {
	for _, answer := range []string{
		"\x00\x00", "\x00\x7f\xff\xff\xff", "\x00\x00\x00\x00\x09short", frame("\x12\x06\x12\x04junk"),
	} {
		_, session := onMock(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer) })
		if _, err := slt.Execute(t.Context(), session, "SELECT 1"); err == nil {
			t.Errorf("%q was taken for a result", answer)
		}
	}
}

func frame(message string) string {
	return string(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message)))) + message
}

func TestDroppedConnectionIsReattached(t *testing.T) {
	rowOf := func(id string, n int64) *sparkpb.ExecuteResponse {
		batch := vector.NewBatch([]types.Type{types.Of(types.Int4)})
		batch.Columns[0].AppendValue(types.Value{Int: n})
		batch.Len = 1
		writer := carrier.NewWriter(batch.Types())
		_ = writer.Write(batch)
		data, _ := writer.Finish()
		return &sparkpb.ExecuteResponse{ResponseId: id, ArrowBatch: &sparkpb.ExecuteResponse_ArrowBatch{Data: data}}
	}
	var calls atomic.Int32
	var m *mock
	m, session := onMock(t, func(w http.ResponseWriter, r *http.Request) {
		switch calls.Add(1) {
		case 1: // The server ends a stream of its own accord.
			respond(w, rowOf("first", 1))
		case 2:
			m.CloseClientConnections()
		default:
			m.mu.Lock()
			defer m.mu.Unlock()
			if strings.Contains(m.requests["ReattachExecute"], "first") {
				respond(w, rowOf("second", 2))
			}
			noRows(w, r)
		}
	})
	if got := execute(t, session, "SELECT 1").Rows; !slices.Equal(got, []string{"1", "2"}) {
		t.Errorf("got %q", got)
	}
}

func TestCancelInterruptsTheOperation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	m, session := onMock(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	if _, err := slt.Execute(ctx, session, "SELECT 1"); codeOf(err) != sqlerr.QueryCanceled {
		t.Errorf("got %v", err)
	}
	select {
	case <-m.interrupted:
	case <-time.After(time.Minute):
		t.Error("no Interrupt arrived")
	}
}

// A process reads the trusted certificates once, so the one that trusts the server is a child.
func TestTLS(t *testing.T) {
	const addressVariable = "STAGECUT_TEST_SPARK"
	query := func(address string, code sqlerr.Code, part string) {
		session := connect(t,
			open(t, engine.Config{Spark: spark.Config{Address: address + "/;use_ssl=true", Token: "secret"}}), "spark")
		mustFail(t, session, "SELECT 1", code, part)
	}
	if address := os.Getenv(addressVariable); address != "" {
		query(address, sqlerr.SystemError, "arrived with Bearer ***")
		return
	}
	m, certificate := newMock(t, true, failWith("13", "arrived with LOGIN")), filepath.Join(t.TempDir(), "server.pem")
	query(m.address(), sqlerr.UnableToConnect, "certificate")
	if err := os.WriteFile(certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: m.Certificate().Raw}),
		0o600); err != nil {
		t.Fatal(err)
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestTLS$")
	child.Env = append(os.Environ(), "SSL_CERT_FILE="+certificate, addressVariable+"="+m.address())
	if output, err := child.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestUsersTextStaysData(t *testing.T) {
	m, session := onMock(t, noRows)
	execute(t, session, "CREATE TABLE \"t`; --\" (\"a`) ${x}\" text)")
	execute(t, session, "SELECT \"a`) ${x}\" || E'\\\\'') ${y} --' AS \"b`\" /* note */ FROM \"t`; --\"")
	for _, part := range []string{"`", "${", " --", "note", `\'`} {
		if text := m.plan()[strings.Index(m.plan(), "SELECT"):]; strings.Contains(text[:strings.LastIndex(text, "t_")],
			part) {
			t.Errorf("the query has %q: %q", part, text)
		}
	}
}

func TestRefusalsNameTheConstruct(t *testing.T) {
	_, session := onMock(t, noRows)
	execute(t, session, "CREATE TABLE t (i integer, s text, f float8)")
	for query, construct := range map[string]string{
		"SELECT initcap(s) FROM t":  "function initcap(text)",
		"SELECT f::text FROM t":     "a cast from double precision to text",
		"SELECT json_agg(i) FROM t": "aggregate function json_agg(integer)",
		"SELECT sum(i) OVER (ORDER BY i ROWS 1 PRECEDING EXCLUDE TIES) FROM t": "EXCLUDE",
		"EXPLAIN ANALYZE SELECT 1": "ANALYZE",
	} {
		mustFail(t, session, query, sqlerr.FeatureNotSupported, construct)
	}
	execute(t, session, "CREATE TABLE large AS SELECT repeat('x', 1000) AS s FROM generate_series(1, 40000)")
	mustFail(t, session, "SELECT max(s) FROM large", sqlerr.FeatureNotSupported, "more than 32 MB of table large")
}

func TestParquetColumnsThatSparkWouldMisreadAreNotLeftToIt(t *testing.T) {
	m, dir := newMock(t, false, noRows), t.TempDir()
	session := connect(t, open(t, engine.Config{FilesDir: dir, Spark: spark.Config{Address: m.address()}}), "local")
	execute(t, session, `COPY (SELECT 9007199254740993 AS id, 1 AS odd, 1 AS "N") TO 'a.parquet';
		COPY (SELECT 0.5::float8 AS id, 'x' AS odd, 2 AS n) TO 'b.parquet'; SET engine = 'spark'`)
	execute(t, session, "SELECT sum(n) FROM '*.parquet'")
	if !strings.Contains(m.plan(), "a.parquet") {
		t.Errorf("the request is %q", m.plan())
	}
	mustFail(t, session, "SELECT id FROM '*.parquet'", sqlerr.NumericValueOutOfRange, "no exact value")
	mustFail(t, session, "SELECT odd FROM '*.parquet'", sqlerr.DatatypeMismatch, `"odd"`)
}

func TestFileThatChangesUnderTheCluster(t *testing.T) {
	dir := t.TempDir()
	m := newMock(t, false, func(w http.ResponseWriter, r *http.Request) {
		if err := os.Truncate(filepath.Join(dir, "t.parquet"), 4); err != nil {
			t.Error(err)
		}
		noRows(w, r)
	})
	session := connect(t, open(t, engine.Config{FilesDir: dir, Spark: spark.Config{Address: m.address()}}), "local")
	execute(t, session, "COPY (SELECT 1 AS a) TO 't.parquet'; SET engine = 'spark'")
	mustFail(t, session, "SELECT a FROM t", sqlerr.SerializationFailure, "changed")
}

func TestPathsAreMappedAndURLsConfined(t *testing.T) {
	m, dir := newMock(t, false, noRows), t.TempDir()
	config := spark.Config{
		Address: m.address(), Folders: []string{dir + "=s3a://bucket/mapped/"}, Allowed: []string{"s3a://bucket/open"},
	}
	session := connect(t, open(t, engine.Config{FilesDir: dir, Confined: true, Spark: config}), "local")
	execute(t, session, "COPY (SELECT 1 AS a) TO 't.parquet'; SET engine = 'spark'; SELECT a FROM t")
	if !strings.Contains(m.plan(), "s3a://bucket/mapped/t.parquet") || strings.Contains(m.plan(), dir) {
		t.Errorf("the request is %q", m.plan())
	}
	for _, url := range []string{
		"s3a://bucket/opened/a", "s3a://other/open/a", "s3a://bucket/open/../a", "s3a://bucket/open/%2E%2e/a",
		"s3a://bucket/open/{..,b}/a", `s3a://bucket/open/.\./a`, "file://" + dir + "/t.parquet",
	} {
		mustFail(t, session, "SELECT * FROM read_parquet('"+url+"')", sqlerr.InsufficientPrivilege, "permission denied")
		mustFail(t, session, "COPY t TO '"+url+"' (FORMAT parquet)", sqlerr.InsufficientPrivilege, "permission denied")
	}
	mustFail(t, session, "COPY t TO '../out.parquet'", sqlerr.InsufficientPrivilege, "permission denied")
	mustFail(t, session, "COPY t TO 't.parquet'", sqlerr.DuplicateFile, "already exists")
}

func TestEnumsAndSequencesAreRefusedByName(t *testing.T) {
	mocked := spark.Config{Address: newMock(t, false, noRows).address()}
	session := connect(t, open(t, engine.Config{DBDir: t.TempDir(), Spark: mocked}), "local")
	execute(t, session, `CREATE TYPE mood AS ENUM ('ok'); CREATE SEQUENCE s; CREATE TABLE t (n int, m mood, l mood[]);
		INSERT INTO t VALUES (1, 'ok', '{ok}'); SET engine = 'spark'`)
	for query, construct := range map[string]string{
		"SELECT m FROM t": "type mood", "SELECT l FROM t": "type mood[]", "SELECT n FROM t ORDER BY m": "type mood",
		"SELECT count(*) FROM t WHERE m = 'ok'": "type mood", "SELECT 'ok'::mood FROM t": "type mood",
		"SELECT nextval('s') FROM t": "nextval",
	} {
		mustFail(t, session, query, sqlerr.FeatureNotSupported, construct)
	}
}

// The mock gives no rows, so a statement that changes any has run here.
func TestWritesThatSparkHasNoFormForRunHere(t *testing.T) {
	_, session := onMock(t, noRows)
	execute(t, session, `SET engine = 'local'; CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE t AS SELECT 1 AS n;
		CREATE TABLE checked (n int CHECK (n > 0)); CREATE TABLE numbered (n int, id serial);
		CREATE TABLE moody (n int, m mood DEFAULT 'ok'); CREATE TABLE keyed (n int PRIMARY KEY); SET engine = 'spark'`)
	for _, sql := range []string{
		"INSERT INTO checked TABLE t", "INSERT INTO numbered TABLE t", "INSERT INTO moody TABLE t",
		"INSERT INTO keyed TABLE t ON CONFLICT DO NOTHING", "TABLE t FOR UPDATE",
		"MERGE INTO keyed USING t ON true WHEN MATCHED THEN DELETE", "WITH d AS (DELETE FROM t RETURNING n) TABLE d",
	} {
		if tag := execute(t, session, sql).Tag; !strings.HasSuffix(tag, " 1") {
			t.Errorf("%s gave %s", sql, tag)
		}
	}
}
