//go:build unix

package differential

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/stagecut/stagecut/internal/differential/randsql"
	"github.com/stagecut/stagecut/internal/engine"
	"github.com/stagecut/stagecut/internal/slt"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

var (
	firstSeed   = flag.Uint64("seed", 0, "the seed of the first query")
	queries     = flag.Uint64("queries", 800, "how many queries to compare")
	maxFailures = flag.Int("failures", 5, "how many differences to report before stopping")
)

// A round is a run of seeds that share tables, a configuration and a time zone.
const queriesPerRound = 50

var zones = []string{"UTC", "UTC", "America/New_York"}

const gaveRows = "the same rows"

func TestAgainstPostgres(t *testing.T) {
	p := &pair{t: t, postgres: startPostgres(t), dir: t.TempDir()}
	defer p.unload()
	outcomes, failures := map[string]uint64{}, 0
	var data randsql.Data
	for seed := *firstSeed; seed < *firstSeed+*queries && failures < *maxFailures; seed++ {
		if round := seed / queriesPerRound; seed == *firstSeed || seed%queriesPerRound == 0 {
			data = randsql.NewData(round)
			p.configuration, p.zone = slt.Configurations[round%uint64(len(slt.Configurations))], zones[round%uint64(len(zones))]
		}
		query := randsql.NewQuery(data, seed)
		got, want := p.ask(data, query)
		switch found := difference(query, got, want); {
		case found == "" && want.err != nil:
			outcomes["the same error, of class "+string(want.code()[:2])]++
		case found == "" && len(want.rows) == 0:
			outcomes["no rows from either"]++
		case found == "":
			outcomes[gaveRows]++
		case excuse(got, want) != "":
			outcomes["excused: "+excuse(got, want)]++
		default:
			failures++
			t.Errorf("seed %d, configuration %s, zone %s: %s\n%s", seed, p.configuration.Name, p.zone, found, p.shrink(data, query, found))
		}
	}
	for _, outcome := range slices.Sorted(maps.Keys(outcomes)) {
		t.Logf("%7d  %s", outcomes[outcome], outcome)
	}
	if failures == 0 && *queries >= queriesPerRound && outcomes[gaveRows] < *queries*2/3 {
		t.Error("too few queries gave rows")
	}
}

// A pair is the two engines, holding the same tables.
type pair struct {
	t             *testing.T
	postgres      *pgconn.PgConn
	configuration slt.Configuration
	zone, dir     string

	loaded  *randsql.Table
	db      *engine.Database
	session *engine.Session
}

func (p *pair) ask(data randsql.Data, query randsql.Query) (got, want answer) {
	if len(data.Tables) > 0 && p.loaded != &data.Tables[0] {
		p.load(data)
	}
	sql := query.SQL()
	outcome, err := slt.Execute(p.t.Context(), p.session, sql)
	if err != nil {
		return answer{err: sqlerr.From(err)}, askPostgres(p.t, p.postgres, sql)
	}
	for _, c := range outcome.Columns {
		got.columns = append(got.columns, column{c.Name, c.Type.OID()})
	}
	for _, row := range outcome.Rows {
		got.rows = append(got.rows, strings.Split(row, "\t"))
	}
	return got, askPostgres(p.t, p.postgres, sql)
}

func (p *pair) load(data randsql.Data) {
	p.unload()
	script := fmt.Sprintf("SET TimeZone = '%s'; %s", p.zone, data.SQL())
	must(p.t, p.postgres.Exec(p.t.Context(), "DISCARD TEMP; SET search_path = pg_temp; "+script).Close())
	var err error
	p.db, err = p.configuration.Open(p.dir)
	must(p.t, err)
	p.session, err = p.db.NewSession(engine.SessionOptions{Settings: p.configuration.Settings})
	must(p.t, err)
	_, err = slt.Execute(p.t.Context(), p.session, "SET statement_timeout = '20s'; "+script)
	must(p.t, err)
	p.loaded = &data.Tables[0]
}

func (p *pair) unload() {
	if p.loaded == nil {
		return
	}
	p.loaded = nil
	p.session.Close()
	must(p.t, p.db.Close())
	must(p.t, os.RemoveAll(p.dir))
	if used := p.db.Scheduler().Memory().Used(); used != 0 {
		p.t.Errorf("%d bytes are still reserved", used)
	}
}

// shrink describes the smallest case that it finds with the same difference.
func (p *pair) shrink(data randsql.Data, query randsql.Query, found string) string {
	data, query = randsql.Shrink(data, query, func(data randsql.Data, query randsql.Query) bool {
		got, want := p.ask(data, query)
		return difference(query, got, want) == found && excuse(got, want) == ""
	})
	got, want := p.ask(data, query)
	return fmt.Sprintf("%s%s;\nStagecut:   %v\nPostgreSQL: %v", data.SQL(), query.SQL(), got, want)
}
