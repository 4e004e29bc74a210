//go:build release

// Package release_test uses Stagecut as it is shipped, from outside the checkout. Run it with
// `make test-release`. It needs git, tar and psql.
package release_test

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

const module = "github.com/stagecut/stagecut"

// run returns the standard output of a command that must succeed.
func run(t *testing.T, dir string, words ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), words[0], words[1:]...)
	command.Dir, command.Stderr = dir, &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", words, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func expect(t *testing.T, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("%q is not in:\n%s", part, got)
	}
}

func checkout(t *testing.T) string { return run(t, ".", "git", "rev-parse", "--show-toplevel") }

// The module is fetched as of HEAD, so changes that are not committed are not in it.
func TestAnotherModuleGetsItFromGit(t *testing.T) {
	root, remote, program := checkout(t), t.TempDir(), t.TempDir()
	run(t, remote, "git", "init", "--quiet", "--bare")
	run(t, remote, "git", "fetch", "--quiet", "--update-shallow", root, "HEAD:refs/tags/v0.1.0")

	// A module cache of its own holds no earlier Stagecut. The usual one serves it the dependencies.
	run(t, root, "go", "mod", "download")
	for name, value := range map[string]string{
		"GOPROXY": "file://" + run(t, root, "go", "env", "GOMODCACHE") + "/cache/download", "GOMODCACHE": t.TempDir(),
		"GOPRIVATE": module, "GOSUMDB": "off", "GOFLAGS": "-mod=mod -modcacherw -trimpath", "GOWORK": "off",
		"CGO_ENABLED":        "0",
		"GIT_ALLOW_PROTOCOL": "file", "GIT_CONFIG_COUNT": "1",
		"GIT_CONFIG_KEY_0": "url.file://" + remote + ".insteadOf", "GIT_CONFIG_VALUE_0": "https://" + module,
	} {
		t.Setenv(name, value)
	}
	run(t, program, "go", "mod", "init", "example.com/outside")
	run(t, program, "go", "mod", "edit", "-require", module+"@v0.1.0")
	for _, example := range []string{"embed", "wordcount"} {
		if err := os.CopyFS(filepath.Join(program, example),
			os.DirFS(filepath.Join(root, "examples", example))); err != nil {
			t.Fatal(err)
		}
	}
	expect(t, run(t, program, "go", "run", "./embed"), "roof 2 21.5")
	expect(t, run(t, program, "go", "run", "./wordcount", "wordcount/testdata/stages.txt"), "4 stage")
}

func TestUnpackedBinaryServesPsql(t *testing.T) {
	dist := filepath.Join(checkout(t), "dist")
	archives, _ := filepath.Glob(filepath.Join(dist, "*-"+runtime.GOOS+"-"+runtime.GOARCH+".tar.gz"))
	if len(archives) != 1 {
		t.Fatalf("want one archive for this machine in dist/, and found %v", archives)
	}
	content, err := os.ReadFile(archives[0])
	if err != nil {
		t.Fatal(err)
	}
	name := filepath.Base(archives[0])
	expect(t, run(t, dist, "cat", "SHA256SUMS"), fmt.Sprintf("%x  %s", sha256.Sum256(content), name))

	unpacked, elsewhere := t.TempDir(), t.TempDir()
	run(t, unpacked, "tar", "-xzf", archives[0], "--strip-components", "1")
	binary := filepath.Join(unpacked, "stagecut")
	version := strings.TrimSuffix(strings.TrimPrefix(name, "stagecut-"), "-"+runtime.GOOS+"-"+runtime.GOARCH+".tar.gz")
	expect(t, run(t, elsewhere, binary, "version"), version)
	run(t, elsewhere, binary, "run", "-c", "COPY (SELECT n FROM generate_series(1, 100) n) TO 'numbers.parquet'")

	port := serve(t, elsewhere, binary)
	expect(t, run(t, elsewhere, "psql", "-X", "-h", "127.0.0.1", "-p", port, "-U", "reader", "-Atc",
		"SELECT sum(n) FROM numbers"), "5050")
}

// serve starts a server that ends with the test, and returns its port.
func serve(t *testing.T, dir, binary string) string {
	t.Helper()
	server := exec.CommandContext(t.Context(), binary, "serve", "--files", ".", "--listen",
		"127.0.0.1:0", "--ui", "off")
	server.Dir, server.Stderr = dir, t.Output()
	stdout, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	port := regexp.MustCompile(`127\.0\.0\.1:(\d+)`).FindStringSubmatch(line)
	if port == nil {
		t.Fatalf("the server printed %q (%v)", line, err)
	}
	return port[1]
}
