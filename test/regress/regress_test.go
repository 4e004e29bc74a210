//go:build regress

package regress

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	folder = flag.String("folder", "", "the `folder` of the recordings")
	update = flag.Bool("update", false, "rewrite the counts of same answers")
)

const countsFile = "testdata/same.txt"

// verdict is what the replay says of one statement.
type verdict struct {
	File, Outcome, Reason string
	Want                  struct {
		Line int
		SQL  string
	}
}

func TestRegress(t *testing.T) {
	same, total, excused := map[string]int{}, 0, lines(t, "testdata/differences.txt")
	verdicts := replay(t)
	for _, v := range verdicts {
		place := fmt.Sprintf("%s:%d", v.File, v.Want.Line)
		switch _, isExcused := excused[place]; {
		case v.Outcome == "same":
			same[v.File], total = same[v.File]+1, total+1
		case v.Outcome == "CRASH", v.Outcome == "WRONG" && !isExcused:
			t.Errorf("%s: %s: %s\n%s", place, v.Outcome, v.Reason, v.Want.SQL)
		}
	}
	t.Logf("%d of %d are the same: %.1f%%", total, len(verdicts), 100*float64(total)/float64(len(verdicts)))
	if *update {
		var counts []byte
		for _, file := range slices.Sorted(maps.Keys(same)) {
			counts = fmt.Appendf(counts, "%s %d\n", file, same[file])
		}
		must(t, os.WriteFile(countsFile, counts, 0o644))
	}
	for file, text := range lines(t, countsFile) {
		least, err := strconv.Atoi(text)
		if must(t, err); same[file] < least {
			t.Errorf("%s: %d answers are the same, where %d were", file, same[file], least)
		}
	}
}

func replay(t *testing.T) (verdicts []verdict) {
	recordings, _ := filepath.Glob(filepath.Join(*folder, "*.jsonl.gz"))
	if len(recordings) == 0 {
		t.Skip("the recordings are absent")
	}
	report := filepath.Join(t.TempDir(), "report.json")
	args := append([]string{"-B", filepath.Join(*folder, "regress.py"), "replay", serve(t), "--json", report},
		recordings...)
	// It also fails for the differences that are known.
	output, failure := exec.CommandContext(t.Context(), "python3", args...).CombinedOutput()
	data, err := os.ReadFile(report)
	if err != nil {
		t.Fatalf("the replay ended early: %v\n%s", failure, output)
	}
	for line := range bytes.Lines(data) {
		var v verdict
		must(t, json.Unmarshal(line, &v))
		verdicts = append(verdicts, v)
	}
	return verdicts
}

// serve starts a server, and returns its port.
func serve(t *testing.T) string {
	server := exec.CommandContext(t.Context(), "../../bin/stagecut", "serve", "--listen", "127.0.0.1:0", "--ui", "off")
	output, err := server.StdoutPipe()
	must(t, err)
	must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // The end of the test has killed it.
	announcement, err := bufio.NewReader(output).ReadString('\n')
	must(t, err)
	return strings.TrimSpace(announcement[strings.LastIndexByte(announcement, ':')+1:])
}

// lines returns the rest of each line of a file by its first word.
func lines(t *testing.T, path string) map[string]string {
	data, err := os.ReadFile(path)
	must(t, err)
	rest := map[string]string{}
	for line := range strings.Lines(string(data)) {
		first, after, _ := strings.Cut(strings.TrimSpace(line), " ")
		rest[first] = after
	}
	return rest
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
