package pgwire_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/frontend/pgwire"
)

func TestListenRefusesAllInterfaces(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		listener, err := pgwire.Security{}.Listen(address)
		if err == nil {
			listener.Close()
		}
		if err == nil || !strings.Contains(err.Error(), "loopback") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestEncryptionIsDeclined(t *testing.T) {
	c := startServer(t).dial(t)
	for _, code := range []uint16{5680, 5679} {
		c.write(startup(1234, code))
		var answer [1]byte
		if _, err := io.ReadFull(c.socket, answer[:]); err != nil || answer[0] != 'N' {
			t.Fatalf("request %d: %q, %v", code, answer, err)
		}
	}
	c.write(startup(3, 0, "user", "ann"))
	if got := c.answer(); !strings.HasPrefix(got, "AuthenticationOk") ||
		!strings.HasSuffix(got, "BackendKeyData; Ready I") {
		t.Error(got)
	}
}

func TestStartup(t *testing.T) {
	s := startServer(t)
	with := func(parameters ...string) string { return startup(3, 0, append(parameters, "user", "ann")...) }
	for _, test := range []struct{ packet, want string }{
		{with(), "server_version=15.0; session_authorization=ann; standard_conforming_strings=on; TimeZone=UTC"},
		{startup(3, 2, "user", "ann"), "Negotiate 0 []; AuthenticationOk"},
		{with("_pq_.new", "1"), "Negotiate 0 [_pq_.new]; AuthenticationOk"},
		{with("options", `-c application_name=a\ b\\`), `application_name=a b\;`},
		{with("options", " --application-name=x  -ctimezone=Asia/Tokyo"), "TimeZone=Asia/Tokyo"},
		{with("options", "-c timezone=Asia/Tokyo", "TimeZone", "Europe/Oslo"), "TimeZone=Europe/Oslo"},
		{with("options", "-x"), "FATAL 42601; closed"},
		{with("options", "-c"), "FATAL 42601; closed"},
		{with("no_such_setting", "1"), "FATAL 42704; closed"},
		{with("application_name", "\xff"), "FATAL 22021; closed"},
		{with("replication", "database"), "FATAL 0A000; closed"},
		{startup(3, 0, "database", "d"), "FATAL 28000; closed"},
		{startup(2, 0, "user", "ann"), "FATAL 0A000; closed"},
		{startup(3, 0), "FATAL 08P01; closed"},
		{"GET / HTTP/1.1\r\n\r\n", "FATAL 08P01; closed"},
	} {
		c := s.dial(t)
		c.write(test.packet)
		if got := c.answer(); !strings.Contains(got, test.want) {
			t.Errorf("%q\n got %s\nwant %s", test.packet, got, test.want)
		}
	}
}
