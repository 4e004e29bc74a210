package pgwire_test

import (
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/stagecut/stagecut/frontend/pgwire"
	"github.com/stagecut/stagecut/frontend/pgwire/certtest"
)

// remote is only a label on sockets that stay on loopback.
var remote = &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 50000}

func secured(t *testing.T, password string) (options pgwire.Options, certFile string) {
	t.Helper()
	certFile, keyFile := certtest.Write(t)
	certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
	must(t, err)
	options.Certificate = &certificate
	options.Password, err = pgwire.NewPassword(password)
	must(t, err)
	return options, certFile
}

// login returns the SQLSTATE with which the server refuses a client, or "ok".
func (s server) login(t *testing.T, settings string) string {
	t.Helper()
	host, port, err := net.SplitHostPort(s.address)
	must(t, err)
	conn, err := pgconn.Connect(t.Context(), "user=ann host="+host+" port="+port+" "+settings)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	must(t, err)
	defer conn.Close(t.Context())
	must(t, conn.Ping(t.Context()))
	return "ok"
}

func TestPasswordAndTLS(t *testing.T) {
	options, certFile := secured(t, "right-sécret")
	var log strings.Builder
	options.Log = slog.New(slog.NewTextHandler(&log, nil))
	near, far := startWith(t, options, nil), startWith(t, options, remote)
	verified := "sslmode=verify-full sslrootcert=" + certFile
	for _, test := range []struct{ settings, near, far string }{
		{"password=right-sécret sslmode=disable", "ok", "28000"},
		{"password=right-sécret channel_binding=require " + verified, "ok", "ok"},
		{"password=right-sécret channel_binding=disable " + verified, "ok", "ok"},
		{"password=wrong-sécret sslmode=disable", "28P01", "28000"},
		{"password=wrong-sécret " + verified, "28P01", "28P01"},
		{"password='' " + verified, "28P01", "28P01"},
		{"user=right-sécret password=ann " + verified, "28P01", "28P01"},
		{"options=password=right-sécret " + verified, "42601", "42601"},
	} {
		if got, want := near.login(t, test.settings)+" "+far.login(t, test.settings),
			test.near+" "+test.far; got != want {
			t.Errorf("%s: got %s, want %s", test.settings, got, want)
		}
	}
	near.stop()
	far.stop()
	if strings.Contains(log.String(), "cret") || !strings.Contains(log.String(), "password authentication failed") {
		t.Error(log.String())
	}
}

func TestNothingRunsBeforeThePassword(t *testing.T) {
	options, _ := secured(t, "secret")
	s := startWith(t, options, nil)
	for answer, code := range map[pgproto3.FrontendMessage]string{
		query("SELECT 1"): "08P01",
		&pgproto3.SASLInitialResponse{AuthMechanism: "PLAIN", Data: []byte("secret")}: "08P01",
		&pgproto3.PasswordMessage{Password: "secret"}:                                 "08P01",
		&pgproto3.PasswordMessage{Password: strings.Repeat("x", 10_000)}:              "54000",
	} {
		c := s.dial(t)
		c.write(startup(3, 0, "user", "ann"))
		if got := c.next(); got != "AuthenticationSASL" {
			t.Fatal(got)
		}
		c.expect("FATAL "+code+"; closed", answer)
	}
	c := s.dial(t)
	c.write(startup(1234, 5679) + startup(3, 0, "user", "ann"))
	c.expect("FATAL 08P01; closed")
}

func TestUnfinishedStartupIsDropped(t *testing.T) {
	options, _ := secured(t, "secret")
	options.StartupTimeout = 50 * time.Millisecond
	s := startWith(t, options, nil)
	for _, sent := range []string{"", "\x00\x00", startup(1234, 5679), startup(3, 0, "user", "ann")} {
		c := s.dial(t)
		c.write(sent)
		if _, err := io.Copy(io.Discard, c.socket); err != nil {
			t.Errorf("after %q: %v", sent, err)
		}
	}
}
