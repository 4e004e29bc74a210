package pgwire_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
)

type messages = []pgproto3.FrontendMessage

var (
	syncing        = &pgproto3.Sync{}
	describePortal = &pgproto3.Describe{ObjectType: 'P'}
	execute        = &pgproto3.Execute{}
)

func parse(name, text string, oids ...uint32) *pgproto3.Parse {
	return &pgproto3.Parse{Name: name, Query: text, ParameterOIDs: oids}
}

func bind(portal, statement string, params ...string) *pgproto3.Bind {
	message := &pgproto3.Bind{DestinationPortal: portal, PreparedStatement: statement}
	for _, param := range params {
		message.Parameters = append(message.Parameters, []byte(param))
	}
	return message
}

func describe(name string) *pgproto3.Describe { return &pgproto3.Describe{ObjectType: 'S', Name: name} }

func fetch(portal string, rows uint32) *pgproto3.Execute {
	return &pgproto3.Execute{Portal: portal, MaxRows: rows}
}

// step is one exchange: messages and a Sync, or else a simple query.
type step struct {
	send messages
	want string
}

func simple(text, want string) step { return step{messages{query(text)}, want} }

const bound = "ParseComplete; BindComplete; "

// dialogues are answered by PostgreSQL 15 in the same way.
var dialogues = map[string][]step{
	"parameters": {
		{messages{parse("", "SELECT $1::int + $2, $3", 0, 20), describe("")},
			"ParseComplete; Params [23 20 25]; Columns 2; Ready I"},
		{messages{bind("", "", "1", "2", ""), execute}, "BindComplete; [3 ]; SELECT 1; Ready I"},
		{messages{bind("", "", "1"), execute}, "ERROR 08P01; Ready I"},
		{messages{bind("", "", "x", "2", ""), execute}, "ERROR 22P02; Ready I"},
		{messages{bind("", "", "1", "2", "\xff"), execute}, "ERROR 22021; Ready I"},
		{messages{parse("", "SELECT $2")}, "ERROR 42P18; Ready I"},
		{messages{bind("", "")}, "ERROR 26000; Ready I"},
		{messages{parse("", "SELECT $1::numeric, $2::numeric * 2, $3::numeric[]"),
			bind("", "", "1.50", "1e-20", "{1.25,NULL}"), execute},
			bound + "[1.50 0.00000000000000000002 {1.25,NULL}]; SELECT 1; Ready I"},
		{messages{parse("", "SELECT $1 = current_date, $2::regtype"), bind("", "", "today", "int4"), execute},
			bound + "[t integer]; SELECT 1; Ready I"},
		{messages{parse("", "SELECT g FROM generate_series(1, $1) g WHERE g = ANY($2) ORDER BY 1 LIMIT $3 OFFSET $4",
			23), describe(""),
			bind("", "", "9", "{2,4,6}", "1", "1"), execute},
			"ParseComplete; Params [23 1007 20 20]; Columns 1; BindComplete; [4]; SELECT 1; Ready I"},
	},
	"formats": {
		{messages{parse("s", "SELECT $1::int2, 'b'"),
			&pgproto3.Bind{PreparedStatement: "s", Parameters: [][]byte{[]byte("AB")},
				ParameterFormatCodes: []int16{1}, ResultFormatCodes: []int16{1, 0}}, describePortal,
			describe("s"), execute},
			bound + "Columns 2 binary(1); Params [21]; Columns 2; [AB b]; SELECT 1; Ready I"},
		{messages{&pgproto3.Bind{PreparedStatement: "s", Parameters: [][]byte{[]byte("ABC")},
			ParameterFormatCodes: []int16{1}}}, "ERROR 22P03; Ready I"},
		{messages{&pgproto3.Bind{PreparedStatement: "s", Parameters: [][]byte{nil}, ParameterFormatCodes: []int16{2}}},
			"ERROR 22023; Ready I"},
		{messages{&pgproto3.Bind{PreparedStatement: "s", Parameters: [][]byte{nil},
			ResultFormatCodes: []int16{0, 0, 0}}}, "ERROR 08P01; Ready I"},
	},
	"names": {
		{messages{parse("s", "SELECT 1"), parse("s", "SELECT 2")}, "ParseComplete; ERROR 42P05; Ready I"},
		{messages{bind("p", "s"), bind("p", "s")}, "BindComplete; ERROR 42P03; Ready I"},
		{messages{bind("p", "s")}, "BindComplete; Ready I"},
		{messages{fetch("p", 0)}, "ERROR 34000; Ready I"},
		simple("EXECUTE s; DEALLOCATE s", "Columns 1; [1]; SELECT 1; DEALLOCATE; Ready I"),
		{messages{
			&pgproto3.Close{ObjectType: 'S', Name: "s"}, &pgproto3.Close{ObjectType: 'P', Name: "p"}, describe("s"),
		},
			"CloseComplete; CloseComplete; ERROR 26000; Ready I"},
		{messages{parse("", "SELECT 1; SELECT 2")}, "ERROR 42601; Ready I"},
		{messages{parse("", "-- ping"), describe(""), bind("", ""), describePortal, execute},
			"ParseComplete; Params []; NoData; BindComplete; NoData; EmptyQueryResponse; Ready I"},
		simple("SELECT 1", selectOne),
		{messages{bind("", "")}, "ERROR 26000; Ready I"},
	},
	"row limits": {
		{messages{parse("s", "SELECT * FROM generate_series(1, 4)"), bind("", "s"), fetch("", 2), fetch("", 2),
			fetch("", 2), fetch("", 2)},
			bound + "[1]; [2]; PortalSuspended; [3]; [4]; PortalSuspended; SELECT 0; SELECT 0; Ready I"},
		simple("BEGIN", "BEGIN; Ready T"),
		{messages{bind("a", "s"), bind("b", "s"), fetch("a", 1), fetch("b", 3)},
			"BindComplete; BindComplete; [1]; PortalSuspended; [1]; [2]; [3]; PortalSuspended; Ready T"},
		simple("FETCH a", "Columns 1; [2]; FETCH 1; Ready T"),
		{messages{fetch("b", 5), fetch("a", 0)}, "[4]; SELECT 1; [3]; [4]; SELECT 2; Ready T"},
		{messages{parse("", "COMMIT"), bind("", ""), execute, fetch("a", 0)}, bound + "COMMIT; ERROR 34000; Ready I"},
	},
	"pipelines": {
		simple("CREATE TEMP TABLE t (a int)", "CREATE TABLE; Ready I"),
		{messages{parse("i", "INSERT INTO t VALUES ($1)"), bind("", "i", "1"), describePortal, fetch("", 1),
			bind("", "i", "x"), execute, query("SELECT 1")},
			bound + "NoData; INSERT 0 1; ERROR 22P02; Ready I"},
		{messages{bind("", "i", "2"), execute, execute}, "BindComplete; INSERT 0 1; ERROR 55000; Ready I"},
		{messages{bind("", "i", "3"), execute, bind("", "i", "4"), execute},
			"BindComplete; INSERT 0 1; BindComplete; INSERT 0 1; Ready I"},
		simple("SELECT sum(a) FROM t", "Columns 1; [7]; SELECT 1; Ready I"),
		{messages{parse("", "CREATE TEMP TABLE t (a int)"), parse("", "SELECT nope")},
			"ParseComplete; ERROR 42703 at 8; Ready I"},
		{messages{parse("", "BEGIN"), bind("", ""), execute, describe("nope")}, bound + "BEGIN; ERROR 26000; Ready E"},
		{messages{parse("", "SELECT 1")}, "ERROR 25P02; Ready E"},
		{messages{bind("", "i", "1")}, "ERROR 25P02; Ready E"},
		{messages{parse("", "ROLLBACK"), bind("", ""), execute}, bound + "ROLLBACK; Ready I"},
		{messages{parse("", "SET application_name = 'x'"), bind("", ""), execute},
			bound + "SET; application_name=x; Ready I"},
	},
	"changed tables": {
		simple("CREATE TEMP TABLE t AS SELECT 1 AS a; PREPARE p AS TABLE t", "SELECT 1; PREPARE; Ready I"),
		simple("DROP TABLE t; CREATE TEMP TABLE t AS SELECT 2 AS a", "DROP TABLE; SELECT 1; Ready I"),
		{messages{bind("", "p"), execute}, "BindComplete; [2]; SELECT 1; Ready I"},
		simple("DROP TABLE t; CREATE TEMP TABLE t AS SELECT 'x' AS a", "DROP TABLE; SELECT 1; Ready I"),
		{messages{bind("", "p"), execute}, "ERROR 0A000; Ready I"},
		{messages{describe("p")}, "Params []; ERROR 0A000; Ready I"},
		simple("EXECUTE p", "ERROR 0A000; Ready I"),
	},
	"prepare": {
		simple("PREPARE p (numeric) AS SELECT $1, $2 + 1; EXECUTE p (1.50, '2')",
			"PREPARE; Columns 2; [1.50 3]; SELECT 1; Ready I"),
		simple("PREPARE p AS SELECT 1", "ERROR 42P05; Ready I"),
		simple("EXECUTE p (1)", "ERROR 42601; Ready I"),
		simple("EXECUTE p (1, true)", "ERROR 42804 at 15; Ready I"),
		{messages{parse("", "EXECUTE p (1, 1)"), describe(""), bind("", ""), execute},
			"ParseComplete; Params []; Columns 2; BindComplete; [1 2]; SELECT 1; Ready I"},
		simple("BEGIN; PREPARE q AS SELECT 1; ROLLBACK; EXECUTE q", "BEGIN; PREPARE; ROLLBACK; "+selectOne),
		simple("DEALLOCATE PREPARE ALL; DEALLOCATE q", "DEALLOCATE ALL; ERROR 26000; Ready I"),
	},
	"cursors": {
		simple("DECLARE c CURSOR FOR SELECT 1", "ERROR 25P01; Ready I"),
		simple("DECLARE c BINARY CURSOR FOR SELECT 'a'; FETCH ALL c",
			"DECLARE CURSOR; Columns 1 binary(1); [a]; FETCH 1; Ready I"),
		simple("BEGIN", "BEGIN; Ready T"),
		{messages{parse("", "DECLARE c NO SCROLL CURSOR FOR SELECT * FROM generate_series(1, $1::int)"),
			bind("", "", "9000"), execute,
			&pgproto3.Describe{ObjectType: 'P', Name: "c"}}, bound + "DECLARE CURSOR; Columns 1; Ready T"},
		simple("FETCH 0 c; FETCH FIRST IN c; MOVE 5000 c; MOVE 0 c",
			"Columns 1; FETCH 0; Columns 1; [1]; FETCH 1; MOVE 5000; MOVE 1; Ready T"),
		{messages{parse("", "FETCH FORWARD 3 FROM c"), bind("", ""), describePortal, fetch("", 2), execute},
			bound + "Columns 1; [5002]; [5003]; PortalSuspended; [5004]; FETCH 1; Ready T"},
		simple("SAVEPOINT s; DECLARE d CURSOR FOR SELECT 1; CLOSE nope",
			"SAVEPOINT; DECLARE CURSOR; ERROR 34000; Ready E"),
		simple("ROLLBACK TO s; FETCH RELATIVE 2 c; FETCH d",
			"ROLLBACK; Columns 1; [5006]; FETCH 1; ERROR 34000; Ready E"),
		simple("ROLLBACK TO s; FETCH ABSOLUTE 8999 c; MOVE ALL c; FETCH c",
			"ROLLBACK; Columns 1; [8999]; FETCH 1; MOVE 1; Columns 1; FETCH 0; Ready T"),
		simple("FETCH PRIOR c", "ERROR 55000; Ready E"),
		simple("ROLLBACK; CLOSE c", "ROLLBACK; ERROR 34000; Ready I"),
	},
	"held cursors": {
		simple("BEGIN; CREATE TEMP TABLE t AS SELECT g, ARRAY['a' || g] FROM generate_series(1, 5000) g",
			"BEGIN; SELECT 5000; Ready T"),
		simple("DECLARE c CURSOR WITH HOLD FOR SELECT * FROM t ORDER BY g; MOVE 2 c; DELETE FROM t; COMMIT",
			"DECLARE CURSOR; MOVE 2; DELETE 5000; COMMIT; Ready I"),
		simple("DROP TABLE t; FETCH c", "DROP TABLE; Columns 2; [3 {a3}]; FETCH 1; Ready I"),
		simple("BEGIN; DECLARE d CURSOR WITH HOLD FOR SELECT 1; ROLLBACK; FETCH d",
			"BEGIN; DECLARE CURSOR; ROLLBACK; ERROR 34000; Ready I"),
		simple("FETCH ABSOLUTE 5000 c; CLOSE ALL", "Columns 2; [5000 {a5000}]; FETCH 1; CLOSE CURSOR ALL; Ready I"),
		simple("DECLARE c CURSOR WITH HOLD FOR SELECT 1 WHERE false", "DECLARE CURSOR; Ready I"),
		simple("FETCH c", "Columns 1; FETCH 0; Ready I"),
		simple("BEGIN; DECLARE e CURSOR WITH HOLD FOR SELECT 1 / (g - 2) FROM generate_series(1, 2) g; COMMIT",
			"BEGIN; DECLARE CURSOR; ERROR 22012; Ready I"),
	},
	"discard": {
		simple("CREATE TEMP TABLE t (a int); PREPARE p AS SELECT 1; DECLARE c CURSOR WITH HOLD FOR SELECT 1; SET "+
			"application_name = 'x'",
			"CREATE TABLE; PREPARE; DECLARE CURSOR; SET; application_name=x; Ready I"),
		simple("UNLISTEN *; DISCARD PLANS; DISCARD ALL", "UNLISTEN; DISCARD PLANS; ERROR 25001; Ready I"),
		{messages{parse("", "DISCARD ALL"), bind("", ""), execute}, bound + "DISCARD ALL; application_name=; Ready I"},
		simple("TABLE t", "ERROR 42P01 at 7; Ready I"),
		simple("EXECUTE p", "ERROR 26000; Ready I"),
		simple("FETCH c", "ERROR 34000; Ready I"),
	},
	"what drivers send": {
		simple("SET extra_float_digits = 3; SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL READ COMMITTED",
			"SET; SET; Ready I"),
		{messages{parse("", "SHOW TRANSACTION ISOLATION LEVEL"), bind("", ""), describePortal, execute},
			bound + "Columns 1; [read committed]; SHOW; Ready I"},
		simple("SELECT left(pg_catalog.version(), 13), current_setting('server_version_num')::int / 10000",
			"Columns 2; [PostgreSQL 15 15]; SELECT 1; Ready I"),
		simple("SET LOCAL search_path = a, \"B\"; SHOW search_path", "SET; Columns 1; [a, \"B\"]; SHOW; Ready I"),
		simple("SHOW search_path", "Columns 1; [\"$user\", public]; SHOW; Ready I"),
	},
}

func (c *client) follow(steps []step) {
	c.t.Helper()
	for _, s := range steps {
		if _, isQuery := s.send[0].(*pgproto3.Query); isQuery {
			c.expect(s.want, s.send...)
		} else {
			c.expect(s.want, append(s.send, syncing)...)
		}
	}
}

func TestDialogues(t *testing.T) {
	s := startServer(t)
	for name, steps := range dialogues {
		t.Run(name, func(t *testing.T) { s.connect(t).follow(steps) })
	}
}

func TestFlushAndErrorsNeedNoSync(t *testing.T) {
	c := startServer(t).connect(t)
	c.send(parse("", "SELECT 1"), &pgproto3.Flush{}, parse("", "nonsense"))
	if got := c.next() + "; " + c.next(); got != "ParseComplete; ERROR 42601 at 1" {
		t.Error(got)
	}
}

func TestPipelineThatIsSentBeforeAnyAnswerIsRead(t *testing.T) {
	const count = 300 // Far more than the sockets hold, in both directions.
	c := startServer(t).connect(t)
	pipeline := messages{parse("", "SELECT $1")}
	for range count {
		pipeline = append(pipeline, bind("", "", strings.Repeat("x", 100_000)), execute)
	}
	c.send(append(pipeline, syncing)...)
	if got := strings.Count(c.answer(), "SELECT 1"); got != count {
		t.Errorf("%d answers", got)
	}
}

func TestSuspendedPortalsHoldNoWorker(t *testing.T) {
	c := startServer(t).connect(t)
	c.expect("BEGIN; Ready T", query("BEGIN"))
	c.expect("ParseComplete; Ready T", parse("flood", flood), syncing)
	for _, name := range []string{"a", "b", "c"} {
		c.expect("BindComplete; [1]; PortalSuspended; Ready T", bind(name, "flood"), fetch(name, 1), syncing)
	}
	c.expect("Columns 1; [100000]; SELECT 1; Ready T", query("SELECT count(*) FROM generate_series(1, 100000)"))
	c.expect("[2]; PortalSuspended; Ready T", fetch("a", 1), syncing)
}

func TestTimeoutCountsForEachRead(t *testing.T) {
	const timedOut = "ERROR 57014; Ready "
	startServer(t).connect(t).follow([]step{
		simple("BEGIN; DECLARE slow CURSOR FOR "+endless+"; DECLARE c CURSOR FOR "+flood+"; SAVEPOINT s",
			"BEGIN; DECLARE CURSOR; DECLARE CURSOR; SAVEPOINT; Ready T"),
		simple("SET statement_timeout = 30; MOVE slow", "SET; "+timedOut+"E"),
		simple("ROLLBACK TO s; FETCH c; ROLLBACK", "ROLLBACK; Columns 1; [1]; FETCH 1; ROLLBACK; Ready I"),
		{messages{parse("e", endless), bind("p", "e"), parse("", "SET statement_timeout = 30"), bind("", ""),
			execute, fetch("p", 0)},
			bound + bound + "SET; " + timedOut + "I"},
		simple("SET statement_timeout = 30; DECLARE c CURSOR WITH HOLD FOR "+endless, "SET; "+timedOut+"I"),
	})
}

func TestCancelAndTerminateAPortal(t *testing.T) {
	s := startServer(t)
	c := s.connect(t)
	start := func() {
		c.send(parse("", flood), bind("", ""), execute, syncing)
		c.next()
	}
	start()
	s.cancel(t, c.key)
	if got := c.answer(); !strings.HasSuffix(got, "ERROR 57014; Ready I") {
		t.Error(got[len(got)-50:])
	}
	start()
	if list := s.db.Activity().List(); len(list) != 1 || list[0].Query != flood || list[0].State != "active" ||
		!list[0].Client.IsValid() {
		t.Errorf("%+v", list)
	}
	s.db.Activity().Terminate(int32(c.key.ProcessID))
	if got := c.answer(); !strings.HasSuffix(got, "FATAL 57P01; closed") {
		t.Error(got[len(got)-50:])
	}
}

func TestCopyThroughAPortal(t *testing.T) {
	c := startServer(t).connect(t)
	c.expect("CREATE TABLE; Ready I", query("CREATE TABLE t (a int2)"))
	const header, row = "PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00", "\x00\x01\x00\x00\x00\x02AB"
	for data, want := range map[string]string{
		header + row + "\xff\xff":       "COPY 1",
		header:                          "COPY 0",
		header + row[:7]:                "ERROR 22P04",
		header + "\x00\x02":             "ERROR 22P04",
		header + "\xff\xff" + row:       "ERROR 22P04",
		header + row[:5] + "\x01A":      "ERROR 22P03",
		header + row[:2] + "\x7fAAA":    "ERROR 54000",
		"1\n2\n3\n4\n5\n6\n7\n8\n9\n10": "ERROR 22P04",
	} {
		c.expect(bound+"CopyInResponse", parse("", "COPY t FROM STDIN (FORMAT binary)"), bind("", ""), execute, syncing)
		c.expect(want+"; Ready I", &pgproto3.CopyData{Data: []byte(data)}, &pgproto3.CopyDone{}, syncing)
	}
	c.expect(`CopyOutResponse; "PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x02AB"; `+
		`"\xff\xff"; CopyDone; COPY 1; Ready I`,
		query("COPY t TO STDOUT BINARY"))
}

func TestEnumsTravelAsLabelsAfterTheyChange(t *testing.T) {
	c := startServer(t).connect(t)
	c.expect("CREATE TYPE; CREATE TABLE; Ready I", query("CREATE TYPE mood AS ENUM ('sad'); CREATE TABLE t (m mood)"))
	c.expect("ParseComplete; ParseComplete; Ready I",
		&pgproto3.Parse{Name: "add", Query: "INSERT INTO t VALUES ($1) RETURNING m"},
		&pgproto3.Parse{Name: "echo", Query: "SELECT $1::mood"}, &pgproto3.Sync{})
	c.expect("ALTER TYPE; Ready I", query("ALTER TYPE mood ADD VALUE 'ok'"))
	for name, tag := range map[string]string{"add": "INSERT 0 1", "echo": "SELECT 1"} {
		for _, format := range [][]int16{{pgproto3.TextFormat}, {pgproto3.BinaryFormat}} {
			bind := func(label string) *pgproto3.Bind {
				return &pgproto3.Bind{
					PreparedStatement: name, Parameters: [][]byte{[]byte(label)},
					ParameterFormatCodes: format, ResultFormatCodes: format,
				}
			}
			c.expect("BindComplete; [ok]; "+tag+"; Ready I", bind("ok"), &pgproto3.Execute{}, &pgproto3.Sync{})
			c.expect("ERROR 22P02; Ready I", bind("angry"), &pgproto3.Execute{}, &pgproto3.Sync{})
		}
	}
}

func TestChangeWhoseResultTypeHasChangedIsNotCommitted(t *testing.T) {
	c := startServer(t).connect(t)
	c.expect("CREATE TABLE; Ready I", query("CREATE TABLE t (n int)"))
	c.expect("ParseComplete; Ready I", &pgproto3.Parse{Name: "p", Query: "INSERT INTO t VALUES (1) RETURNING *"},
		&pgproto3.Sync{})
	c.expect("ALTER TABLE; Ready I", query("ALTER TABLE t ADD m int"))
	c.expect("BindComplete; ERROR 0A000; Ready I", &pgproto3.Bind{PreparedStatement: "p"}, &pgproto3.Execute{},
		&pgproto3.Sync{})
	c.expect("Columns 2; SELECT 0; Ready I", query("TABLE t"))
}
