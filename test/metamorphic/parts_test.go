package metamorphic

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/slt"
)

var (
	firstSeed  = flag.Uint64("seed", 0, "the first seed")
	tables     = flag.Uint64("tables", 2, "how many random tables to write in every format, each from the next seed")
	predicates = flag.Int("predicates", 8, "how many predicates to try on each table in each format")
)

const rowCount = 240

// source is a way to store the table truth.
type source struct {
	name string
	// writes makes the table of that name. It is divided or ordered by the columns at @.
	writes []string
}

var sources = []source{
	{"plain", []string{"COPY truth TO 'plain.parquet' (ROW_GROUP_SIZE 20)"}},
	{"sorted", []string{"COPY (TABLE truth ORDER BY @) TO 'sorted.parquet' (ROW_GROUP_SIZE 16, COMPRESSION zstd)"}},
	{"lines", []string{"COPY truth TO 'lines.jsonl'"}},
	{"hive", []string{"COPY truth TO 'hive' (FORMAT parquet, PARTITION_BY (@), ROW_GROUP_SIZE 8)"}},
	{"hive_json", []string{"COPY truth TO 'hive_json' (FORMAT json, PARTITION_BY (@))"}},
	{"delta_parts", []string{
		"COPY finite TO 'delta_parts' (FORMAT delta, PARTITION_BY (@))", "DELETE FROM delta_parts WHERE id % 50 = 3",
	}},
	// Past its tenth commit, a table's statistics come from a checkpoint.
	{"delta", append(inPieces("finite", "COPY (%s) TO 'delta' (FORMAT delta, APPEND)"),
		"UPDATE delta SET small = 2, word = NULL WHERE id % 70 = 1")},
	{"stored", slices.Concat([]string{"CREATE TABLE stored (LIKE truth)"}, inPieces("truth", "INSERT INTO stored %s"),
		[]string{"DELETE FROM stored WHERE id % 50 = 3"})},
}

func inPieces(table, statement string) (all []string) {
	const pieces = 12
	for i := range pieces {
		piece := fmt.Sprintf("SELECT * FROM %s WHERE id / %d = %d", table, rowCount/pieces, i)
		all = append(all, fmt.Sprintf(statement, piece))
	}
	return all
}

func TestPartsAddUpToTheWhole(t *testing.T) {
	var total tally
	for seed := *firstSeed; seed < *firstSeed+*tables && !t.Failed(); seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c := newChecker(t, seed, &total)
			for _, s := range sources {
				c.checkSource(s)
			}
		})
	}
	t.Logf("%d predicates were checked, of which %d divided the rows; %d did not fit their source's types",
		total.checked, total.dividing, total.unfit)
	if total.dividing < total.checked/2 || total.unfit > total.checked/4 {
		t.Error("too few of them test anything")
	}
}

type tally struct{ checked, dividing, unfit int }

// checker has a database with one seed's rows.
type checker struct {
	generator
	*tally
	t       *testing.T
	session *engine.Session
}

func newChecker(t *testing.T, seed uint64, total *tally) checker {
	db, err := engine.Open(engine.Config{FilesDir: t.TempDir(), DBDir: t.TempDir(), Confined: true, Threads: 2})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	session, err := db.NewSession(engine.SessionOptions{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	c := checker{generator{rand.New(rand.NewPCG(seed, 0)), seed%2 == 1}, total, t, session}
	definition := "id integer"
	for _, column := range columns {
		definition += ", " + column.name + " " + column.of
	}
	c.do("SET TimeZone = '" + pick(c.generator, "UTC", "America/New_York", "Asia/Kolkata") + "'")
	c.do("CREATE TEMP TABLE truth (" + definition + "); INSERT INTO truth VALUES " + c.rows(rowCount))
	// Delta has no infinite times, and no partitions of the empty string or of years without four digits.
	c.do("CREATE TEMP TABLE finite AS TABLE truth; UPDATE finite SET word = nullif(word, '')")
	for _, name := range []string{"day", "moment", "instant"} {
		c.do(fmt.Sprintf("UPDATE finite SET %s = NULL WHERE %[1]s NOT BETWEEN '1000-01-01' AND '9999-01-01'", name))
	}
	return c
}

func (c checker) try(sql string) ([]string, error) {
	outcome, err := slt.Execute(c.t.Context(), c.session, sql)
	if err != nil && sqlerr.From(err).Code == sqlerr.InternalError {
		c.t.Fatalf("%s: %v", sql, err)
	}
	return outcome.Rows, err
}

func (c checker) do(sql string) []string {
	c.t.Helper()
	rows, err := c.try(sql)
	if err != nil {
		c.t.Fatalf("%.300s: %v", sql, err)
	}
	return rows
}

func (c checker) checkSource(s source) {
	var keys []column
	var names []string
	for _, i := range c.Perm(len(columns))[:1+c.IntN(2)] {
		keys, names = append(keys, columns[i]), append(names, columns[i].name)
	}
	for _, statement := range s.writes {
		c.do(strings.ReplaceAll(statement, "@", strings.Join(names, ", ")))
	}
	for range *predicates {
		c.check(s.name, c.predicate(c.IntN(4), keys))
	}
}

func (c checker) check(table, predicate string) {
	// Nothing can be skipped to answer this.
	verdicts, err := c.try("SELECT id, " + predicate + " FROM " + table + " ORDER BY id")
	if err != nil {
		c.unfit++ // JSON and the names of folders give other types than were written.
		return
	}
	parts := map[string][]string{}
	for _, row := range verdicts {
		id, verdict, _ := strings.Cut(row, "\t")
		parts[verdict] = append(parts[verdict], id)
	}
	if c.checked++; len(parts) > 1 {
		c.dividing++
	}
	found := 0
	for verdict, filter := range map[string]string{
		"t": predicate, "f": "NOT " + predicate, "NULL": predicate + " IS NULL",
	} {
		from := " FROM " + table + " WHERE " + filter
		c.expect("SELECT id"+from+" ORDER BY id", parts[verdict])
		// A count may come from a footer, where every row passes.
		c.expect("SELECT count(*)"+from, []string{fmt.Sprint(len(parts[verdict]))})
		found += len(parts[verdict])
	}
	c.expect("SELECT count(*) FROM "+table, []string{fmt.Sprint(found)})

	// The first rows in some order are found by bounds too.
	order := pick(c.generator, columns...).name + pick(c.generator, "", " DESC", " NULLS FIRST", " DESC NULLS LAST")
	if all, err := c.try("SELECT id FROM " + table + " ORDER BY " + order + ", id"); err == nil {
		all = slices.DeleteFunc(all, func(id string) bool { return !slices.Contains(parts["t"], id) })
		c.expect("SELECT id FROM "+table+" WHERE "+predicate+" ORDER BY "+order+", id LIMIT 3", all[:min(len(all), 3)])
	}
}

func (c checker) expect(sql string, want []string) {
	c.t.Helper()
	if got, err := c.try(sql); err != nil || !slices.Equal(got, want) {
		c.t.Errorf("%s\ngot  %.200s %v\nwant %.200s", sql, strings.Join(got, " "), err, strings.Join(want, " "))
	}
}
