package web_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/frontend/web"
)

// matches returns the first group of each match, joined by spaces.
func matches(pattern, page string) string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(page, -1) {
		found = append(found, match[1])
	}
	return strings.Join(found, " ")
}

func TestAQueryCanBeFoundAmongMany(t *testing.T) {
	s := open(t, engine.Config{}, web.Access{Connect: "psql -p 1234"})
	s.shows("/", "psql -p 1234")
	must(t, s.session(t.Context(), "SELECT 'needle', 'slow'", func(*engine.Result) error {
		time.Sleep(110 * time.Millisecond) // A query lasts until its rows have been read.
		return nil
	}))
	s.fails("SELECT 1 / (g - 5) FROM generate_series(1, 9) g")
	s.fails("SELEC 1")
	conn := s.connect()
	for i := range 300 {
		_, err := conn.Exec(t.Context(), "SELECT g, $1::text FROM generate_series(1, $2::int) g",

			fmt.Sprintf("v%03d.", i), i)
		must(t, err)
		s.do("SET adaptive = on")
	}
	for asked, want := range map[string]string{
		"show=failed":                        "3 2",
		"q=NEEDLE+slow&least=100ms":          "1",
		"q=needle&least=10s":                 "",
		"q=22012":                            "2",
		"q=v298.":                            "600",
		"q=v29+series&show=staged&sort=rows": "602 600 598 596 594 592 590 588 586 584",
		"q=v29&sort=rows&rising=1":           "584 586 588 590 592 594 596 598 600 602",
		"show=failed&sort=started&rising=":   "2 3",
		"show=running":                       "",
		"hold=2.4.x.2.602&q=needle":          "2 4 602",
	} {
		if got := matches(`<tr id="q(\d+)"`, s.shows("/?"+asked)); got != want {
			t.Errorf("%s lists %q, want %q", asked, got, want)
		}
	}
	s.shows("/?hold=2.999&q=needle", "No longer kept", "1 more will be listed")
	s.shows("/?q=v298.", `$1 = <span class="literal">&#39;v298.&#39;</span>, $2 = <span class="literal">298</span>`)
	if first, all := s.shows("/", "List all"), s.shows("/?all=1"); strings.Count(first, "<tr id") != 100 ||
		strings.Count(all, "<tr id") < 253 {
		t.Errorf("%d are listed at first, and %d in all", strings.Count(first, "<tr id"), strings.Count(all, "<tr id"))
	}
}

func TestSecretParametersStayOffThePage(t *testing.T) {
	s := open(t, engine.Config{}, web.Access{})
	conn := s.connect().PgConn()
	send := func(sql string, oid uint32, value string) {
		// Whether it fails does not matter.
		conn.ExecParams(t.Context(), sql, [][]byte{[]byte(value)}, []uint32{oid}, nil, nil).Read()
	}
	s.do("CREATE ROLE ann")
	for _, oid := range []uint32{0, pgtype.TextOID, pgtype.Int4OID} {
		for _, sql := range []string{
			"ALTER ROLE ann PASSWORD $1", "CREATE USER bob ENCRYPTED PassWord $1", "ALTER ROLE ann PASSWORD 'sesame'",
			"SELECT format('ALTER ROLE ann PASSWORD %L', $1)",
		} {
			send(sql, oid, "sesame")
		}
		send("SELECT $1", oid, "host=db password=sesame")
		send("SELECT $1", oid, "s3://key:sesame@bucket/file")
		send("SELECT $1", oid, "{https://host.test/file?signature=sesame}")
		send("SELECT $1", oid, "https://host.test/file?signature=sesame")
	}
	_, ended := s.db.History().List()
	pages := s.shows("/?all=1", `$1 = <span class="literal">&#39;********&#39;`, "could not read parameter $1")
	for _, entry := range ended {
		pages += s.shows(fmt.Sprint("/query/", entry.ID))
	}
	if at := strings.Index(pages, "sesame"); at >= 0 || len(ended) < 22 {
		t.Errorf("of %d statements, one shows %s", len(ended), pages[max(at-200, 0):at+7])
	}
	s.shows("/?q=sesame", "Nothing matches")
}
