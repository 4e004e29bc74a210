//go:build unix

package differential

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/differential/randwrite"
)

func TestWrites(t *testing.T) {
	connect := startPostgres(t)
	for rule, sessions := range map[string]int{"alone": 1, "together": sessionsPerScript} {
		t.Run(rule, func(t *testing.T) {
			var postgres []*pgconn.PgConn
			for range sessions {
				postgres = append(postgres, connect(t))
			}
			runScripts(t, rule, sessions, func(db *scripted, steps []randwrite.Step, outcomes *tally) (string, int) {
				return (&twins{scripted: db, postgres: postgres, outcomes: outcomes}).run(steps)
			})
		})
	}
}

// twins are the two engines, which are kept in the same state.
type twins struct {
	*scripted
	postgres []*pgconn.PgConn
	outcomes *tally
	// overlapped says of each session that another has written during its transaction.
	overlapped []bool
	// mayHaveSkipped says that a sequence may have given numbers in only one of the engines.
	mayHaveSkipped bool
}

func (w *twins) askPostgres(session int, sql string) answer {
	return askPostgres(w.t, w.postgres[session], sql)
}

func (w *twins) run(steps []randwrite.Step) (fault string, at int) {
	const stepsPerComparison = 8
	for _, conn := range w.postgres {
		must(w.t, conn.Exec(w.t.Context(), "ROLLBACK").Close())
		must(w.t, conn.Exec(w.t.Context(),
			"SET default_transaction_isolation = 'repeatable read'; SET lock_timeout = 1000").Close())
	}
	must(w.t, w.postgres[0].Exec(w.t.Context(),
		"DROP SCHEMA IF EXISTS public, away CASCADE; CREATE SCHEMA public").Close())
	w.overlapped = make([]bool, len(w.postgres))
	for at, step := range steps {
		switch {
		case step.SQL == randwrite.Reopen || step.SQL == randwrite.Crash:
			w.restart(step.SQL == randwrite.Crash)
			w.mayHaveSkipped = true
		case step.SQL == "VACUUM" && w.sessions[step.Session].Status() == engine.Idle:
			// PostgreSQL's would change no row, and may wait for seconds.
			if got := w.ask(step.Session, step.SQL); got.err != nil {
				fault = describeFault("a failure", step.SQL, got, answer{})
			}
		default:
			fault = w.step(step.Session, step.SQL)
		}
		isDue := at%stepsPerComparison == 0 || at == len(steps)-1
		if fault == "" && isDue && w.sessions[step.Session].Status() != engine.Failed && !w.overlapped[step.Session] {
			fault = w.compareTables(step.Session)
		}
		if fault != "" {
			return fault, at
		}
	}
	return "", 0
}

func (w *twins) relations(session int, kinds string) [][]string {
	return w.askPostgres(session, "SELECT oid::regclass::text FROM pg_class WHERE oid >= 16384 AND relkind IN ("+kinds+
		") ORDER BY 1").rows
}

func (w *twins) compareTables(session int) string {
	for _, name := range w.relations(session, "'r', 'v', 'm'") {
		sql := "SELECT * FROM " + name[0]
		if got, want := w.ask(session, sql), w.askPostgres(session, sql); !isSame(got, want) {
			return describeFault("other tables", sql, got, want)
		}
	}
	return ""
}

func isSame(got, want answer) bool {
	return got.code() == want.code() && got.tag == want.tag && slices.Equal(got.columns, want.columns) &&
		slices.EqualFunc(got.canonical(false, false), want.canonical(false, false), slices.Equal)
}

func describeFault(kind, sql string, got, want answer) string {
	got.rows, want.rows = got.canonical(false, false), want.canonical(false, false)
	return fmt.Sprintf("%s\n%s\nStagecut:   %s %v\nPostgreSQL: %s %v", kind, sql, got.tag, got, want.tag, want)
}

// alignSequences moves each to the same place in both engines.
func (w *twins) alignSequences(session int) {
	for _, name := range w.relations(session, "'S'") {
		last := w.askPostgres(session, "SELECT last_value FROM "+name[0]).rows[0][0]
		sql := fmt.Sprintf("SELECT setval('%s', %s)", name[0], last)
		w.askPostgres(session, sql)
		w.ask(session, sql)
	}
	w.mayHaveSkipped = false
}

func startsWith(sql string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(sql, word) })
}

func (w *twins) step(session int, sql string) (fault string) {
	status := w.sessions[session].Status()
	changesRows := startsWith(sql, "INSERT", "UPDATE", "DELETE", "MERGE", "WITH")
	if w.mayHaveSkipped && changesRows && status != engine.Failed {
		w.alignSequences(session)
	}
	hasRivals := slices.ContainsFunc(w.sessions, func(other *engine.Session) bool {
		return other != w.sessions[session] && other.Status() != engine.Idle
	})
	if hasRivals && status != engine.Failed {
		w.askPostgres(session, "SET lock_timeout = 2")
	}
	got, want, excuse := w.askBoth(session, sql, changesRows)
	switch {
	case excuse != "":
		w.outcomes.add("excused: " + excuse)
		w.abandon(session, status != engine.Idle && sql != "COMMIT")
	case got.code() != want.code():
		return describeFault(fmt.Sprintf("%s in place of %s", got.code(), want.code()), sql, got, want)
	case !isSame(got, want) || w.postgres[session].TxStatus() != byte(w.sessions[session].Status()):
		return describeFault("another result", sql, got, want)
	default:
		w.outcomes.add("the same " + outcomeOf(got))
	}
	w.mayHaveSkipped = w.mayHaveSkipped || want.err != nil || excuse != "" || startsWith(sql, "ROLLBACK")
	for i, other := range w.sessions {
		hasWritten := i != session && (changesRows && status == engine.Idle || sql == "COMMIT")
		w.overlapped[i] = other.Status() != engine.Idle && (w.overlapped[i] || hasWritten)
	}
	return ""
}

// abandon leaves both transactions failed, or else rolled back.
func (w *twins) abandon(session int, goesOn bool) {
	sql := "ROLLBACK"
	if goesOn {
		sql = "SELECT 1 / 0"
	}
	w.ask(session, sql)
	w.askPostgres(session, sql)
}

// askBoth runs a statement so that, if there is an excuse, neither engine has committed it.
func (w *twins) askBoth(session int, sql string, changesRows bool) (got, want answer, excuse string) {
	if sql == "COMMIT" && w.sessions[session].Status() == engine.InTransaction && len(w.sessions) > 1 {
		return w.commitBoth(session)
	}
	isAlone := w.sessions[session].Status() == engine.Idle
	if isAlone && changesRows {
		w.askPostgres(session, "BEGIN")
	}
	want = w.askPostgres(session, sql)
	if isAlone && changesRows && want.err == nil {
		want.err = w.askPostgres(session, "SET CONSTRAINTS ALL IMMEDIATE").err
	}
	if want.err != nil {
		want = answer{err: want.err}
	}
	if excuse = refusalOfPostgres(want); excuse != "" {
		return got, want, excuse
	}
	if isAlone && changesRows && failsMidway(sql, want) {
		got = w.tryOut(session, sql)
	} else {
		got = w.ask(session, sql)
	}
	if isAlone && changesRows && got.code() == want.code() {
		w.askPostgres(session, "COMMIT")
	}
	if !isSame(got, want) {
		excuse = excuseWrite(sql, got, want, w.overlapped[session])
	}
	return got, want, excuse
}

// commitBoth has PostgreSQL make its checks first, since ours cannot be taken back.
func (w *twins) commitBoth(session int) (got, want answer, excuse string) {
	want = w.askPostgres(session, "SET CONSTRAINTS ALL IMMEDIATE")
	if excuse = refusalOfPostgres(want); excuse == "" && want.err != nil && w.overlapped[session] {
		excuse = overlaps
	}
	if excuse != "" {
		return got, want, excuse
	}
	if got = w.ask(session, "COMMIT"); got.code() != want.code() {
		return got, want, excuseWrite("COMMIT", got, want, w.overlapped[session])
	}
	if ended := w.askPostgres(session, "COMMIT"); want.err == nil {
		want = ended
	}
	return got, want, ""
}

// tryOut runs a statement that may succeed only here, and must then leave every constraint whole.
func (w *twins) tryOut(session int, sql string) answer {
	w.ask(session, "BEGIN")
	got := w.ask(session, sql)
	if got.err == nil {
		got.err = w.ask(session, "SET CONSTRAINTS ALL IMMEDIATE").err
	}
	if got.err != nil {
		w.ask(session, "ROLLBACK")
		return answer{err: got.err}
	}
	if err := w.brokenConstraint(session); err != nil {
		return answer{err: sqlerr.New(sqlerr.InternalError, "it succeeded, and then: %v", err)}
	}
	return got
}

const overlaps = "PostgreSQL's constraints see rows that are not in the snapshot"

// refusalOfPostgres names an error that has no counterpart here.
func refusalOfPostgres(want answer) string {
	switch want.code() {
	case sqlerr.LockNotAvailable, sqlerr.SerializationFailure:
		return "PostgreSQL waits for another transaction, or conflicts with it"
	case sqlerr.ObjectInUse:
		return "PostgreSQL cannot alter a table with deferred checks"
	case "55P04":
		return "PostgreSQL cannot use a label in the transaction that adds it"
	}
	return ""
}

// failsMidway reports whether PostgreSQL may have met a key that would have been whole at the end of the statement.
func failsMidway(sql string, want answer) bool {
	return (want.code() == sqlerr.UniqueViolation || want.code() == sqlerr.ForeignKeyViolation) &&
		(startsWith(sql, "UPDATE", "DELETE", "MERGE", "WITH") || strings.Contains(sql, "DO UPDATE"))
}

func excuseWrite(sql string, got, want answer, isOverlapped bool) string {
	isViolation := func(a answer) bool { return startsWith(string(a.code()), "21", "23") }
	isOneRow := startsWith(sql, "INSERT") && strings.Contains(sql, "VALUES") && !strings.Contains(sql, "), (") &&
		!strings.Contains(sql, "DO UPDATE")
	switch {
	case got.code() == sqlerr.SerializationFailure && isOverlapped, got.code() == sqlerr.LockNotAvailable:
		return "a conflict"
	case isOverlapped && (isViolation(got) || isViolation(want) || strings.Contains(sql, "ON CONFLICT")):
		return overlaps
	case got.code() == sqlerr.ObjectNotInPrerequisiteState && strings.Contains(got.err.Message, "as arbiters"):
		return "PostgreSQL refuses a deferrable arbiter only once a row gets that far"
	case got.err != nil && strings.Contains(got.err.Message, "ON CONFLICT") &&
		startsWith(string(want.code()), "42703", "42P01", "22P02"):
		return "PostgreSQL looks for the arbiter after the rest of the statement"
	case isViolation(got) && isViolation(want) && !isOneRow,
		got.code() == sqlerr.UniqueViolation && want.code() == sqlerr.ForeignKeyViolation:
		return "the rows break several constraints, and another is found first"
	case got.err == nil && failsMidway(sql, want):
		return "PostgreSQL checks keys row by row"
	}
	return ""
}
