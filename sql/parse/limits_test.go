package parse_test

import (
	"strings"
	"testing"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/parse"
)

func TestLargeTextIsRefusedByName(t *testing.T) {
	for limit, text := range map[string]string{
		"256 MB":         string(make([]byte, 256<<20+1)),
		"5000000 tokens": strings.Repeat(",", 5_000_001),
	} {
		if _, err := parse.Parse(text); err == nil || sqlerr.From(err).Code != sqlerr.ProgramLimitExceeded ||
			!strings.Contains(err.Error(), limit) {
			t.Errorf("got %v, want the limit of %s", err, limit)
		}
	}
}
