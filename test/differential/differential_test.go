//go:build unix

package differential

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/engine/backend/spark"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/differential/randsql"
	"github.com/stagecut/stagecut/test/slt"
)

var (
	firstSeed   = flag.Uint64("seed", 0, "the seed of the first query or script")
	queries     = flag.Uint64("queries", 600, "how many queries to compare")
	workers     = flag.Uint64("workers", 2, "how many queries to compare at once")
	only        = flag.String("configuration", "", "use only the configuration of this `name`, such as spilled")
	cluster     = flag.String("spark", "", "run the queries on the Spark cluster at this `address`")
	shrinkTime  = flag.Duration("shrink", time.Minute, "how long to look for a smaller case of each difference")
	maxFailures = flag.Uint64("failures", 5, "how many differences to report before stopping")
)

// A round is a run of seeds that share tables, a configuration and a time zone.
const queriesPerRound = 50

var zones = []string{"UTC", "UTC", "America/New_York"}

const gaveRows, differed = "the same rows", "DIFFERENT"

func TestAgainstPostgres(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(800))
	configurations := slices.DeleteFunc(slices.Clone(slt.Configurations), func(c slt.Configuration) bool {
		return *only != "" && c.Name != *only
	})
	if len(configurations) == 0 {
		t.Fatalf("no configuration is named %s", *only)
	}
	if *cluster != "" {
		configurations = []slt.Configuration{
			slt.OnSpark(spark.Config{Address: *cluster, Token: os.Getenv("SPARK_CONNECT_AUTHENTICATE_TOKEN")}),
		}
	}
	connect := startPostgres(t)
	tally := tally{outcomes: map[string]uint64{}}
	t.Run("worker", func(t *testing.T) {
		for worker := range *workers {
			t.Run(fmt.Sprint(worker), func(t *testing.T) {
				t.Parallel()
				p := &pair{t: t, postgres: connect(t), configurations: configurations, dir: t.TempDir()}
				defer p.unload()
				for seed := *firstSeed; seed < *firstSeed+*queries && tally.count(differed) < *maxFailures; seed++ {
					if seed/queriesPerRound%*workers == worker {
						tally.add(p.compare(seed))
					}
				}
			})
		}
	})
	tally.log(t)
	if !t.Failed() && *cluster == "" && *queries >= 10*queriesPerRound && tally.count(gaveRows) < *queries*3/5 {
		t.Error("too few queries gave rows")
	}
}

// A tally counts queries by their outcome.
type tally struct {
	sync.Mutex
	outcomes map[string]uint64
}

func (t *tally) add(outcome string) {
	t.Lock()
	defer t.Unlock()
	t.outcomes[outcome]++
}

func (t *tally) count(outcome string) uint64 {
	t.Lock()
	defer t.Unlock()
	return t.outcomes[outcome]
}

func (t *tally) log(to *testing.T) {
	for _, outcome := range slices.Sorted(maps.Keys(t.outcomes)) {
		to.Logf("%7d  %s", t.count(outcome), outcome)
	}
}

// A pair is the two engines, holding the same tables.
type pair struct {
	t              *testing.T
	postgres       *pgconn.PgConn
	configurations []slt.Configuration
	configuration  slt.Configuration
	zone, dir      string
	data           randsql.Data

	loaded  *randsql.Table
	db      *engine.Database
	session *engine.Session
}

// compare runs the query of a seed, and returns its outcome.
func (p *pair) compare(seed uint64) string {
	round := seed / queriesPerRound
	if p.loaded == nil || seed%queriesPerRound == 0 {
		p.data = randsql.NewData(round)
		p.configuration, p.zone = p.configurations[round%uint64(len(p.configurations))], zones[round%uint64(len(zones))]
	}
	query := randsql.NewQuery(p.data, seed)
	got, want := p.ask(p.data, query)
	switch found := difference(query, got, want); {
	case found == "" && want.err != nil:
		return "the same error, of class " + string(want.code()[:2])
	case found == "" && len(want.rows) == 0:
		return "no rows from either"
	case found == "":
		return gaveRows
	case excuse(query, got, want) != "":
		return "excused: " + excuse(query, got, want)
	default:
		p.t.Errorf("seed %d, configuration %s, zone %s: %s\n%s", seed, p.configuration.Name, p.zone, found,
			p.shrink(p.data, query, found))
		return differed
	}
}

func (p *pair) ask(data randsql.Data, query randsql.Query) (got, want answer) {
	if len(data.Tables) > 0 && p.loaded != &data.Tables[0] {
		p.load(data)
	}
	sql := query.SQL()
	if want = askPostgres(p.t, p.postgres, sql); want.code() == sqlerr.QueryCanceled {
		return got, want // Its rows may be more than memory holds.
	}
	if got = askStagecut(p.t, p.session, sql); got.err != nil {
		for _, ofRow := range query.OfEachRow(data) {
			if want.err != nil && want.code() != got.code() &&
				askPostgres(p.t, p.postgres, ofRow).code() == got.code() {
				return got, got
			}
		}
		return got, want
	}
	got.hasOneScale = *cluster != ""
	return got, want
}

func askStagecut(t *testing.T, session *engine.Session, sql string) answer {
	outcome, err := slt.Execute(t.Context(), session, sql)
	if err != nil {
		return answer{err: sqlerr.From(err)}
	}
	got := answer{tag: outcome.Tag}
	for _, c := range outcome.Columns {
		got.columns = append(got.columns, newColumn(c.Name, c.Type.OID()))
	}
	for _, row := range outcome.Rows {
		got.rows = append(got.rows, strings.Split(row, "\t"))
	}
	return got
}

func (p *pair) load(data randsql.Data) {
	p.unload()
	setZone := fmt.Sprintf("SET TimeZone = '%s'; ", p.zone)
	// PostgreSQL does not look for functions in the temporary schema.
	ownSchema := fmt.Sprintf("DROP SCHEMA IF EXISTS w%[1]d CASCADE; CREATE SCHEMA w%[1]d; SET search_path = w%[1]d; ",
		p.postgres.PID())
	must(p.t, p.postgres.Exec(p.t.Context(), ownSchema+setZone+data.SQL(false)).Close())
	var err error
	p.db, err = p.configuration.Open(p.dir)
	must(p.t, err)
	p.session, err = p.db.NewSession(engine.SessionOptions{Settings: p.configuration.Settings})
	must(p.t, err)
	_, err = slt.Execute(p.t.Context(), p.session, "SET statement_timeout = '5min'; "+setZone+data.SQL(true))
	if err == nil && *cluster != "" {
		_, err = slt.Execute(p.t.Context(), p.session, "SET engine = 'spark'")
	}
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
	deadline := time.Now().Add(*shrinkTime)
	data, query = randsql.Shrink(data, query, func(data randsql.Data, query randsql.Query) bool {
		if time.Now().After(deadline) {
			return false
		}
		got, want := p.ask(data, query)
		return difference(query, got, want) == found && excuse(query, got, want) == ""
	})
	got, want := p.ask(data, query)
	return fmt.Sprintf("%s%s;\nStagecut:   %v\nPostgreSQL: %v", data.SQL(true), query.SQL(), got, want)
}
