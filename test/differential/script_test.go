//go:build unix

package differential

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/differential/randwrite"
	"github.com/stagecut/stagecut/test/slt"
)

var scripts = flag.Uint64("scripts", 8, "how many scripts of each kind to run")

const drawsPerScript, sessionsPerScript = 60, 3

// A trial runs a script in a new database, and counts the outcomes. It says what went wrong, and at which step.
type trial func(db *scripted, steps []randwrite.Step, outcomes *tally) (fault string, at int)

// runScripts has every other script keep its tables on disk.
func runScripts(t *testing.T, rule string, sessions int, try trial) {
	outcomes, failures, all := &tally{outcomes: map[string]uint64{}}, uint64(0), slt.Configurations
	for seed := *firstSeed; seed < *firstSeed+*scripts && failures < *maxFailures; seed++ {
		configuration := all[seed/2%uint64(len(all))]
		if seed%2 == 1 {
			configuration = configuration.OnDisk()
		}
		run := func(steps []randwrite.Step, outcomes *tally) (fault string, at int) {
			db := &scripted{t: t, configuration: configuration, sessions: make([]*engine.Session, sessions)}
			db.open(t.TempDir())
			defer func() { db.close(); must(t, os.RemoveAll(db.dir)) }()
			return try(db, steps, outcomes)
		}
		steps := randwrite.Script(seed, rule, drawsPerScript, sessions)
		if fault, at := run(steps, outcomes); fault != "" {
			failures++
			t.Errorf("seed %d, configuration %s:\n%s", seed, configuration.Name, shrinkScript(steps[:at+1], fault, run))
		}
	}
	outcomes.log(t)
}

// shrinkScript leaves out steps for as long as the first line of the fault stays the same.
func shrinkScript(steps []randwrite.Step, fault string, run func([]randwrite.Step, *tally) (string, int)) string {
	kind, _, _ := strings.Cut(fault, "\n")
	deadline := time.Now().Add(*shrinkTime)
	for size := len(steps) / 4; size > 0; size /= 2 {
		for end := len(steps) - 1; end > 0 && time.Now().Before(deadline); end -= size {
			fewer := slices.Delete(slices.Clone(steps), max(end-size, 0), end)
			if found, at := run(fewer, &tally{outcomes: map[string]uint64{}}); strings.HasPrefix(found, kind+"\n") {
				steps, fault = fewer[:at+1], found
				end = min(end, len(steps)-1+size)
			}
		}
	}
	var text strings.Builder
	for _, step := range steps {
		fmt.Fprintf(&text, "/* %d */ %s;\n", step.Session, step.SQL)
	}
	return text.String() + fault
}

// scripted is the database of one script.
type scripted struct {
	t             *testing.T
	configuration slt.Configuration
	dir           string
	db            *engine.Database
	sessions      []*engine.Session
}

func (s *scripted) open(dir string) {
	var err error
	s.dir = dir
	s.db, err = s.configuration.Open(dir)
	must(s.t, err)
	for i := range s.sessions {
		s.sessions[i], err = s.db.NewSession(engine.SessionOptions{Settings: s.configuration.Settings})
		must(s.t, err)
		// One goroutine runs all sessions, so no wait would ever end.
		s.ask(i, "SET lock_timeout = 1")
	}
}

func (s *scripted) close() {
	for _, session := range s.sessions {
		session.Close()
	}
	must(s.t, s.db.Close())
	if used := s.db.Scheduler().Memory().Used(); used != 0 {
		s.t.Errorf("%d bytes are still reserved", used)
	}
}

func (s *scripted) ask(session int, sql string) answer {
	return askStagecut(s.t, s.sessions[session], sql)
}

func (s *scripted) isIdle() bool {
	return !slices.ContainsFunc(s.sessions, func(s *engine.Session) bool { return s.Status() != engine.Idle })
}

// restart opens the database again, or else a copy that is taken while it is open, and so has its log.
func (s *scripted) restart(crashes bool) {
	if !s.configuration.IsOnDisk() || !s.isIdle() {
		return
	}
	old, dir := s.dir, s.dir
	if crashes {
		dir = s.t.TempDir()
		must(s.t, os.CopyFS(dir, os.DirFS(old)))
		defer os.RemoveAll(old)
	}
	s.close()
	s.open(dir)
}

// brokenConstraint has every table rewritten, which checks each row against each constraint, and rolls that back.
func (s *scripted) brokenConstraint(session int) *sqlerr.Error {
	s.ask(session, "BEGIN")
	defer s.ask(session, "ROLLBACK")
	for _, table := range randwrite.Tables {
		got := s.ask(session, "ALTER TABLE IF EXISTS "+table+" ADD rewritten float8 DEFAULT random()")
		if got.err != nil {
			return got.err
		}
	}
	return nil
}

// Sessions that redefine tables under each other have no answer to compare with. But nothing may break, and what they
// leave must open again as it was.
func TestRacingWrites(t *testing.T) { runScripts(t, "racing", sessionsPerScript, race) }

func race(db *scripted, steps []randwrite.Step, outcomes *tally) (fault string, at int) {
	for at, step := range steps {
		got := db.ask(step.Session, step.SQL)
		if got.code() == sqlerr.InternalError {
			return fmt.Sprintf("an internal error\n%v", got), at
		}
		if outcomes.add(outcomeOf(got)); db.sessions[step.Session].Status() == engine.Failed {
			db.ask(step.Session, "ROLLBACK")
		}
	}
	dump := func() (all []string) {
		for _, name := range append([]string{"v0", "v1", "mv"}, randwrite.Tables...) {
			got := db.ask(0, "SELECT * FROM "+name)
			all = append(all, fmt.Sprintln(name, got.code(), got.columns, got.canonical(false, false)))
		}
		return all
	}
	before := dump()
	db.restart(true)
	if after := dump(); !slices.Equal(before, after) {
		return fmt.Sprintf("other tables after a crash\n%v\n%v", before, after), len(steps) - 1
	}
	if err := db.brokenConstraint(0); err != nil {
		return fmt.Sprintf("a broken constraint\n%v", err), len(steps) - 1
	}
	return "", 0
}

func outcomeOf(a answer) string {
	if a.err != nil {
		return "error of class " + string(a.code()[:2])
	}
	return "success"
}
