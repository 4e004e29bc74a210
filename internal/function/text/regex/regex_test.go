package regex

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/function"
)

func oneOf(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func randomPattern(r *rand.Rand, depth int) string {
	if depth == 0 {
		return oneOf(r, "a", "a", "b", "ab", "k", "é", "世", ".", ".", ".*", "[ab]", "[^a]", `\w`, `\pL`,
			`\s`, `\n`, `\x{FFFD}`,
			"^", "$", `\b`, `\B`, `\A`, `\z`, "")
	}
	sub := func() string { return randomPattern(r, r.IntN(depth)) }
	switch r.IntN(6) {
	case 0:
		return sub() + "|" + sub()
	case 1:
		return "(" + sub() + ")"
	case 2, 3:
		return oneOf(r, "(", "(?:", "(?i:") + sub() + ")" +
			oneOf(r, "*", "+", "?", "*", "+", "?", "{2}", "{1,3}", "*?", "+?", "??")
	}
	return sub() + sub() + sub()
}

func randomText(r *rand.Rand, n int, chars ...string) string {
	var text strings.Builder
	for range n {
		text.WriteString(oneOf(r, chars...))
	}
	return text.String()
}

// subject is a matcher with its pattern.
type subject struct {
	*Matcher
	pattern string
}

func compile(t testing.TB, pattern string) subject {
	t.Helper()
	m, err := Compile(pattern, &function.Meter{})
	if err != nil {
		t.Fatal(err)
	}
	if m.untilAutomata > 0 {
		m.prepare(simulatedBytes)
	}
	return subject{m, pattern}
}

func (m subject) simulate(text string, offset int) []int {
	bounds := make([]int, len(m.bounds))
	if !m.fallback.run(text, offset, bounds) {
		return nil
	}
	return bounds
}

func checkAgreement(t *testing.T, m subject, text string, offset int) {
	t.Helper()
	if got := m.Matches(text); got != m.fallback.run(text, 0, nil) {
		t.Fatalf("%q matches %q: got %v", m.pattern, text, got)
	}
	if got, want := m.Find(text, offset), m.simulate(text, offset); !slices.Equal(got, want) {
		t.Fatalf("%q in %q from %d: got %v, want %v", m.pattern, text, offset, got, want)
	}
}

func randomFlags(r *rand.Rand) string { return oneOf(r, "", "(?s)", "(?s)", "(?m)", "(?is)", "(?s)^") }

func TestAutomatonAgreesWithSimulation(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 6000 {
		m := compile(t, strings.ReplaceAll(randomFlags(r)+randomPattern(r, 5), `\B`, oneOf(r, `\B`, `\m`, `\M`)))
		for range 30 {
			text := randomText(r, r.IntN(12), "a", "a", "a", "b", "b", "A", "k", "\u212a", "é", "É", "世",
				" ", "\n", "\xff")
			_, second := utf8.DecodeRuneInString(text)
			checkAgreement(t, m, text, 0)
			checkAgreement(t, m, text, second)
		}
	}
}

// The texts have no letter outside ASCII, where Go has another idea of a word.
func TestAgreesWithStandardMatcher(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 3000 {
		m := compile(t, randomFlags(r)+randomPattern(r, 5))
		standard := regexp.MustCompile(m.pattern)
		if m.fallback.longest {
			standard.Longest()
		}
		for range 30 {
			text := randomText(r, r.IntN(12), "a", "a", "a", "b", "b", "A", "k", "€", " ", "\n", "\xff")
			if got, want := m.Find(text, 0), standard.FindStringSubmatchIndex(text); !slices.Equal(got, want) {
				t.Fatalf("%q in %q: got %v, want %v", m.pattern, text, got, want)
			}
		}
	}
}

func TestGivesUpOnTooManyStates(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	m := compile(t, "(a)[ab]{20}$")
	for range 400 {
		checkAgreement(t, m, randomText(r, 200, "a", "b"), 0)
	}
	if m.tester.program != nil || m.finder.program != nil {
		t.Error("an automaton that only builds states was kept")
	}
}

func TestPastLimits(t *testing.T) {
	checkAgreement(t, compile(t, "(a)+"), strings.Repeat("a", maxTrail+5), 0)
	for _, groups := range []int{maxGroups, maxGroups + 1} {
		checkAgreement(t, compile(t, strings.Repeat("(a)", groups)), strings.Repeat("a", 40), 1)
	}
}

func TestDoesNotAllocate(t *testing.T) {
	m := compile(t, `(\w+)@(\w+)`)
	if n := testing.AllocsPerRun(5, func() { m.Matches("to é me@home"); m.Find("to é me@home", 0) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkFind(b *testing.B) {
	m, text := compile(b, `(?s)^(\w+) <([^@]+)@.*$`),
		"Somebody <some.body@mail.example> wrote a line of ordinary length"
	for name, find := range map[string]func(string, int) []int{"automaton": m.Find, "simulation": m.simulate} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				find(text, 0)
			}
		})
	}
}
