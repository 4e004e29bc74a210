// Package randwrite makes random scripts that define and change tables. It is for tests, and is not supported API.
//
// A script knows nothing of what its statements have done. It draws from so few names and values that most statements
// find what they name, and that keys often meet.
package randwrite

import (
	_ "embed"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

//go:embed grammar.txt
var grammarText string

// rules has each choice of a rule as often as its weight.
var rules = func() map[string][]string {
	all, name := map[string][]string{}, ""
	for line := range strings.Lines(strings.ReplaceAll(grammarText, "\n\t\t", " ")) {
		first, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch weight, err := strconv.Atoi(first); {
		case first == "" || first == "#":
		case err == nil:
			for range weight {
				all[name] = append(all[name], rest)
			}
		default:
			if name = strings.TrimSuffix(first, ":"); rest != "" {
				all[name] = strings.Split(rest, " | ")
			}
		}
	}
	return all
}()

// Step is one statement, and the number of the session that runs it.
type Step struct {
	Session int
	SQL     string
}

// Reopen stands for closing the database and opening it again, and Crash for opening what a kill would leave.
const (
	Reopen = "-- reopen"
	Crash  = "-- crash"
)

// Tables are those that a script may have.
var Tables = []string{"t0", "t1", "t2", "t3"}

// Script returns tables with rows, and then so many draws of a rule for some sessions.
func Script(seed uint64, rule string, draws, sessions int) (steps []Step) {
	random := rand.New(rand.NewPCG(seed, 0))
	add := func(session int, rule string) {
		for sql := range strings.SplitSeq(expand(random, "{"+rule+"}", map[string]string{}), "; ") {
			steps = append(steps, Step{session, strings.Join(strings.Fields(sql), " ")})
		}
	}
	add(0, "start")
	for range draws {
		add(random.IntN(sessions), rule)
	}
	for session := range sessions {
		steps = append(steps, Step{session, "COMMIT"})
	}
	return steps
}

var hole = regexp.MustCompile(`\{[a-z_]+=?[0-9]?\}`)

func expand(random *rand.Rand, text string, fixed map[string]string) string {
	return hole.ReplaceAllStringFunc(text, func(written string) string {
		name, _, isFixed := strings.Cut(strings.Trim(written, "{}"), "=")
		if _, isKnown := fixed[written]; !isKnown || !isFixed {
			fixed[written] = expand(random, rules[name][random.IntN(len(rules[name]))], fixed)
		}
		return fixed[written]
	})
}
