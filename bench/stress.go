package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stagecut/stagecut/bench/answer"
)

// stresses are the runs that -stress names. Each prints what it measured, and fails if a bound is passed.
var stresses = map[string]func(context.Context, options, *duckDB) error{
	"spill":   spillLargeQueries,
	"limit":   compareWithLimit,
	"soak":    soak,
	"latency": measureLatency,
}

type stressOptions struct {
	name            string
	limit           int64 // mebibytes
	clients         int
	duration, pause time.Duration
}

func (s *stressOptions) declare() {
	names := strings.Join(slices.Sorted(maps.Keys(stresses)), ", ")
	flag.Func("stress", "run one `test` under pressure: "+names, func(name string) error {
		if s.name = name; stresses[name] == nil {
			return fmt.Errorf("want one of %s", names)
		}
		return nil
	})
	flag.Int64Var(&s.limit, "limit", 1024, "the memory limit in `MB`, for -stress")
	flag.IntVar(&s.clients, "clients", 32, "connections, for -stress soak")
	flag.DurationVar(&s.duration, "duration", 10*time.Minute, "the length of -stress soak")
	flag.DurationVar(&s.pause, "pause", 0, "the longest that a client of -stress soak rests between statements")
}

func limitedServer(o options) *server {
	return &server{
		options: o, threads: o.threads, args: []string{"--memory-limit", strconv.FormatInt(o.stress.limit, 10) + "MB"},
	}
}

// checkResident describes a peak of resident memory, and fails one above 1.25 times the limit plus 96 MB.
func (s stressOptions) checkResident(peak int64) (string, error) {
	bound := s.limit*5/4 + 96
	text := fmt.Sprintf("%d MB resident, of %d allowed", peak>>20, bound)
	if peak == 0 || peak > bound<<20 {
		return text, fmt.Errorf("too much memory, or an unknown amount: %s", text)
	}
	return text, nil
}

// answered is a query with its right answers.
type answered struct {
	query
	reference *answer.Reference
}

func answerQueries(ctx context.Context, o options, duck *duckDB) ([]answered, error) {
	queries, err := chooseQueries(ctx, o, duck)
	all := make([]answered, len(queries))
	for i := 0; err == nil && i < len(queries); i++ {
		all[i].query = queries[i]
		all[i].reference, err = duck.reference(ctx, queries[i].text)
	}
	return all, err
}
