package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/frontend/pgwire"
	"github.com/stagecut/stagecut/frontend/web"
)

// slowQuery is the duration from which a statement is logged.
const slowQuery = time.Second

// page is the server's web page.
type page struct {
	address string
	hosts   []string

	listener net.Listener // nil if there is no page
	url      string
}

func (p *page) addFlags(command *cobra.Command) {
	command.Flags().
		StringVar(&p.address, "ui", "127.0.0.1:4040", "serve the web page and /metrics on this `HOST:PORT`, or off")
	command.Flags().
		StringArrayVar(&p.hosts, "ui-host", nil, "let the web page be reached by this host `NAME` too (repeatable)")
}

// listen opens the page's address, under the rules that hold for the database's.
func (p *page) listen(security pgwire.Security) error {
	if p.address == "off" {
		return nil
	}
	listener, err := security.Listen(p.address)
	if errors.Is(err, syscall.EADDRINUSE) {
		slog.Warn("there is no web page, since its address is in use; --ui chooses another", "address", p.address)
		return nil
	} else if err != nil {
		return fmt.Errorf("--ui: %w", err)
	}
	address, scheme := listener.Addr().(*net.TCPAddr), "http://"
	warnIfExposed(address, security)
	if security.Certificate != nil && !address.IP.IsLoopback() {
		listener, scheme = tls.NewListener(listener, &tls.Config{
			Certificates: []tls.Certificate{*security.Certificate},
		}), "https://"
	}
	p.listener, p.url = listener, scheme+net.JoinHostPort(hostOf(address), strconv.Itoa(address.Port))
	return nil
}

// serve answers browsers until stop is called. connect is the command that reaches the database, if one does.
func (p *page) serve(db *engine.Database, password, connect string) (stop func()) {
	if p.listener == nil {
		return func() {}
	}
	h := db.History()
	h.Observe(logIfSlow)
	server := &http.Server{
		Handler: web.Handler(h, web.Access{
			Password: password, Hosts: append(p.hosts, p.address), Roles: db, Connect: connect,
		}),
		ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	go func() {
		if err := server.Serve(p.listener); !errors.Is(err, http.ErrServerClosed) {
			slog.Error("the web page has stopped", "error", err)
		}
	}()
	fmt.Println("See the stages at:", p.url)
	return func() { server.Close() }
}

// logIfSlow leaves out the text, which may hold secrets. The id finds it on the page.
func logIfSlow(e *history.Entry) {
	if e.Duration() >= slowQuery {
		slog.Info("slow query", "id", e.ID, "state", e.State, "duration", e.Duration().Round(time.Millisecond),
			"tasks", e.Totals.Tasks, "spilled_bytes", e.Totals.Spilled)
	}
}

// hostOf returns the name by which this machine reaches an address that it listens on.
func hostOf(address *net.TCPAddr) string {
	if address.IP.IsUnspecified() {
		return "localhost"
	}
	return address.IP.String()
}
