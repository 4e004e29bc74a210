package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/stagecut/stagecut/bench/answer"
)

// contest sets Stagecut against DuckDB, or against itself: with -scaling at one thread, and with -spark on a cluster.
type contest struct {
	options options
	duck    *duckDB
	ours    client
	server  *server // behind ours; never started with -via run
	other   *server // started only with -scaling or -spark
	peers   []*peer
}

// timing holds a query's best time on each side.
type timing struct {
	ours, rival time.Duration
	// peers has one for each of -peers, which is 0 if that did not run the query.
	peers []time.Duration
}

func run(ctx context.Context, o options) error {
	if o.writes {
		return compareWrites(ctx, o)
	}
	err := ensureFiles(ctx, o)
	if err == nil && o.stored {
		err = storeTables(ctx, o)
	}
	if err != nil || o.generate {
		return err
	}
	if o.wire {
		return compareWire(ctx, o)
	}
	if o.frames {
		return compareFrames(ctx, o)
	}
	duck, err := openDuckDB(ctx, o.duckFile(), o.threads)
	if err != nil {
		return err
	}
	defer duck.close()
	if !o.stored {
		if err := duck.attach(ctx, o.files(), o.cached); err != nil {
			return err
		}
	}
	if stress := stresses[o.stress.name]; stress != nil {
		return stress(ctx, o, duck)
	}
	queries, err := chooseQueries(ctx, o, duck)
	if err != nil {
		return err
	}
	if o.profile != "" {
		return profile(ctx, o, queries)
	}
	if o.lake {
		return compareLake(ctx, o, duck, queries)
	}
	if o.cores > 0 {
		return modelCores(ctx, o, queries)
	}
	return compete(ctx, o, duck, queries)
}

// compete measures each query, and prints the report.
func compete(ctx context.Context, o options, duck *duckDB, queries []query) error {
	if o.cached {
		tables, err := tablesIn(o.files())
		if err != nil {
			return err
		}
		for _, table := range tables {
			o.settings = append(o.settings, "CACHE TABLE "+table)
		}
	}
	c := newContest(o, duck)
	defer c.stop()
	if err := c.start(ctx); err != nil {
		return err
	}

	report := newReport(os.Stdout, o, len(queries))
	for _, q := range queries {
		if err := c.start(ctx); err != nil {
			return err
		}
		report.begin(q.name)
		best, err := c.measure(ctx, q)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		report.add(q.name, best, err)
	}
	c.stop()
	if o.scaling {
		return report.finish(c.server.peak, c.other.peak)
	}
	return report.finish(c.server.peak, peakMemory(os.Getpid()))
}

func newContest(o options, duck *duckDB) *contest {
	c := &contest{
		options: o,
		duck:    duck,
		server:  &server{options: o, threads: o.threads},
		// Without GOMAXPROCS the collector would borrow the idle cores.
		other: &server{options: o, threads: 1, env: []string{"GOMAXPROCS=1"}},
	}
	if o.spark != "" {
		c.other = &server{options: o, threads: o.threads, args: []string{"--spark", o.spark}}
		c.other.options.settings = []string{"SET engine = 'spark'"}
	}
	for _, name := range o.peers {
		c.peers = append(c.peers, &peer{name: name, options: o})
	}
	switch o.via {
	case "run":
		c.ours = script{o}
	case "psql":
		c.ours = psql{c.server}
	default:
		c.ours = c.server
	}
	return c
}

func (c *contest) start(ctx context.Context) error {
	if err := c.ours.start(ctx); err != nil || !c.options.againstItself() {
		return err
	}
	return c.other.start(ctx)
}

func (c *contest) stop() {
	c.server.stop()
	c.other.stop()
	for _, p := range c.peers {
		p.stop()
	}
}

// measure warms both sides up and then runs them turn by turn, so that a busy
// moment on the machine falls on both.
func (c *contest) measure(ctx context.Context, q query) (timing, error) {
	defer q.output.remove()
	expected := q.text
	if q.output != nil {
		expected = q.output.want
	}
	reference, err := c.duck.reference(ctx, expected)
	if err != nil {
		return timing{}, fmt.Errorf("in DuckDB: %w", err)
	}
	if c.options.spark != "" {
		if err := c.compareWithSpark(ctx, q, reference); err != nil {
			return timing{}, err
		}
	}
	if _, err := c.ask(ctx, c.ours, q, reference); err != nil || c.options.check {
		return timing{}, err
	}
	best, err := c.takeTurns(ctx, q, reference)
	for i := 0; err == nil && i < len(c.peers); i++ {
		best.peers = append(best.peers, 0)
		best.peers[i], err = c.peers[i].best(ctx, q.text, reference.Rows())
	}
	return best, err
}

func (c *contest) takeTurns(ctx context.Context, q query, reference *answer.Reference) (_ timing, err error) {
	timeRival := func() (time.Duration, error) {
		q.output.remove()
		return c.duck.time(ctx, q.text)
	}
	if c.options.againstItself() {
		timeRival = func() (time.Duration, error) { return c.ask(ctx, c.other, q, reference) }
		if _, err := timeRival(); err != nil {
			return timing{}, fmt.Errorf("on the other side: %w", err)
		}
	}
	ours, rival := make([]time.Duration, c.options.runs), make([]time.Duration, c.options.runs)
	for i := range c.options.runs {
		if err := c.coolDown(ctx); err != nil {
			return timing{}, err
		}
		var rivalErr error
		rival[i], rivalErr = timeRival()
		ours[i], err = c.ask(ctx, c.ours, q, reference)
		if err := errors.Join(rivalErr, err); err != nil {
			return timing{}, fmt.Errorf("in run %d: %w", i+1, err)
		}
	}
	return timing{ours: slices.Min(ours), rival: slices.Min(rival)}, nil
}

// ask times one query and then checks its rows. Every run is checked, since a
// race need not show in the first.
func (c *contest) ask(ctx context.Context, to client, q query, reference *answer.Reference) (time.Duration, error) {
	q.output.remove()
	ctx, cancel := context.WithTimeout(ctx, c.options.timeout)
	defer cancel()
	start := time.Now()
	got, err := to.query(ctx, q.text)
	elapsed := time.Since(start)
	if ctx.Err() != nil {
		return 0, fmt.Errorf("no answer within %v", c.options.timeout)
	}
	if err == nil && q.output != nil {
		got, err = c.duck.query(ctx, q.output.got)
	}
	if err != nil {
		return 0, err
	}
	return elapsed, reference.Check(got)
}
