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
		return oneOf(r, "a", "a", "b", "ab", "k", "é", "世", ".", ".", ".*", ".*?", "a+", "b?", "[ab]", "[^a]", `\w`,
			`\s`, `\n`, `\ufffd`, "^", "$", `\y`, `\Y`, `\A`, `\Z`, "")
	}
	sub := func() string { return randomPattern(r, r.IntN(depth)) }
	switch r.IntN(6) {
	case 0:
		return sub() + "|" + sub()
	case 1:
		return "(" + sub() + ")"
	case 2, 3:
		return oneOf(r, "(", "(?:") + sub() + ")" +
			oneOf(r, "*", "+", "?", "*", "+", "?", "{2}", "{1,3}", "*?", "+?", "??", "{1,1}?")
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
	m, err := Compile(pattern, Options{}, &function.Meter{})
	if err != nil {
		t.Fatal(err)
	}
	if m.untilAutomata > 0 {
		m.prepare(simulatedBytes)
	}
	return subject{m, pattern}
}

func (m subject) simulate(text string, offset int) []int {
	bounds := make([]int, len(m.traced))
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
	got, want := m.Find(text, offset), m.simulate(text, offset)
	if !slices.Equal(got[:min(len(got), len(m.traced))], want) {
		t.Fatalf("%q in %q from %d: got %v, want %v", m.pattern, text, offset, got, want)
	}
}

func randomFlags(r *rand.Rand) string { return oneOf(r, "", "", "(?n)", "(?p)", "(?i)", "^") }

func TestAutomatonAgreesWithSimulation(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 6000 {
		m := compile(t, strings.ReplaceAll(randomFlags(r)+randomPattern(r, 5), `\Y`, oneOf(r, `\Y`, `\m`, `\M`)))
		for range 30 {
			text := randomText(r, r.IntN(12), "a", "a", "a", "b", "b", "A", "k", "\u212a", "é", "É", "世",
				" ", "\n", "\xff")
			_, second := utf8.DecodeRuneInString(text)
			checkAgreement(t, m, text, 0)
			checkAgreement(t, m, text, second)
		}
	}
}

// The dissector has PostgreSQL's rules. An empty lookahead leaves a whole search to it, and changes no match.
func TestThreadsAgreeWithDissector(t *testing.T) {
	r, tracedGroups := rand.New(rand.NewPCG(7, 8)), 0
	for range 4000 {
		flags, pattern := oneOf(r, "", "(?n)"), "(?:"+randomPattern(r, 5)+")"
		m, dissected := compile(t, flags+pattern), compile(t, flags+"(?=)"+pattern)
		if len(m.traced) > 2 {
			tracedGroups++
		}
		for range 20 {
			text := randomText(r, r.IntN(9), "a", "a", "a", "b", "b", "k", "é", " ", "\n")
			if got, want := m.Find(text, 0), dissected.Find(text, 0); !slices.Equal(got, want) {
				t.Fatalf("%q in %q: got %v, want %v", m.pattern, text, got, want)
			}
		}
	}
	if tracedGroups < 300 {
		t.Errorf("threads found the groups of only %d patterns", tracedGroups)
	}
}

func TestUsualPatternsNeedOnePass(t *testing.T) {
	for _, pattern := range []string{
		`^https?://(?:www\.)?([^/]+)/.*$`, `(\w+)@(\w+)\.com`, `(.*?)=(.*)`,
		`^(\S+) (\S+) \[([^]]*)\] "(GET|POST) (.*?)"`,
		`(\d+\.)+(\d+)?`, `(\d{4})-(\d\d)`,
	} {
		if m := compile(t, pattern); len(m.traced) < len(m.bounds) {
			t.Errorf("%q is left to the dissector", pattern)
		}
	}
}

// The texts have no letter outside ASCII, where Go has another idea of a word.
func TestAgreesWithStandardMatcher(t *testing.T) {
	r, inGo := rand.New(rand.NewPCG(5, 6)),
		strings.NewReplacer(`\y`, `\b`, `\Y`, `\B`, `\Z`, `\z`, `\ufffd`, `\x{fffd}`)
	for range 3000 {
		m := compile(t, randomPattern(r, 5))
		standard := regexp.MustCompile("(?s)" + inGo.Replace(m.pattern))
		standard.Longest()
		sure := 2
		if m.fallback.shortest {
			sure = 1
		}
		for range 30 {
			text := randomText(r, r.IntN(12), "a", "a", "a", "b", "b", "A", "k", "€", " ", "\n", "\xff")
			got, want := m.Find(text, 0), standard.FindStringIndex(text)
			if !slices.Equal(got[:min(len(got), sure)], want[:min(len(want), sure)]) {
				t.Fatalf("%q in %q: got %v, want %v", m.pattern, text, got, want)
			}
		}
	}
}

// A meter polls after so much work, so the polls measure it.
func TestWorkIsLinearWithoutBackReferences(t *testing.T) {
	for _, pattern := range []string{`(a|aa)*(a*)*b?$`, `a(?=.*b)`, `(?<=^a*)a`, `(a|ab)(a*?)(?!b)`, `(a|b)*?b`} {
		work := func(n int) (polls int) {
			meter := &function.Meter{Env: &function.Env{Checkpoint: func() error { polls++; return nil }}}
			m, _ := Compile(pattern, Options{}, meter)
			text := strings.Repeat("a", n) + "b"
			for match := m.Find(text, 0); match != nil && match[1] < len(text); {
				match = m.FindNext(match[1])
			}
			return polls
		}
		if small, large := work(50_000), work(200_000); large > 5*(small+2) {
			t.Errorf("%q: %d polls, and %d for four times the text", pattern, small, large)
		}
	}
}

func TestScannersForgetTheirStates(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	m, dissected := compile(t, "(a)[ab]{16}(c)"), compile(t, "(?=)(?<!x)(?!y)(?!z)([ab]*a)[ab]{16}(c)")
	for range 100 {
		text := randomText(r, 300, "a", "b") + "c"
		if got, want := dissected.Find(text, 0), m.Find(text, 0); (got == nil) != (want == nil) ||
			got != nil && !slices.Equal(got[3:], want[3:]) {
			t.Fatalf("%q: got %v, want the ends of %v", text, got, want)
		}
	}
	if cached := dissected.dissector.cached; cached > 2*maxCacheBytes {
		t.Errorf("%d bytes are cached", cached)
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
	for _, pattern := range []string{`(\w+)@(\w+)`, `(m|me)(e?)@`, `(?<=@)(\w+)`, `(m).*\1`} {
		m := compile(t, pattern)
		if n := testing.AllocsPerRun(5, func() { m.Matches("to é me@home"); m.Find("to é me@home", 0) }); n > 0 {
			t.Errorf("%q: %v allocations", pattern, n)
		}
	}
}

func BenchmarkFind(b *testing.B) {
	m, text := compile(b, `^(\w+) <([^@]+)@.*$`),
		"Somebody <some.body@mail.example> wrote a line of ordinary length"
	for name, find := range map[string]func(string, int) []int{"automaton": m.Find, "simulation": m.simulate} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				find(text, 0)
			}
		})
	}
}
