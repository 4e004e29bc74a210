// Package report draws the history as HTML, for the web page and for EXPLAIN (FORMAT HTML).
// It is an engine part, not supported API.
//
// Everything is laid out here, so a page is one file that needs no script. The script
// keeps a served page fresh, and helps the keyboard. All text goes through html/template, and so stays text.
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
		"; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'self'"
})

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"policy": Policy,
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func() template.JS { return template.JS(script) },
		"count":  display.Count, "counted": display.Counted, "bytes": display.Bytes,
		"duration": duration, "percent": percent, "highlight": highlight, "excerpt": excerpt, "oneLine": oneLine,
		"harmless": harmless, "progress": describeProgress, "add": func(a, b int) int { return a + b },
		"spaced": func(s history.State) string { return strings.ReplaceAll(string(s), "_", " ") },
	}).ParseFS(templateFiles, "assets/*.html"))
})

// frame is what surrounds every page.
type frame struct {
	Title string
	// Home is the relative address of the list. It is empty in a page that stands alone.
	Home string
	// Live pages fetch themselves again. Process tells them whether it is still the same one that answers.
	Live    bool
	Process int64
}

// Site is the served pages, as one visitor sees them.
type Site struct {
	History *history.History
	// Shows reports whether the visitor may see an entry.
	Shows func(*history.Entry) bool
	// Connect is a command by which to reach the database, or empty.
	Connect string
}

func (s Site) frame(title, home string, live bool) frame {
	return frame{title, home, live, s.History.Began().UnixNano()}
}

// Find returns an entry, or nil if the visitor has none of that ID.
func (s Site) Find(id int64) *history.Entry {
	if e := s.History.Find(id); e != nil && s.Shows(e) {
		return e
	}
	return nil
}

// entries returns what runs and then what has ended, each newest first.
func (s Site) entries() []*history.Entry {
	return slices.DeleteFunc(slices.Concat(s.History.List()), func(e *history.Entry) bool { return !s.Shows(e) })
}

// queryPage is all that is shown of one entry.
type queryPage struct {
	frame
	*run
	Place    *place
	Folded   bool
	Graphs   []drawnPlan
	Rounds   []rounds
	Timeline timeline
	Sizes    []sizes
	Tasks    []taskTable
	// Others are the latest other runs of the same query.
	Others []*history.Entry
}

type drawnPlan struct {
	Heading string
	Graph   graph
}

// Query writes an entry's page, which is served one folder below the list.
func (s Site) Query(w io.Writer, e *history.Entry) error {
	const maxOthers = 8
	page := newQueryPage(s.frame(titleOf(e), "../", e.State == history.Running), e)
	for _, other := range s.entries() {
		if len(page.Others) < maxOthers && other.ID != e.ID && other.State != history.Running &&
			len(e.Stages) > 0 && len(other.Stages) > 0 &&
			(other.Text == e.Text || !e.RDD && isSameQuery(e.Text, other.Text)) {
			page.Others = append(page.Others, other)
		}
	}
	return templates().ExecuteTemplate(w, "query.html", page)
}

// File writes an entry's page to stand alone.
func File(w io.Writer, e *history.Entry) error {
	return templates().ExecuteTemplate(w, "query.html", newQueryPage(frame{Title: "Query plan"}, e))
}

// Missing writes what stands in for a page whose entry is not in the history. Home is as a frame's.
func (s Site) Missing(w io.Writer, home string) error {
	return templates().ExecuteTemplate(w, "missing.html", s.frame("No such query", home, false))
}

func newQueryPage(f frame, e *history.Entry) *queryPage {
	r := newRun(e, "")
	r.advise()
	return &queryPage{
		frame: f, run: r, Place: placeOf(e), Folded: strings.Count(e.Text, "\n") > 6 || len(e.Text) > 600,
		Graphs: drawPlans(r, pageWidth), Rounds: drawRounds(r), Timeline: drawTimeline(r, e.Duration()),
		Sizes: drawSizes(r), Tasks: listTasks(r),
	}
}

func drawPlans(r *run, room int) (drawn []drawnPlan) {
	for _, p := range r.Plans {
		drawn = append(drawn, drawnPlan{p.Heading, drawGraph(p.Stages, room)})
	}
	return drawn
}

func titleOf(e *history.Entry) string {
	if e.RDD {
		return fmt.Sprint("Job ", e.ID)
	}
	return fmt.Sprint("Query ", e.ID)
}

func counted(n int64, noun string) string { return display.Counted(int(n), noun) }

func duration(d time.Duration) string {
	if d >= 100*time.Second {
		return d.Round(time.Second).String()
	}
	return display.Millis(d.Seconds() * 1000)
}

// percent writes a share as an SVG length.
func percent(share float64) string { return fmt.Sprintf("%.3f%%", 100*share) }
