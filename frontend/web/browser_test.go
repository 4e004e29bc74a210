//go:build browser

package web_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/frontend/web"
)

// overflowing lists the texts that reach out of their stage's box.
const overflowing = `[...document.querySelectorAll(".stage text:not(a *)")].filter(text =>
	text.getBoundingClientRect().right > text.closest(".stage").querySelector(".edge").getBoundingClientRect().right
).map(text => text.textContent)`

func TestBrowserFollowsARunningQuery(t *testing.T) {
	s, tickets, freeAll := gate(t)
	server := httptest.NewServer(http.StripPrefix("/under", s))
	t.Cleanup(server.Close)
	c := startChromium(t)

	c.open(server.URL + "/under/")
	c.await(`$("#welcome").textContent.includes("Nothing has run")`)
	wait := s.start(joined)
	c.await(`$("#q1 a").click() ?? true`)
	c.await(`document.querySelector("#tasks").textContent.startsWith("0 of ")`)
	c.await(`!!(window.neverReloaded = document.querySelector(".stage.running") && ` +
		`document.querySelector(".stage.waiting"))`)
	c.expect(`$("progress").value + $("#cancel-sql").textContent`, "0SELECT pg_cancel_backend(1);")
	tickets <- struct{}{}
	c.await(`document.querySelector("#tasks").textContent.startsWith("1 of ")`)
	c.await(`$("progress").value > 0 && $("progress").value < 0.1 && /^\d+% 25,000 of ` +
		`about/.test($("#done").textContent)`)

	// What the reader has selected, opened and reached by keys outlasts the changes.
	c.text(`(window.opened = $("#task-tables details")).open = true`)
	c.text(`(window.focused = $(".stage .name")).focus()`)
	c.text(`getSelection().setBaseAndExtent($("#title").firstChild, 0, $("#title").firstChild, 7)`)
	freeAll()
	must(t, wait())
	c.await(`!$("#progress")`)
	c.expect(`[getSelection(), document.activeElement == focused, opened.open && opened.isConnected]`,
		"Query 1,true,true")
	c.await(`$$(".stage.critical").length > 1 && $$("#timeline .shares a[href]").length > 1`)
	c.await(`document.querySelector("h1 .state").textContent == "finished" && !!window.neverReloaded && !("live" in ` +
		`document.body.dataset)`)

	var want []string
	for id := range strings.Count(s.do("EXPLAIN (ANALYZE, FORMAT JSON) "+joined), `"parents"`) {
		want = append(want, fmt.Sprint("Stage ", id))
	}
	got := c.text(`[...document.querySelectorAll(".stage.done .name")].filter(name => name.getBBox().width > ` +
		`0).map(name => name.firstChild.data)`)
	if got != strings.Join(want, ",") || len(want) < 4 {
		t.Errorf("the graph has %s, want %s", got, want)
	}
	c.await(`document.querySelectorAll(".lane a").length >= +document.querySelector("#tasks").textContent`)

	file := filepath.Join(t.TempDir(), "plan.html")
	must(t, os.WriteFile(file, []byte(s.do("EXPLAIN (ANALYZE, FORMAT HTML) "+quotingMarkup)), 0o600))
	for _, url := range []string{"file://" + file, fmt.Sprint(server.URL, "/under/query/", s.latest().ID)} {
		c.open(url)
		c.await(`getComputedStyle(document.querySelector("header")).position == "sticky" && ` +
			`document.title.endsWith("Stagecut")`)
		if shown := c.text(`document.querySelector("pre").textContent`); !strings.HasSuffix(shown, quotingMarkup) {
			t.Errorf("%s shows the SQL as %s", url, shown)
		}
		if texts := c.text(overflowing); texts != "" {
			t.Errorf("in %s these do not fit: %s", url, texts)
		}
	}
}

// serve returns the address of a handler.
func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

const listed = `$$("#entries tbody tr").map(row => row.id).join(" ")`

func TestBrowserFindsAQuery(t *testing.T) {
	s := open(t, engine.Config{}, web.Access{})
	s.do("SELECT 'needle' FROM generate_series(1, 5)")
	s.fails("SELECT nothing")
	slow := s.db.History().Begin(history.Origin{Text: "SELECT 'slowly'"})
	s.do("SELECT 'hay' FROM generate_series(1, 2)")
	address := serve(t, s)
	c := startChromium(t)
	c.open(address + "/")
	c.expect(listed, "q3 q4 q2 q1")

	// Under the pointer the rows stay where they are, and still tell the truth.
	const places = `$$("#entries tbody td").map(cell => JSON.stringify(cell.getBoundingClientRect()))`
	c.point("#q2 a")
	before := c.text(places)
	slow.End(history.NoRows, context.Canceled)
	s.do("SELECT 'more hay'")
	c.await(`$("#q3 .state").textContent == "cancelled" && $("#count").textContent.startsWith("1 more")`)
	c.expect(places, before)
	c.point(".brand")
	c.await(listed + ` == "q5 q4 q3 q2 q1"`)

	c.point("#q2 a")
	c.press("/", 191)
	c.call("Input.insertText", params{"text": "NEED"}, &struct{}{})
	c.await(listed + ` == "q1"`)
	c.expect(`[location.search, document.activeElement.value]`, "?q=NEED,NEED")

	c.open(address + "/")
	c.click("th.rows a")
	c.await(listed +
		`.startsWith("q1 q4 q5") && $("th.rows").ariaSort == "descending" && document.readyState == "complete"`)
	c.text(`$("[name=show]").focus()`)
	c.press("ArrowDown", 40)
	c.press("ArrowDown", 40)
	c.await(listed + ` == "q3 q2"`)
	c.expect(`location.search`, "?show=failed&sort=rows")
}

func TestBrowserNoticesAHungOrRestartedServer(t *testing.T) {
	old, _, freeAll := gate(t)
	wait := old.start(joined)
	old.running("the query", func(p history.Progress) bool { return p.Tasks > 0 })
	restarted := open(t, engine.Config{}, web.Access{})
	restarted.do("SELECT 'another query'")
	var answering atomic.Pointer[site]
	address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s := answering.Load(); s != nil {
			s.ServeHTTP(w, r)
		} else {
			<-r.Context().Done()
		}
	}))
	c := startChromium(t)
	answering.Store(&old)
	c.open(address + "/query/1")
	answering.Store(nil)
	c.await(`$("#offline").checkVisibility() && $("#offline").textContent.includes("does not answer")`)
	answering.Store(&old)
	c.await(`$("#offline").hidden && !("stale" in document.body.dataset)`)
	answering.Store(&restarted)
	c.await(`$("#offline").checkVisibility() && $("#offline").textContent.includes("has restarted")`)
	c.expect(`[$("h1 .state").textContent, !!$("#cancel"), $$(".stage").length > 3]`, "unknown,false,true")

	// The list goes on with the new server's queries, even under the pointer.
	answering.Store(&old)
	c.open(address + "/")
	c.point("#q1 a")
	answering.Store(&restarted)
	c.await(`$("#q1 a").textContent.includes("another query") && $("#offline").hidden`)
	freeAll()
	must(t, wait())
}

func TestBrowserByKeyboardAndInANarrowWindow(t *testing.T) {
	s := open(t, engine.Config{}, web.Access{})
	s.do(joined)
	s.do(joined)
	address := serve(t, s)
	c := startChromium(t)
	tabTo := func(selector string) {
		t.Helper()
		for tabs := 0; c.text(fmt.Sprintf("document.activeElement.matches(%q)", selector)) != "true"; tabs++ {
			if c.press("Tab", 9); tabs > 30 {
				t.Fatal("Tab does not reach ", selector)
			}
		}
	}
	c.resize(700)
	c.open(address + "/")
	c.await(`$("#q1 a").offsetWidth > 80 * 7.5`)
	tabTo("#q2 a")
	c.press("ArrowDown", 40)
	s.do(halving)
	c.await(`$("#count").textContent.startsWith("1 more")`)
	c.press("Enter", 13)
	c.await(`location.pathname == "/query/1" && document.readyState == "complete"`)

	tabTo(".stage .name")
	c.press("ArrowDown", 40)
	c.await(`$("#tip").checkVisibility() && $("#tip").textContent.startsWith("Generate generate_series")`)
	tabTo(".lane a")
	c.await(`/^Stage \d, task \d.*computed for/.test(window.first = $("#tip").textContent)`)
	c.press("End", 35)
	c.await(`/^Stage \d, task/.test($("#tip").textContent) && $("#tip").textContent != first`)
	tabTo("#tasks-0 summary")
	c.press("Enter", 13)
	c.await(`$("#tasks-0 tbody tr").checkVisibility()`)
	tabTo("a.compare")
	c.press("Enter", 13)
	c.await(`location.search == "?a=1&b=2" && $$("#pairs tbody tr").length > 3`)

	s.do("CREATE TABLE t (k int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 9)")
	s.fails("SELECT count(*) OVER (PARTITION BY greatest(g, 390000)), 1 / (g - 5) FROM generate_series(1, 400000) g")
	for _, width := range []int{380, 700, 1400} {
		c.resize(width)
		for _, path := range []string{"/", "/query/1", "/query/3", "/query/5", "/query/6", "/compare?a=1&b=6"} {
			c.open(address + path)
			if c.text(`document.documentElement.scrollWidth <= document.documentElement.clientWidth`) != "true" {
				t.Errorf("%s is wider than %d", path, width)
			}
			c.expect(overflowing, "")
		}
	}
	c.expect(`$$(".halves .graph").map(graph => graph.getBoundingClientRect().left > 700)`, "false,true")
	c.open(address + "/query/3")
	c.expect(`$$(".rounds figure:first-child rect").map(bar => Math.round(bar.getBBox().height))`, "2,4,8,16,32,64,1")
}

func TestBrowserCopiesAdvice(t *testing.T) {
	s := open(t, engine.Config{}, web.Access{})
	s.do(joined)
	path, end := s.advised(func() []history.Advice { return someAdvice })
	address := serve(t, s)
	c := startChromium(t)
	c.call("Browser.grantPermissions", params{"permissions": []string{"clipboardReadWrite", "clipboardSanitizedWrite"}},
		&struct{}{})
	c.open(address + path)
	end()
	c.await(`!!$("#stage-1 .advice .copy")`)
	for selector, advice := range map[string]int{"#stage-1 .copy text": 0, "#advice-2 button": 2} {
		c.click(selector)
		c.await(fmt.Sprintf(`await navigator.clipboard.readText() == %q`, someAdvice[advice].SQL))
	}
	c.expect(`$$(".advice text").filter(text => text.getBoundingClientRect().right >
		text.closest(".advice").firstChild.getBoundingClientRect().right).length`, "0")
}
