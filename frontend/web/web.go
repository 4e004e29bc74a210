// Package web serves the history: a list of queries, a page for each or for two, and Prometheus
// metrics. It changes nothing. It is an engine part, not supported API.
package web

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"strconv"

	"github.com/stagecut/stagecut/engine/report"
	"github.com/stagecut/stagecut/fragment/history"
)

// Handler starts recording, and returns the pages. Their links are relative, so they work under any prefix.
func Handler(h *history.History, access Access) http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", metrics(h))
	site := func(r *http.Request) report.Site {
		shows := func(entry *history.Entry) bool { return access.shows(r, entry) }
		return report.Site{History: h, Shows: shows, Connect: access.Connect}
	}
	routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		respond(w, http.StatusOK, func(page io.Writer) error { return site(r).List(page, r.URL.Query()) })
	})
	routes.HandleFunc("GET /query/{id}", func(w http.ResponseWriter, r *http.Request) {
		if entry := find(site(r), r.PathValue("id")); entry != nil {
			respond(w, http.StatusOK, func(page io.Writer) error { return site(r).Query(page, entry) })
		} else {
			respond(w, http.StatusNotFound, func(page io.Writer) error { return site(r).Missing(page, "../") })
		}
	})
	routes.HandleFunc("GET /compare", func(w http.ResponseWriter, r *http.Request) {
		if a, b := find(site(r), r.FormValue("a")), find(site(r), r.FormValue("b")); a != nil && b != nil {
			respond(w, http.StatusOK, func(page io.Writer) error { return site(r).Compare(page, a, b) })
		} else {
			respond(w, http.StatusNotFound, func(page io.Writer) error { return site(r).Missing(page, "./") })
		}
	})
	h.Enable()
	return access.guard(routes)
}

// find returns nil unless the text is the number of an entry that the visitor may see.
func find(site report.Site, number string) *history.Entry {
	id, err := strconv.ParseInt(number, 10, 64)
	if err != nil {
		return nil
	}
	return site.Find(id)
}

// respond sends a whole page, or else an error.
func respond(w http.ResponseWriter, status int, write func(io.Writer) error) {
	var page bytes.Buffer
	if err := write(&page); err != nil {
		slog.Error("could not draw a page", "error", err)
		http.Error(w, "The page could not be drawn.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = page.WriteTo(w) // The browser may have gone.
}
