package pgwire_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
)

func TestStartupSettingsOfOtherLocales(t *testing.T) {
	s := startServer(t)
	for _, setting := range []struct{ name, value, reported, query, want string }{
		{"client_encoding", "latin1", "LATIN1", "SELECT upper('\xe9'), length('\xe9\xe9')", "[\xc9 2]"},
		{"client_encoding", "WIN1252", "WIN1252", "SELECT '\x80', ascii('\x80')", "[\x80 8364]"},
		{"client_encoding", "Shift_JIS", "SJIS", "SELECT '\x95\x5c', pg_client_encoding()", "[\x95\x5c SJIS]"},
		{"DateStyle", "ISO, DMY", "ISO, DMY", "SELECT date '01/02/2024', 1", "[2024-02-01 1]"},
	} {
		c := s.dial(t)
		c.write(startup(3, 0, "user", "ann", setting.name, setting.value))
		if got := c.answer(); !strings.Contains(got, setting.name+"="+setting.reported+";") {
			t.Errorf("start-up gave %s", got)
		}
		c.expect("Columns 2; "+setting.want+"; SELECT 1; Ready I", query(setting.query))
	}
}

func TestClientEncodingConvertsAllText(t *testing.T) {
	const (
		array  = "\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x19\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x01\xe9"
		header = "PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00"
	)
	c := startServer(t).connect(t)
	c.expect("SET; CREATE TABLE; client_encoding=LATIN1; Ready I", query("SET NAMES 'LATIN1'; CREATE TABLE t (s text)"))
	c.expect(bound+"[\xe9 1]; SELECT 1; Ready I", parse("", "SELECT $1::text, length($1)"),
		bind("", "", "\xe9"), execute, syncing)

	binary := bind("", "", array, "\xe9")
	binary.ParameterFormatCodes, binary.ResultFormatCodes = []int16{1}, []int16{1}
	c.expect(bound+"["+array+" \xe9 \x01]; SELECT 1; Ready I",
		parse("", "SELECT $1::text[], $2::bytea, $1[1] = chr(233)"), binary, execute, syncing)

	for format, data := range map[string]string{"csv": "\xe9\n", "binary": header + "\x00\x01\x00\x00\x00\x01\xe9"} {
		c.expect("CopyInResponse", query("COPY t FROM STDIN (FORMAT "+format+")"))
		c.expect("COPY 1; Ready I", &pgproto3.CopyData{Data: []byte(data)}, &pgproto3.CopyDone{})
	}
	c.expect("Columns 1; [233]; [233]; SELECT 2; Ready I", query("SELECT ascii(s) FROM t"))
	c.expect(`CopyOutResponse; "\xe9\n"; "\xe9\n"; CopyDone; COPY 2; Ready I`, query("COPY t TO STDOUT"))
	c.expect(`CopyOutResponse; "é\n"; "é\n"; CopyDone; COPY 2; Ready I`, query("COPY t TO STDOUT (ENCODING 'UTF8')"))
	c.expect("Columns 1; ERROR 22P05; Ready I", query("SELECT chr(8364)"))

	c.send(query("SELECT '\xe9', \"\xe9\""))
	message, err := c.frontend.Receive()
	must(t, err)
	if failure := message.(*pgproto3.ErrorResponse); !strings.Contains(failure.Message, "\"\xe9\"") ||
		failure.Position != 13 {
		t.Errorf("got %q at %d", failure.Message, failure.Position)
	}
}

func TestDescribingPinsNoSnapshot(t *testing.T) {
	s := startServer(t)
	a, b := s.connect(t), s.connect(t)
	prepare := func(name string) {
		a.send(parse(name, "SELECT count(*) FROM t"), describe(name), &pgproto3.Flush{})
		if got := a.next() + "; " + a.next() + "; " + a.next(); got != "ParseComplete; Params []; Columns 1" {
			t.Fatal(got)
		}
		b.expect("INSERT 0 1; Ready I", query("INSERT INTO t VALUES (1)"))
	}
	b.expect("CREATE TABLE; Ready I", query("CREATE TABLE t (n integer)"))
	prepare("first")
	a.expect("BindComplete; [1]; SELECT 1; Ready I", bind("", "first"), execute, syncing)
	prepare("second")
	a.expect("DELETE 2; Ready I", query("DELETE FROM t"))
}
