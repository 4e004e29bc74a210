//go:build browser

package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/frontend/web"
)

// overflowing lists the texts that reach out of their stage's box.
const overflowing = `[...document.querySelectorAll(".stage text:not(a *)")].filter(text =>
	text.getBoundingClientRect().right > text.closest(".stage").querySelector(".edge").getBoundingClientRect().right
).map(text => text.textContent)`

func TestBrowserFollowsARunningQuery(t *testing.T) {
	// No task starts without a ticket.
	tickets := make(chan struct{})
	freeAll := sync.OnceFunc(func() { close(tickets) })
	s := open(t, engine.Config{Testing: engine.Testing{Faults: func(*fragment.Stage, int, int) fragment.Fault {
		<-tickets
		return fragment.Fault{}
	}}}, web.Access{})
	defer freeAll()
	server := httptest.NewServer(http.StripPrefix("/under", s))
	t.Cleanup(server.Close)
	c := startChromium(t)

	c.open(server.URL + "/under/")
	ended := make(chan error, 1)
	go func() {
		_, err := s.run(joined)
		ended <- err
	}()
	c.await(`document.querySelector("#running a").click() ?? true`)
	c.await(`document.querySelector("#tasks").textContent.startsWith("0 of ")`)
	c.await(`!!(window.neverReloaded = document.querySelector(".stage.running") && ` +
		`document.querySelector(".stage.waiting"))`)
	tickets <- struct{}{}
	c.await(`document.querySelector("#tasks").textContent.startsWith("1 of ")`)
	freeAll()
	must(t, <-ended)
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
	for _, complaint := range c.complaints {
		t.Error(complaint)
	}
}
