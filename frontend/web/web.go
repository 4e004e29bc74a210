// Package web serves the history: a list of queries, a page for each, and Prometheus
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
	routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		shows := func(entry *history.Entry) bool { return access.shows(r, entry) }
		respond(w, http.StatusOK, func(page io.Writer) error { return report.List(page, h, shows) })
	})
	routes.HandleFunc("GET /query/{id}", func(w http.ResponseWriter, r *http.Request) {
		id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
		if entry := h.Find(id); err == nil && entry != nil && access.shows(r, entry) {
			respond(w, http.StatusOK, func(page io.Writer) error { return report.Query(page, entry) })
		} else {
			respond(w, http.StatusNotFound, report.Missing)
		}
	})
	h.Enable()
	return access.guard(routes)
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
