//go:build clients

package clients

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/frontend/pgwire/certtest"
)

func TestPsycopg(t *testing.T) {
	t.Parallel()
	serve(t).run(python, "testdata/driver_psycopg.py")
}

func TestNodePostgres(t *testing.T) {
	t.Parallel()
	serve(t).run("node", "testdata/driver_node.js")
}

func TestJDBC(t *testing.T) {
	t.Parallel()
	serve(t).java("testdata/DriverJDBC.java")
}

var snippet = regexp.MustCompile("(?s)```(go|python|js|java)\n(.*?)```")

// runSnippet runs a program from the manual against the server, in place of the usual port.
func (s *server) runSnippet(language, code string) (string, error) {
	source := filepath.Join(s.t.TempDir(), "Example."+language)
	must(s.t, os.WriteFile(source, []byte(strings.ReplaceAll(code, "5433", s.port)), 0o600))
	switch language {
	case "python":
		return s.try(python, source)
	case "js":
		return s.try("node", source)
	case "java":
		return s.try("java", "-cp", jdbcDriver, source)
	}
	program := strings.TrimSuffix(source, ".go")
	if output, err := exec.CommandContext(s.t.Context(), "go", "build", "-o", program, source).
		CombinedOutput(); err != nil {
		return string(output), err
	}
	return s.try(program)
}

func TestSnippetsOfTheManual(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/clients.md")
	must(t, err)
	drivers, _, _ := strings.Cut(string(manual), "## Security")
	snippets := snippet.FindAllStringSubmatch(drivers, -1)
	if len(snippets) == 0 {
		t.Fatal("the manual has no snippets")
	}
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "orders.csv"), []byte("status,total\nshipped,250\nshipped,5\n"), 0o600))
	s := serve(t, "--files", dir)
	for _, found := range snippets {
		if output, err := s.runSnippet(found[1], found[2]); err != nil || !strings.Contains(output, "shipped") {
			t.Errorf("%s\n%v: %s", found[2], err, output)
		}
	}
}

func TestDriversLogInOverTLS(t *testing.T) {
	t.Parallel()
	certFile, keyFile := certtest.Write(t)
	passwordFile := filepath.Join(t.TempDir(), "password")
	must(t, os.WriteFile(passwordFile, []byte("right\n"), 0o600))
	s := serve(t, "--password-file", passwordFile, "--tls-cert", certFile, "--tls-key", keyFile)
	for language, code := range map[string]string{
		"python": `import psycopg; psycopg.connect(channel_binding="require")`,
		"js":     `const c = new (require("pg").Client)({enableChannelBinding: true}); c.connect().then(() => c.end())`,
		"java": `class Example { public static void main(String[] a) throws Exception {
			java.sql.DriverManager.getConnection(
			"jdbc:postgresql://127.0.0.1:5433/shop?sslmode=verify-full&sslrootcert=" +
			System.getenv("PGSSLROOTCERT"), "ann", System.getenv("PGPASSWORD")); } }`,
	} {
		for _, password := range []string{"right", "wrong"} {
			s.env = []string{"PGPASSWORD=" + password, "PGSSLMODE=verify-full", "PGSSLROOTCERT=" + certFile,
				"NODE_EXTRA_CA_CERTS=" + certFile}
			output, err := s.runSnippet(language, code)
			if refused := password == "wrong"; (err != nil) != refused ||
				strings.Contains(output, "password authentication failed") != refused {
				t.Errorf("%s with the %s password: %v\n%s", language, password, err, output)
			}
		}
	}
}
