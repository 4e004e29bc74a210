package main

import (
	"bufio"
	"os"
	"regexp"
	"strings"
	"testing"
)

// runCase is a run in a folder that holds script as job.sql.
type runCase struct {
	name          string
	args          []string
	script, stdin string
	want          outcome
}

func checkRuns(t *testing.T, cases []runCase) {
	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) {
			command := stagecut(t, append([]string{"run", "--format=csv"}, test.args...)...)
			writeFile(t, command.Dir, "job.sql", test.script)
			command.Stdin = strings.NewReader(test.stdin)
			if got := finish(t, command); got != test.want {
				t.Errorf("got %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestFormats(t *testing.T) {
	checkRuns(t, []runCase{{
		name:  "table",
		args:  []string{"--format=table"},
		stdin: "SELECT * FROM (VALUES (1.5, '漢字', 'x'), (-20, 'a', NULL)) v(n, word, last)",
		want: outcome{stdout: "" +
			"  n  | word | last \n" +
			"-----+------+------\n" +
			" 1.5 | 漢字 | x\n" +
			" -20 | a    | \n" +
			"(2 rows)\n\n"},
	}, {
		name:  "csv",
		stdin: `SELECT NULL AS "a,b", '' AS e, 'say "hi"' AS q, E'x\ny' AS n, '\.' AS m; SELECT 1 AS none WHERE false`,
		want:  outcome{stdout: "\"a,b\",e,q,n,m\n,\"\",\"say \"\"hi\"\"\",\"x\ny\",\"\\.\"\nnone\n"},
	}, {
		name: "json",
		args: []string{"--format=json"},
		stdin: `SELECT 1.50 AS a, true AS a, NULL AS a_2, 'NaN'::float8 AS f, E'"\n' AS s, DATE '2024-02-29' AS d,
			ARRAY[1, NULL] AS i, ARRAY['x y'] AS t, '{"k": [1]}'::json AS j;
			SELECT g FROM generate_series(1, 2) g; SELECT 1 WHERE false`,
		want: outcome{stdout: "[\n" +
			`{"a":1.50,"a_3":true,"a_2":null,"f":"NaN","s":"\"\n","d":"2024-02-29","i":[1,null],"t":["x ` +
			`y"],"j":{"k": [1]}}` +
			"\n]\n[\n{\"g\":1},\n{\"g\":2}\n]\n[]\n"},
	}})
}

func TestScripts(t *testing.T) {
	checkRuns(t, []runCase{{
		name:   "sources run in order",
		args:   []string{"-c", "CREATE TABLE t (a int); COMMIT", "job.sql", "-", "-c", "SELECT sum(a) FROM t"},
		script: "INSERT INTO t VALUES (1), (2)", stdin: "INSERT INTO t VALUES (4);",
		want: outcome{"sum\n7\n", "CREATE TABLE\n<command>:1: WARNING: there is no transaction in " +
			"progress\nCOMMIT\nINSERT 0 2\nINSERT 0 1\n", 0},
	}, {
		name:   "syntax error after a byte order mark and CRLF",
		args:   []string{"job.sql"},
		script: "\uFEFFSELECT 1 AS a;\r\n-- ;\r\nSELECT\r\n\t'漢字' + );\r\nSELECT 3;\r\n",
		want: outcome{"a\n1\n", `job.sql:4: ERROR: syntax error at or near ")" (SQLSTATE 42601)
  4 |  '漢字' + );
    |           ^
`, exitFailed},
	}, {
		name: "UTF-16", stdin: "\xff\xfeS\x00E\x00L\x00E\x00C\x00T\x00 \x001\x00 \x00\xe9\x00",
		want: outcome{stdout: "é\n1\n"},
	}, {
		name:  "variables",
		args:  []string{"-v", "n=1\n+ 1", "-v", "s=it's, a=b", "-v", "c=A b"},
		stdin: "SELECT :n::int AS :\"c\", :'s' AS s, ':n' AS t;\nSELECT :n, :'s', );",
		want: outcome{"A b,s,t\n2,\"it's, a=b\",:n\n", `<stdin>:2: ERROR: syntax error at or near ")" (SQLSTATE 42601)
  2 | SELECT :n, :'s', );
    |                  ^
`, exitFailed},
	}, {
		name:  "continue on error",
		args:  []string{"--continue-on-error"},
		stdin: "\\watch 1\nSELECT 1 / (g - 1) FROM generate_series(1, 1) g;\nSELECT 2 AS b",
		want: outcome{"b\n2\n", `<stdin>:1: ERROR: the command \watch is not supported (SQLSTATE 0A000)
  1 | \watch 1
    | ^
HINT: \? lists the commands.
<stdin>:2: ERROR: division by zero (SQLSTATE 22012)
  2 | SELECT 1 / (g - 1) FROM generate_series(1, 1) g;
`, exitFailed},
	}, {
		name:  "data of a mistyped COPY is not run",
		args:  []string{"--continue-on-error"},
		stdin: "COPY t FROM STDIN );\nSELECT 1; it's\n\\.\nSELECT 2 AS b",
		want: outcome{"b\n2\n", `<stdin>:1: ERROR: syntax error at or near ")" (SQLSTATE 42601)
  1 | COPY t FROM STDIN );
    |                   ^
`, exitFailed},
	}, {
		name: "open transaction", stdin: "BEGIN",
		want: outcome{stderr: "BEGIN\nWARNING: the script ended inside a transaction, which was rolled back\n"},
	}})
}

func TestSingleTransaction(t *testing.T) {
	db := t.TempDir()
	for _, step := range []struct {
		script string
		code   int
	}{
		{"CREATE TABLE t (a int); SELECT nope", exitFailed},
		{"CREATE TABLE t (a int); COMMIT", exitFailed},
		{"SELECT * FROM t", exitFailed},
		{"CREATE TABLE t (a int)", 0},
		{"SELECT * FROM t", 0},
	} {
		if got := finish(t,
			stagecut(t, "run", "--db", db, "--single-transaction", "-c", step.script)); got.code != step.code {
			t.Errorf("%s: %s", step.script, got)
		}
	}
}

func TestPlanIsPrintedBareAndTimed(t *testing.T) {
	got := finish(t, stagecut(t, "run", "--timing", "-c", "EXPLAIN SELECT g FROM generate_series(1, 9) g"))
	if !strings.HasPrefix(got.stdout, "Stage 0 ") ||
		!regexp.MustCompile(`^Time: [\d.]+ ms\n$`).MatchString(got.stderr) {
		t.Error(got)
	}
}

func TestClosedPipeEndsQuietly(t *testing.T) {
	for _, format := range []string{"table", "csv", "json"} {
		command := stagecut(t, "run", "--format", format, "--continue-on-error", "-c", flood, "-c", endless)
		var stderr strings.Builder
		command.Stderr = &stderr
		stdout, err := command.StdoutPipe()
		must(t, err)
		must(t, command.Start())
		_, err = bufio.NewReader(stdout).ReadString('\n')
		must(t, err)
		must(t, stdout.Close())
		if err := command.Wait(); command.ProcessState.ExitCode() != exitClosedPipe || stderr.Len() > 0 {
			t.Errorf("%s: %v, %s", format, err, &stderr)
		}
	}
}

func TestInterrupt(t *testing.T) {
	command := stagecut(t, "run", "--continue-on-error", "-c", "SELECT 1", "-c", endless, "-c", endless)
	stdout, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	must(t, command.Process.Signal(os.Interrupt))
	if err := command.Wait(); command.ProcessState.ExitCode() != exitInterrupted {
		t.Error(err)
	}
}
