package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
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

// soak has many clients run a suite's queries, of which some they cancel or leave, and move money between accounts.
// Every answer must be right, and afterwards the server must hold what it held before.
func soak(ctx context.Context, o options, duck *duckDB) error {
	queries, err := answerQueries(ctx, o, duck)
	if err != nil {
		return err
	}
	ui, err := freeAddress()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "stagecut-soak-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	s := limitedServer(o)
	// A client that has left may come back before the server has noticed.
	s.args = append(s.args, "--ui", ui, "--db", dir, "--max-connections", strconv.Itoa(2*o.stress.clients+1))
	s.env = []string{"GORACE=halt_on_error=1"}
	defer s.stop()
	if err := s.start(ctx); err != nil {
		return err
	}
	if err := s.conn.Exec(ctx, createLedger+dropLedger).Close(); err != nil { // The database opens its log.
		return err
	}
	before, err := holdingsOf(ctx, s.process.Pid, ui)
	if err := cmp.Or(err, s.conn.Exec(ctx, createLedger).Close()); err != nil {
		return err
	}

	c := &crowd{options: o, url: s.url, queries: queries, outcomes: map[string]int{}}
	clients, clientCtx := errgroup.WithContext(ctx)
	end := time.Now().Add(o.stress.duration)
	for seed := range o.stress.clients {
		clients.Go(func() error { return c.client(clientCtx, rand.New(rand.NewPCG(uint64(seed), 0)), end) })
	}
	clients.Go(func() error { return watchResident(clientCtx, s.process.Pid, o.stress.duration) })
	if err = clients.Wait(); err == nil {
		err = c.closeLedger(ctx, s)
	}
	for _, outcome := range slices.Sorted(maps.Keys(c.outcomes)) {
		fmt.Printf("%7d  %s\n", c.outcomes[outcome], outcome)
	}
	if err != nil {
		return err
	}
	fmt.Printf("The longest query took %.1f s. At most %d MB were resident.\n", c.longest.Seconds(),
		peakMemory(s.process.Pid)>>20)

	after := holdings{Goroutines: math.MaxInt}
	for deadline := time.Now().Add(settleTime); err == nil && after.exceeds(before) && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond)
		after, err = holdingsOf(ctx, s.process.Pid, ui)
	}
	if fmt.Printf("before: %+v\nafter:  %+v\n", before, after); err == nil && after.exceeds(before) {
		_ = s.process.Signal(syscall.SIGQUIT) // It prints its goroutines as it ends.
		<-s.exited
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
		if pause := c.options.stress.pause; pause > 0 {
			time.Sleep(time.Duration(random.Int64N(int64(pause))))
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
		case draw < 47:
			q.name, err = "a transfer", c.transfer(ctx, s.conn, random)
		case draw < 52:
			q.name, err = "the balances", c.checkLedger(ctx, &s)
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
	c.count(outcome)
}

func (c *crowd) count(outcome string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outcomes[outcome]++
}

// watchResident fails if a server's memory, sampled over some time, is still growing in the last third of it.
func watchResident(ctx context.Context, pid int, duration time.Duration) error {
	const samples, leastTime, slack = 90, 5 * time.Minute, 32 << 20
	var resident []int64
	for len(resident) < samples && ctx.Err() == nil {
		time.Sleep(duration / samples)
		var size, pages int64
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
		if err == nil {
			_, err = fmt.Sscan(string(status), &size, &pages)
		}
		if err != nil {
			return err
		}
		resident = append(resident, pages*int64(os.Getpagesize()))
	}
	if duration < leastTime || len(resident) < samples {
		return nil
	}
	var medians []int64
	for third := range slices.Chunk(resident, samples/3) {
		medians = append(medians, slices.Sorted(slices.Values(third))[len(third)/2])
	}
	fmt.Printf("Median resident MB by third of the time: %d, %d, %d\n", medians[0]>>20, medians[1]>>20, medians[2]>>20)
	if medians[2] > medians[1]*11/10+slack {
		return errors.New("the server's memory keeps growing")
	}
	return nil
}

// holdings is what a server must give back.
type holdings struct{ Goroutines, ReservedBytes, FileHandles, SpillFiles int }

func (h holdings) exceeds(before holdings) bool {
	const scraping = 4 // Gathering the metrics takes a varying few goroutines.
	return h.Goroutines > before.Goroutines+scraping || h.ReservedBytes > before.ReservedBytes ||
		h.FileHandles > before.FileHandles || h.SpillFiles > before.SpillFiles
}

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
