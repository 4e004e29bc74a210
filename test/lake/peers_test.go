//go:build lake

package lake

import (
	"bufio"
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/test/s3test"
)

var (
	tables = flag.Int("tables", 3, "how many random tables each library writes in each place")
	seed   = flag.Int("seed", 0, "the first table's seed")
)

// Where make build and install.sh put the programs.
const (
	stagecut  = "../../bin/stagecut"
	installed = "../../bin/lake/"
)

// inEachStore runs a test with a folder, and again with a bucket of MinIO.
func inEachStore(t *testing.T, test func(t *testing.T, root string)) {
	t.Run("local", func(t *testing.T) { test(t, t.TempDir()) })
	t.Run("s3", func(t *testing.T) {
		free, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		must(t, free.Close())
		address, dir := free.Addr().String(), t.TempDir()
		must(t, os.Mkdir(filepath.Join(dir, "bucket"), 0o700))
		server := exec.CommandContext(t.Context(), installed+"minio/bin/minio", "server", "--quiet",
			"--address", address, dir)
		server.Env = []string{
			"HOME=" + t.TempDir(), "MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off",
			"MINIO_ROOT_USER=s3test", "MINIO_ROOT_PASSWORD=" + s3test.Secret,
		}
		must(t, server.Start())
		t.Cleanup(func() { _ = server.Wait() }) // It is killed.
		for start := time.Now(); ; time.Sleep(50 * time.Millisecond) {
			answer, err := http.Get("http://" + address + "/minio/health/cluster")
			if err == nil && answer.Body.Close() == nil && answer.StatusCode == http.StatusOK {
				break
			} else if time.Since(start) > time.Minute {
				t.Fatal("MinIO did not start: ", err)
			}
		}
		s3test.Point(t, "http://"+address)
		test(t, "s3://bucket")
	})
}

// drive runs a script of testdata. Each line that it prints is SQL, and is answered by a line with the rows.
func drive(t *testing.T, environment, script string, args ...string) {
	c := open(t, engine.Config{FilesDir: args[0]})
	python := exec.CommandContext(t.Context(), installed+environment+"/bin/python",
		append([]string{"-B", "-u", "testdata/" + script}, args...)...)
	python.Env, python.Stderr = append(os.Environ(), "PYTHONPATH="), t.Output()
	answers, err := python.StdinPipe()
	must(t, err)
	questions, err := python.StdoutPipe()
	must(t, err)
	must(t, python.Start())
	lines := bufio.NewScanner(questions)
	for lines.Buffer(nil, 1<<24); lines.Scan(); {
		rows, err := c.try(lines.Text())
		if err != nil {
			rows = "ERROR " + err.Error()
		}
		fmt.Fprintln(answers, strings.ReplaceAll(rows, "\n", " "))
	}
	if err := python.Wait(); err != nil {
		t.Errorf("%s %v: %v", script, args, err)
	}
}

func TestRandomDeltaTables(t *testing.T) {
	inEachStore(t, func(t *testing.T, root string) {
		drive(t, "delta", "random_delta.py", root, fmt.Sprint(*seed), fmt.Sprint(*tables))
	})
}

func TestRandomIcebergTables(t *testing.T) {
	inEachStore(t, func(t *testing.T, root string) {
		drive(t, "iceberg", "random_iceberg.py", root, fmt.Sprint(*seed), fmt.Sprint(*tables))
	})
}

// appendUntilKilled runs commits of two rows each, and returns the numbers of those that were acknowledged.
func appendUntilKilled(t *testing.T, root string, first int) (acknowledged []string) {
	var script strings.Builder
	for id := first; id < first+100; id++ {
		fmt.Fprintf(&script, "INSERT INTO t VALUES (%d, 0), (%[1]d, 1); SELECT %[1]d AS id;", id)
	}
	writer := exec.CommandContext(t.Context(), stagecut, "run", "--files", root, "--format", "csv",
		"-c", script.String())
	writer.Stderr = t.Output()
	output, err := writer.StdoutPipe()
	if err != nil || writer.Start() != nil {
		t.Error("could not start a writer")
		return nil
	}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Trim(lines.Text(), "0123456789") == "" && lines.Text() != "" {
			acknowledged = append(acknowledged, lines.Text())
			time.AfterFunc(rand.N(100*time.Millisecond), func() { _ = writer.Process.Kill() }) // It may have ended.
		}
	}
	if err := writer.Wait(); err != nil && writer.ProcessState.Exited() {
		t.Errorf("a writer failed: %v", err)
	}
	return acknowledged
}

func TestAppendersThatAreKilled(t *testing.T) {
	inEachStore(t, func(t *testing.T, root string) {
		c := open(t, engine.Config{FilesDir: root})
		c.do("COPY (SELECT 0::int8 AS id, i::int8 AS part FROM generate_series(0, 1) i) TO 't' (FORMAT delta)")
		var writers sync.WaitGroup
		acknowledged, isDone := make([][]string, 3), make(chan struct{})
		for w := range acknowledged {
			writers.Go(func() {
				for round := 0; ; round++ {
					select {
					case <-isDone:
						return
					case <-time.After(rand.N(time.Second)): // deltalake is slow to retry, and would never win.
						acknowledged[w] = append(acknowledged[w],
							appendUntilKilled(t, root, (w+1)*1_000_000+round*100)...)
					}
				}
			})
		}
		drive(t, "delta", "append_delta.py", root, "20")
		close(isDone)
		writers.Wait()
		all := strings.Join(slices.Concat(acknowledged...), ", ")
		t.Logf("%d of our commits were acknowledged", strings.Count(all, ",")+1)
		c.expect("SELECT count(*) FROM unnest(ARRAY["+all+"]) a (id) WHERE id NOT IN (SELECT id FROM t)", "0")
		c.expect("SELECT count(*) FROM t WHERE id < 0", "40")
		c.expect("SELECT id FROM t GROUP BY id HAVING count(*) <> 2 OR sum(part) <> 1", "")
		drive(t, "delta", "append_delta.py", root, "0", "compare")
	})
}

func TestExample(t *testing.T) {
	example := exec.CommandContext(t.Context(), "go", "run", "./examples/lake")
	example.Dir = "../.."
	output, err := example.CombinedOutput()
	text := strings.Join(strings.Fields(string(output)), " ")
	if err != nil || !strings.Contains(text, "IE | paid | 26.90 SE | paid | 42.50 (2 rows)") {
		t.Errorf("%v:\n%s", err, output)
	}
}
