package output_test

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rivo/uniseg"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/frontend/script/output"
)

func TestTablesFitTheScreen(t *testing.T) {
	db, err := engine.Open(engine.Config{Testing: engine.Testing{BatchRows: 7}})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	session, err := db.NewSession(engine.SessionOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	printed := func(style output.Style, sql string) string {
		var text strings.Builder
		out := bufio.NewWriter(&text)
		if err := session.Run(t.Context(), sql, func(result *engine.Result) error {
			return errors.Join(style.Print(out, result, session.Settings().Locale), out.Flush())
		}); err != nil {
			t.Fatal(err)
		}
		return text.String()
	}
	values := []string{"g * 1234567", "NULL", "repeat('漢é', g::int)", `E'a\tb\nc'`, "md5(g::text)", "true"}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 2))
		screen, rows, sql := output.Screen{Width: 40 + random.IntN(100), Height: 14 + random.IntN(30)}, random.IntN(60),
			"SELECT g + 1000 AS id"
		for range random.IntN(1 + random.IntN(20)) {
			sql += ", " + values[random.IntN(len(values))]
		}
		sql += fmt.Sprintf(" FROM generate_series(1, %d) g", rows)
		got, whole := printed(output.Style{Screen: &screen}, sql), printed(output.Style{}, sql)
		lines := strings.Split(strings.TrimSpace(got), "\n")
		fits := len(lines) < screen.Height && (rows == 0 || strings.Contains(got, fmt.Sprint("\n ", 1000+rows))) &&
			strings.HasPrefix(lines[len(lines)-1], fmt.Sprint("(", rows, " row"))
		for _, line := range lines[:len(lines)-1] {
			fits = fits && uniseg.StringWidth(line) <= screen.Width
		}
		if !fits || (got != whole) != strings.Contains(got, `\fit off`) {
			t.Errorf("%s on %v:\n%s", sql, screen, got)
		}
	}
}
