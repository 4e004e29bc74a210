package pgwire

import (
	"container/list"
	"context"
	"sync"
	"time"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

const (
	// DefaultMaxConnections is the limit on sessions if [Options] gives none.
	DefaultMaxConnections = 1000
	// spareStartups is how many more clients than the limit on sessions may be logging in at once.
	spareStartups = 256
	// seatWait covers a client that reconnects before its last session has been closed.
	seatWait = 100 * time.Millisecond
)

// capacity limits connections. Only a client that has logged in takes a seat, so a full server still
// hears cancel requests. Those who have not yet are limited apart, and the oldest gives way to the
// newest, so sockets that stay silent keep nobody out.
type capacity struct {
	seats chan struct{}

	mu sync.Mutex
	// starting holds a *conn for each client that has not logged in, oldest first.
	starting list.List
}

// arrive counts a connection as starting until done is called.
func (p *capacity) arrive(c *conn) (done func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.starting.Len() >= cap(p.seats)+spareStartups {
		p.starting.Remove(p.starting.Front()).(*conn).end(p.refusal())
	}
	place := p.starting.PushBack(c)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.starting.Remove(place)
	}
}

// sit takes a seat, which leave gives back.
func (p *capacity) sit(ctx context.Context) error {
	select {
	case p.seats <- struct{}{}:
		return nil
	case <-time.After(seatWait):
		return p.refusal()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *capacity) leave() { <-p.seats }

func (p *capacity) refusal() error {
	return sqlerr.New(sqlerr.TooManyConnections, "sorry, too many clients already").
		WithDetail("The limit, which --max-connections sets, is %d.", cap(p.seats))
}
