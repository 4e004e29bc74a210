package slt_test

import (
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/function/builtin"
	"github.com/stagecut/stagecut/test/slt"
)

func TestFunctionExamples(t *testing.T) {
	db, err := engine.Open(engine.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	session, err := db.NewSession(engine.SessionOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	if _, err := slt.Execute(t.Context(), session, "CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy')"); err != nil {
		t.Fatal(err)
	}
	for _, example := range builtin.Examples() {
		outcome, err := slt.Execute(t.Context(), session, example.SQL)
		got := strings.ReplaceAll(strings.Join(outcome.Rows, ", "), "(empty)", "")
		if err != nil || example.Rows != "" && got != example.Rows {
			t.Errorf("%s: got %q (%v), want %q", example.SQL, got, err, example.Rows)
		}
	}
}
