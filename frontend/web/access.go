package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/engine/report"
)

// Access says who may see the pages.
type Access struct {
	// Password, unless it is empty, is asked for with any user name.
	Password string
	// Hosts are the names, besides localhost and IP addresses, by which the server may be reached.
	Hosts []string
}

func (a Access) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", report.Policy()+"; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")
		switch {
		case !a.knows(r.Host):
			http.Error(w,
				"This host name is not allowed. Use localhost or an IP address, or have the server allow the name.",
				http.StatusForbidden)
		case !a.admits(r):
			header.Set("WWW-Authenticate", `Basic realm="Stagecut", charset="UTF-8"`)
			http.Error(w, "Give the server's password, with any user name.", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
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

func (a Access) admits(r *http.Request) bool {
	if a.Password == "" {
		return true
	}
	_, password, tried := r.BasicAuth()
	// Hashing first keeps the length secret too.
	got, want := sha256.Sum256([]byte(password)), sha256.Sum256([]byte(a.Password))
	right := subtle.ConstantTimeCompare(got[:], want[:]) == 1
	if tried && !right {
		slog.Warn("password authentication for the web page failed", "client", r.RemoteAddr)
	}
	return right
}
