package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// sharedWithPsql uses only what prints alike in both programs.
const sharedWithPsql = `\set n 2
\set words 'it''s\t\101\x42' :n "a b"
\echo :words :'n' :"n" :missing :{?n} :{?missing} a:n:n
\echo -n no newline
\echo \\ SELECT :n + 1 AS three, NULL AS nothing, 'x y' AS words \gset got_
\echo :got_three :got_nothing :'got_words' :ROW_COUNT :ERROR :SQLSTATE
SELECT 1 AS a
\if :{?n}
  \if false
    \echo never
    SELECT 'a \endif in a string';
  \elif on
    , 2 AS b
  \elif true
    , 3 AS c
  \else
    , 4 AS d
  \endif
\else
  \echo ` + "`true`" + `
\endif
;
\g
SELECT 'SELECT ' || g || ' AS g', NULL FROM generate_series(1, 2) g \gexec
SELECT 'dropped' \r
CREATE TEMP TABLE t (a int, b text);
\copy t from stdin csv
1,"x,y"
2,
\.
\copy (SELECT * FROM t WHERE b <> ' to ') to 'some rows.csv' with (format csv, header)
\copy t (a, b) from 'some rows.csv' csv header;
\copy t to stdout
\o rows.txt
\qecho heading
SELECT count(*) FROM t;
\o
\pset format aligned
\pset null -
SELECT * FROM t;
\x on
SELECT a AS a_name_that_is_long, b FROM t WHERE a = 2;
\x off
\ir parts/first.sql
\unset n
\echo :n
\q
\echo never
`

const sharedOutput = `it's	AB2"a b" '2' "2" :missing TRUE FALSE a22
no newline
3 :got_nothing 'x y' 1 false 00000
a,b
1,2
a,b
1,2
g
1
g
2
1	x,y
2	\N
1	x,y
 a |  b  
---+-----
 1 | x,y
 2 | -
 1 | x,y
(3 rows)

-[ RECORD 1 ]-------+--
a_name_that_is_long | 2
b                   | -

second
first
:n
`

func checkShared(t *testing.T, command *exec.Cmd) {
	t.Helper()
	must(t, os.Mkdir(filepath.Join(command.Dir, "parts"), 0o700))
	writeFile(t, command.Dir, "job.sql", sharedWithPsql)
	writeFile(t, command.Dir, "parts/first.sql", "\\ir second.sql\n\\echo first")
	writeFile(t, command.Dir, "parts/second.sql", "\\echo second\n\\q\n\\echo never")
	if got := finish(t, command); got != (outcome{stdout: sharedOutput}) {
		t.Errorf("got %s\nwant\n%s", got, sharedOutput)
	}
	if rows, err := os.ReadFile(filepath.Join(command.Dir, "rows.txt")); string(rows) != "heading\ncount\n3\n" {
		t.Errorf("got %q, %v", rows, err)
	}
}

func TestCommandsMeanWhatTheyDoInPsql(t *testing.T) {
	checkShared(t, stagecut(t, "run", "--format=csv", "-v", "QUIET=on", "job.sql"))
	checkShared(t, psql(t, serve(t), "--csv", "-q", "-f", "job.sql"))
}

func TestRefusedCommands(t *testing.T) {
	for script, want := range map[string]string{
		`\! touch made`:                           "a script cannot start a program",
		`\o |touch made`:                          "a script cannot start a program",
		`SELECT 1 \g |touch made`:                 "a script cannot start a program",
		`\set p '|touch made' \o :p`:              "come from a variable",
		`\copy (SELECT 1) to program 'cat >made'`: "PROGRAM is not supported",
		"\\echo `touch made`":                     "backquotes is not supported",
		`\copy (SELECT nope) to made`:             `column "nope" does not exist`,
		`\copy t from missing.csv`:                "58P01",
		`\i job.sql`:                              "more than 64 deep",
		`\i missing.sql`:                          "58P01",
		"\\if true\nSELECT 1 \\gset a b":          "extra argument",
		`\if true`:                                `has no \endif`,
		`\if maybe`:                               "neither true nor false",
		`\else`:                                   `no matching \if`,
		`\if 1 \else \else \endif`:                `cannot follow \else`,
		`\echo 'open`:                             "unterminated",
		`\set a-b 1`:                              "invalid variable name",
		`\set AUTOCOMMIT off`:                     "not supported",
		`VALUES (1), (2) \gset`:                   "exactly one row",
		`\d nothing`:                              "no relation",
		"\\restrict key\n\\o made":                "restricted",
		"\\restrict key\n\\unrestrict other":      "wrong key",
		"SELECT 1,\n\\set a 1\n  nope":            "job.sql:3: ERROR",
	} {
		command := stagecut(t, "run", "job.sql")
		writeFile(t, command.Dir, "job.sql", script)
		got := finish(t, command)
		if _, err := os.Stat(filepath.Join(command.Dir, "made")); got.code != exitFailed || err == nil ||
			!strings.Contains(got.stderr, want) {
			t.Errorf("%s: %s", script, got)
		}
	}
}

func TestDescribing(t *testing.T) {
	command := stagecut(t, "run", "--files", ".", "-v", "QUIET=on", "-c", `\restrict k3y
CREATE TABLE t (id int PRIMARY KEY, note text DEFAULT 'none'); CREATE VIEW v AS SELECT id FROM t;
\unrestrict k3y
\dt
\d sal*
\d public.t;`)
	writeFile(t, command.Dir, "Sales.csv", "Day,total\n2024-01-31,1\n")
	const want = ` Schema | Name  | Type  |  Owner   
--------+-------+-------+----------
 public | Sales | table | stagecut
 public | t     | table | stagecut
(2 rows)

Table "public.Sales"
 Column |  Type  | Nullable | Default 
--------+--------+----------+---------
 Day    | date   |          | 
 total  | bigint |          | 

Table "public.t"
 Column |  Type   | Nullable |   Default    
--------+---------+----------+--------------
 id     | integer | not null | 
 note   | text    |          | 'none'::text
Constraints:
    "t_pkey" PRIMARY KEY (id)

`
	if got := finish(t, command); got != (outcome{stdout: want}) {
		t.Error(got)
	}
}

func TestQueryingStandardInput(t *testing.T) {
	const count = "SELECT count(*), sum(a) FROM read_csv('/dev/stdin')"
	checkRuns(t, []runCase{{
		name: "twice", args: []string{"-c", count, "-c", count}, stdin: "a\n" + strings.Repeat("1\n2\n", 200_000),
		want: outcome{stdout: strings.Repeat("count,sum\n400000,600000\n", 2)},
	}, {
		name: "JSON", args: []string{"-c", "SELECT a.b FROM read_json('/dev/stdin')"}, stdin: `{"a": {"b": 7}}`,
		want: outcome{stdout: "b\n7\n"},
	}, {
		name: "taken by the script", stdin: count,
		want: outcome{"", `<stdin>:1: ERROR: standard input holds the statements, or has already been read` +
			` (SQLSTATE 58030)
  1 | ` + count + `
    |                              ^
HINT: Pipe the data to stagecut run, and give the statements with -c or in a file.
`, exitFailed},
	}})
	if got := finish(t, psql(t, serve(t, "--files", t.TempDir()), "-c", count)); !strings.Contains(got.stderr,
		"permission denied") {
		t.Error(got)
	}
}
