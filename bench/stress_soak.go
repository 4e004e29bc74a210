package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"
)

const (
	queryCanceled = "57014"
	// stalledQuery has more rows than a socket's buffers hold, and a table to keep while they are sent.
	stalledQuery = "SELECT * FROM lineitem JOIN orders ON l_orderkey = o_orderkey"
	longestStall = 5 * time.Second
	settleTime   = 10 * time.Second
)

// crowd is many clients of one server.
type crowd struct {
	options options
	url     string
	queries []answered

	mu       sync.Mutex // also guards the references, which may ask DuckDB
	outcomes map[string]int
	longest  time.Duration
}

// soak has many clients run a suite's queries, of which some they cancel or leave. Every
// answer must be right, and afterwards the server must hold what it held before.
func soak(ctx context.Context, o options, duck *duckDB) error {
	queries, err := answerQueries(ctx, o, duck)
	if err != nil {
		return err
	}
	ui, err := freeAddress()
	if err != nil {
		return err
	}
	s := limitedServer(o)
	s.args, s.env = append(s.args, "--ui", ui), []string{"GORACE=halt_on_error=1"}
	defer s.stop()
	if err := s.start(ctx); err != nil {
		return err
	}
	before, err := holdingsOf(ctx, s.process.Pid, ui)
	if err != nil {
		return err
	}

	c := &crowd{options: o, url: s.url, queries: queries, outcomes: map[string]int{}}
	clients, clientCtx := errgroup.WithContext(ctx)
	end := time.Now().Add(o.stress.duration)
	for seed := range o.stress.clients {
		clients.Go(func() error { return c.client(clientCtx, rand.New(rand.NewPCG(uint64(seed), 0)), end) })
	}
	err = clients.Wait()
	for _, outcome := range slices.Sorted(maps.Keys(c.outcomes)) {
		fmt.Printf("%7d  %s\n", c.outcomes[outcome], outcome)
	}
	if err != nil {
		return err
	}
	fmt.Printf("The longest query took %.1f s. At most %d MB were resident.\n", c.longest.Seconds(),
		peakMemory(s.process.Pid)>>20)

	var after holdings
	for deadline := time.Now().Add(settleTime); err == nil && after != before && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond)
		after, err = holdingsOf(ctx, s.process.Pid, ui)
	}
	if fmt.Printf("before: %+v\nafter:  %+v\n", before, after); err == nil && after != before {
		return errors.New("the server holds more than it did")
	}
	return err
}

func (c *crowd) client(ctx context.Context, random *rand.Rand, end time.Time) error {
	var s server
	defer s.stop()
	last := 100 * time.Millisecond
	for time.Now().Before(end) {
		if s.conn == nil || s.conn.IsClosed() {
			var err error
			if s.conn, err = pgconn.Connect(ctx, c.url); err != nil {
				return err
			}
		}
		q, delay, start := c.queries[random.IntN(len(c.queries))], time.Duration(random.Int64N(int64(last))), time.Now()
		var err error
		switch draw := random.IntN(100); {
		case draw < 10:
			err = c.ask(ctx, &s, q, func() error { return s.conn.CancelRequest(ctx) }, delay)
		case draw < 20:
			c.leave(ctx, s.conn, q.text, delay, "disconnected")
		case draw < 22:
			c.leave(ctx, s.conn, stalledQuery, last+time.Duration(random.Int64N(int64(longestStall))),
				"stalled, then disconnected")
		default:
			err, last = c.ask(ctx, &s, q, nil, 0), time.Since(start)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", q.name, err)
		}
	}
	return nil
}

// ask runs a query and checks its rows. With cancel, it calls that after a delay, and the query may then be cancelled.
func (c *crowd) ask(ctx context.Context, s *server, q answered, cancel func() error, delay time.Duration) error {
	ctx, stop := context.WithTimeout(ctx, c.options.timeout)
	defer stop()
	var canceller errgroup.Group
	if cancel != nil {
		canceller.Go(func() error {
			time.Sleep(delay)
			return cancel()
		})
	}
	start := time.Now()
	got, err := s.query(ctx, q.text)
	elapsed := time.Since(start)
	if err := canceller.Wait(); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.longest = max(c.longest, elapsed)
	if cancel != nil && isCancelled(err) {
		c.outcomes["cancelled"]++
		return nil
	}
	if err == nil {
		err = q.reference.Check(got)
	}
	if err == nil {
		c.outcomes["right answers"]++
	}
	return err
}

func isCancelled(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == queryCanceled
}

// leave sends a query, reads nothing, and closes the socket without a word.
func (c *crowd) leave(ctx context.Context, conn *pgconn.PgConn, text string, delay time.Duration, outcome string) {
	results := conn.Exec(ctx, text)
	time.Sleep(delay)
	conn.Conn().Close()
	_, _ = results.Close(), conn.Close(ctx) // Both fail for want of a socket.
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outcomes[outcome]++
}

// holdings is what a server must give back.
type holdings struct{ Goroutines, ReservedBytes, FileHandles, SpillFiles int }

func holdingsOf(ctx context.Context, pid int, ui string) (h holdings, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+ui+"/metrics", nil)
	if err != nil {
		return h, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return h, err
	}
	defer response.Body.Close()
	metrics, err := io.ReadAll(response.Body)
	gauge := func(name string) int {
		_, rest, _ := strings.Cut(string(metrics), "\n"+name+" ")
		text, _, _ := strings.Cut(rest, "\n")
		value, parseErr := strconv.ParseFloat(text, 64)
		if parseErr != nil {
			err = errors.Join(err, fmt.Errorf("/metrics has no %s", name))
		}
		return int(value)
	}
	h.Goroutines, h.ReservedBytes = gauge("stagecut_goroutines"), gauge("stagecut_memory_reserved_bytes")

	folder := fmt.Sprintf("/proc/%d/fd/", pid)
	handles, listErr := os.ReadDir(folder)
	for _, handle := range handles {
		if target, _ := os.Readlink(folder + handle.Name()); strings.Contains(target, "stagecut-spill-") {
			h.SpillFiles++
		}
	}
	h.FileHandles = len(handles)
	return h, errors.Join(err, listErr)
}
