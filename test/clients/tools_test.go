//go:build clients

package clients

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Each script in testdata/tools takes a port, prints a line for each of its steps, and passes on PostgreSQL 15.

func TestPythonTools(t *testing.T) {
	t.Parallel()
	scripts, err := filepath.Glob("testdata/tools/check_*.py")
	must(t, err)
	for _, script := range scripts {
		t.Run(filepath.Base(script), func(t *testing.T) {
			t.Parallel()
			s := serve(t)
			t.Log(s.run(toolsPython, script, s.port))
		})
	}
}

func TestDumpScripts(t *testing.T) {
	t.Parallel()
	s := serve(t)
	for _, script := range []string{"check_pg_dump.sh", "check_restore.sh"} {
		t.Log(s.run("bash", "testdata/tools/"+script, s.port))
	}
}

// conda-forge has no adapter for PostgreSQL to install, so this runs only where someone has put one on the PATH.
func TestDbt(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("dbt"); err != nil {
		t.Skip("dbt is not installed")
	}
	s := serve(t)
	s.env, s.grace = []string{"DO_NOT_TRACK=1", "DBT_SEND_ANONYMOUS_USAGE_STATS=false"}, 5*time.Minute
	// dbt --version would list the adapters, but asks the network for the latest ones.
	output, _ := s.try("dbt", "debug", "--connection", "--project-dir", "testdata/tools/dbt", "--profiles-dir",
		"testdata/tools/dbt", "--log-path", t.TempDir())
	if strings.Contains(output, "Could not find adapter") {
		t.Skip("dbt has no adapter for PostgreSQL")
	}
	t.Log(s.run("bash", "testdata/tools/check_dbt.sh", s.port))
}

func TestPgbenchKeepsItsBalances(t *testing.T) {
	t.Parallel()
	s := serve(t, "--db", t.TempDir())
	s.run(version15+"pgbench", "-i", "--foreign-keys")
	for _, protocol := range []string{"simple", "prepared"} {
		s.run(version15+"pgbench", "-n", "-c", "8", "-t", "10", "--max-tries", "100", "-M", protocol)
	}
	got := s.psql("-c", `SELECT count(*) > 0, sum(delta) = ALL (
		SELECT sum(abalance) FROM pgbench_accounts UNION ALL SELECT sum(tbalance) FROM pgbench_tellers
		UNION ALL SELECT sum(bbalance) FROM pgbench_branches) FROM pgbench_history`)
	if got != "t|t\n" {
		t.Errorf("the balances do not add up: %s", got)
	}
}
