package main

import (
	"strings"
	"testing"
)

func TestCopyInScripts(t *testing.T) {
	const create, copyIn, copyOut = "CREATE TABLE t (a int, b text);\n", "COPY t FROM STDIN (FORMAT csv);",
		"COPY t TO STDOUT (FORMAT csv);"
	want := outcome{"1,it's;\n2,\n", "CREATE TABLE\nCOPY 2\nCOPY 2\n", 0}
	checkRuns(t, []runCase{
		{name: "inline", args: []string{"job.sql"},
			script: create + copyIn + " -- data\n1,it's;\n2,\n\\.\r\n" + copyOut, want: want},
		{name: "inline in stdin", stdin: create + copyIn + "\n1,it's;\n2,\n\\.\n" + copyOut, want: want},
		{name: "stdin", args: []string{"-c", create + copyIn + copyOut}, stdin: "1,it's;\n2,\n", want: want},
	})
}

func TestPsqlCopies(t *testing.T) {
	command := psql(t, serve(t), "-q")
	data := strings.Repeat("1,one\n", 50_000)
	writeFile(t, command.Dir, "in.csv", data)
	command.Stdin = strings.NewReader(`CREATE TABLE t (a int, b text);
\copy t from in.csv csv
COPY t FROM STDIN (FORMAT csv);
1,one
\.
\copy t to stdout csv
`)
	if got := finish(t, command); got != (outcome{stdout: data + "1,one\n"}) {
		t.Errorf("exit %d, %d bytes, %s", got.code, len(got.stdout), got.stderr)
	}
}
