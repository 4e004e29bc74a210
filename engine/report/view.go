// Package report draws the history as HTML, for the web page and for EXPLAIN (FORMAT HTML).
// It is an engine part, not supported API.
//
// Everything is laid out here, so a page is one file that needs no script. The script
// only fetches a live page again. All text goes through html/template, and so stays text.
package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/display"
)

var (
	//go:embed assets/*.html
	templateFiles embed.FS
	//go:embed assets/page.css
	style string
	//go:embed assets/live.js
	script string
)

// Policy returns a Content-Security-Policy that admits the pages' own style and script, and nothing else.
var Policy = sync.OnceValue(func() string {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; style-src " + hash(style) + "; script-src " + hash(script) +
		"; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"
})

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"policy": Policy,
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func() template.JS { return template.JS(script) },
		"count":  display.Count, "counted": display.Counted, "bytes": display.Bytes,
		"duration": duration, "percent": percent, "colour": colour, "highlight": highlight, "excerpt": excerpt,
	}).ParseFS(templateFiles, "assets/*.html"))
})

// frame is what surrounds every page.
type frame struct {
	Title string
	// Home is the relative address of the list. It is empty in a page that stands alone.
	Home string
	// Live pages fetch themselves again.
	Live bool
}

// List writes the page of what runs and what ran lately.
func List(w io.Writer, h *history.History, shows func(*history.Entry) bool) error {
	running, ended := h.List()
	hides := func(entry *history.Entry) bool { return !shows(entry) }
	running, ended = slices.DeleteFunc(slices.Clone(running), hides), slices.DeleteFunc(slices.Clone(ended), hides)
	return templates().ExecuteTemplate(w, "list.html", struct {
		frame
		Running, Ended []*history.Entry
		Threads        int
		Memory         int64
	}{frame{"Queries", "./", true}, running, ended, h.Scheduler().Threads(), h.Scheduler().Memory().Used()})
}

// Query writes an entry's page, which is served one folder below the list.
func Query(w io.Writer, e *history.Entry) error {
	title := fmt.Sprint("Query ", e.ID)
	if e.RDD {
		title = fmt.Sprint("Job ", e.ID)
	}
	return writeReport(w, frame{title, "../", e.State == history.Running}, e)
}

// File writes an entry's page to stand alone.
func File(w io.Writer, e *history.Entry) error { return writeReport(w, frame{Title: "Query plan"}, e) }

// Missing writes what stands in for the page of an entry that is not in the history.
func Missing(w io.Writer) error {
	return templates().ExecuteTemplate(w, "missing.html", frame{Title: "No such query", Home: "../"})
}

func writeReport(w io.Writer, f frame, e *history.Entry) error {
	return templates().ExecuteTemplate(w, "query.html", struct {
		frame
		*history.Entry
		Summary  summary
		Graph    graph
		Timeline timeline
		Sizes    []sizes
		Folded   bool
	}{f, e, summarize(e), drawGraph(e), drawTimeline(e), drawSizes(e), strings.Count(e.Text, "\n") > 6 ||
		len(e.Text) > 600})
}

func duration(d time.Duration) string {
	if d >= 100*time.Second {
		return d.Round(time.Second).String()
	}
	return display.Millis(d.Seconds() * 1000)
}

// percent writes a share as an SVG length.
func percent(share float64) string { return fmt.Sprintf("%.3f%%", 100*share) }

// colours is how many page.css has for stages.
const colours = 8

// colour returns the class by which a stage is known all over the page.
func colour(stage int) string { return fmt.Sprint("c", stage%colours) }
