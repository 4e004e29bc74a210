package report

import (
	"cmp"
	"io"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stagecut/stagecut/fragment/history"
)

// listedAtFirst is how many entries the list has until all are asked for.
const listedAtFirst = 100

// choice is an option of a menu.
type choice struct {
	Value, Label string
	admits       func(*history.Entry) bool
}

var kinds = []choice{
	{"", "All statements", func(*history.Entry) bool { return true }},
	{"running", "Running", func(e *history.Entry) bool { return e.State == history.Running }},
	{"failed", "Failed or cancelled", func(e *history.Entry) bool { return e.State.IsTrouble() }},
	{"finished", "Finished", func(e *history.Entry) bool { return e.State == history.Finished }},
	{"staged", "With stages", func(e *history.Entry) bool { return len(e.Stages) > 0 || e.Remote != nil }},
	{"spilled", "Spilled", func(e *history.Entry) bool { return e.Totals.Spilled > 0 }},
}

var lengths = []choice{
	atLeast("", "Any length", 0), atLeast("100ms", "100 ms or more", 100*time.Millisecond),
	atLeast("1s", "1 s or more", time.Second), atLeast("10s", "10 s or more", 10*time.Second),
}

func atLeast(value, label string, least time.Duration) choice {
	return choice{value, label, func(e *history.Entry) bool { return e.Duration() >= least }}
}

// chosen takes a value that is not on the menu for the first.
func chosen(menu []choice, value string) choice {
	return menu[max(slices.IndexFunc(menu, func(c choice) bool { return c.Value == value }), 0)]
}

var sortKeys = map[string]func(*history.Entry) int64{
	"started": func(e *history.Entry) int64 { return e.ID },
	"time":    func(e *history.Entry) int64 { return int64(e.Duration()) },
	"rows":    func(e *history.Entry) int64 { return e.Rows },
}

// list is the page of entries, as the parameters of its address choose them.
type list struct {
	frame
	Asked          url.Values
	Kinds, Lengths []choice
	Rows           []listed
	// Kept counts the entries that the visitor may see, Matching those that were asked for, and Waiting those that
	// are left out so that the others stay where they are.
	Kept, Matching, Waiting int
	Connect                 string
	Threads                 int
	Memory                  int64
}

// listed is a row. It has no entry if that has been forgotten since the row was drawn.
type listed struct {
	ID    int64
	Entry *history.Entry
}

// List writes the page of what runs and what ran lately.
func (s Site) List(w io.Writer, asked url.Values) error {
	entries, scheduler := s.entries(), s.History.Scheduler()
	l := &list{
		frame: s.frame("Queries", "./", true), Asked: asked, Kinds: kinds, Lengths: lengths, Kept: len(entries),
		Connect: s.Connect, Threads: scheduler.Threads(), Memory: scheduler.Memory().Used(),
	}
	found := search(slices.Clone(entries), asked)
	if l.Matching = len(found); !asked.Has("all") {
		found = found[:min(len(found), listedAtFirst)]
	}
	if asked.Has("hold") {
		l.hold(entries, found)
	} else {
		for _, e := range found {
			l.Rows = append(l.Rows, listed{e.ID, e})
		}
	}
	return templates().ExecuteTemplate(w, "list.html", l)
}

// search filters and sorts entries. Unless another order is asked for, those that run come first.
func search(entries []*history.Entry, asked url.Values) []*history.Entry {
	const maxWords = 16
	words := strings.Fields(strings.ToLower(asked.Get("q")))
	words = words[:min(len(words), maxWords)]
	kind, length := chosen(kinds, asked.Get("show")), chosen(lengths, asked.Get("least"))
	entries = slices.DeleteFunc(entries, func(e *history.Entry) bool {
		return !kind.admits(e) || !length.admits(e) || !mentions(e, words)
	})
	if key, known := sortKeys[asked.Get("sort")]; known {
		slices.SortStableFunc(entries, func(a, b *history.Entry) int { return cmp.Compare(key(b), key(a)) })
		if asked.Has("rising") {
			slices.Reverse(entries)
		}
	}
	return entries
}

func mentions(e *history.Entry, words []string) bool {
	if len(words) == 0 {
		return true
	}
	said := append([]string{e.Text, e.Error, string(e.Code), e.User, e.Application}, e.Params...)
	text := strings.ToLower(strings.Join(said, "\n"))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// hold lists the rows that the browser has, in its order, because someone is pointing at them.
func (l *list) hold(entries, found []*history.Entry) {
	const maxHeld = 4096
	byID, held := map[int64]*history.Entry{}, map[int64]bool{}
	for _, e := range entries {
		byID[e.ID] = e
	}
	for text := range strings.SplitSeq(l.Asked.Get("hold"), ".") {
		if id, err := strconv.ParseInt(text, 10, 64); err == nil && !held[id] && len(held) < maxHeld {
			l.Rows, held[id] = append(l.Rows, listed{id, byID[id]}), true
		}
	}
	for _, e := range found {
		if !held[e.ID] {
			l.Waiting++
		}
	}
}

// heading is that of a column by which the list can be sorted.
type heading struct {
	Key, Label, Link string
	// Order is as aria-sort spells it.
	Order string
}

// Heading returns a column's. Its link goes round from falling to rising to the usual order.
func (l *list) Heading(label string) heading {
	key := strings.ToLower(label)
	switch {
	case l.Asked.Get("sort") != key:
		return heading{key, label, l.link(url.Values{"sort": {key}, "rising": nil}), "none"}
	case l.Asked.Has("rising"):
		return heading{key, label, l.link(url.Values{"sort": nil, "rising": nil}), "ascending"}
	}
	return heading{key, label, l.link(url.Values{"rising": {"1"}}), "descending"}
}

// All returns the address of the list at its full length.
func (l *list) All() string { return l.link(url.Values{"all": {"1"}}) }

func (l *list) link(changes url.Values) string {
	asked := maps.Clone(l.Asked)
	maps.Copy(asked, changes)
	asked.Del("hold")
	return "?" + asked.Encode()
}
