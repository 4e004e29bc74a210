package web

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/engine/access"
	"github.com/stagecut/stagecut/engine/report"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/password"
)

// Access says who may see the pages, and how.
type Access struct {
	// Password, unless it is empty, is asked for with any user name.
	Password string
	// Hosts are the names, besides localhost and IP addresses, by which the server may be reached.
	Hosts []string
	// Roles may be nil. Once it has any, a visitor logs in as a client does, and sees only the queries that it may.
	Roles Roles
	// Connect is a command by which a visitor can reach the database itself, or empty.
	Connect string
}

// Roles are a database's, as *engine.Database has them.
type Roles interface {
	HasRoles() bool
	Login(user string, serverHasPassword bool) access.Login
	MayWatch(role, other uint64) bool
}

// visitorKey finds, in a request's context, the role that it has logged in as.
type visitorKey struct{}

// shows reports whether a request may see an entry.
func (a Access) shows(r *http.Request, entry *history.Entry) bool {
	return a.Roles == nil || a.Roles.MayWatch(r.Context().Value(visitorKey{}).(uint64), entry.Role)
}

func (a Access) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", report.Policy()+"; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")
		if !a.knows(r.Host) {
			http.Error(w,
				"This host name is not allowed. Use localhost or an IP address, or have the server allow the name.",
				http.StatusForbidden)
		} else if role, isAdmitted := a.admit(r); isAdmitted {
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), visitorKey{}, role)))
		} else {
			header.Set("WWW-Authenticate", `Basic realm="Stagecut", charset="UTF-8"`)
			http.Error(w, "Give the server's password or, if the database has roles, a role's name and password.",
				http.StatusUnauthorized)
		}
	})
}

// knows refuses foreign names, because any web site can point its own at this
// machine and then read the pages from a visitor's browser.
func (a Access) knows(host string) bool {
	name := hostName(host)
	if _, err := netip.ParseAddr(name); err == nil || name == "localhost" {
		return true
	}
	return name != "" && slices.ContainsFunc(a.Hosts, func(allowed string) bool { return hostName(allowed) == name })
}

func hostName(host string) string {
	return strings.ToLower(strings.TrimSuffix((&url.URL{Host: host}).Hostname(), "."))
}

func (a Access) admit(r *http.Request) (role uint64, isAdmitted bool) {
	user, given, tried := r.BasicAuth()
	var login access.Login
	// The metrics tell of no query, so a scraper goes on as it did.
	if a.Roles != nil && a.Roles.HasRoles() && (tried || r.URL.Path != "/metrics") {
		login = a.Roles.Login(user, a.Password != "")
	}
	// Hashing first keeps the length secret too.
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(a.Password))
	isAdmitted = a.Password == "" || subtle.ConstantTimeCompare(got[:], want[:]) == 1
	if login.Verifier != "" {
		isAdmitted = password.Matches(login.Verifier, given) && !login.IsExpired
	}
	if isAdmitted = isAdmitted && login.Refusal == nil; tried && !isAdmitted {
		slog.Warn("password authentication for the web page failed", "client", r.RemoteAddr)
	}
	return login.Role, isAdmitted
}
