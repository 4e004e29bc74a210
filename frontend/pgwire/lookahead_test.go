package pgwire

import (
	"crypto/rand"
	"testing"

	"golang.org/x/sync/semaphore"
)

func TestConnectionsShareWhatTheyReadAhead(t *testing.T) {
	const shared = 1 << 20
	pool := semaphore.NewWeighted(shared)
	first, second := newLookahead(rand.Reader, pool, nil), newLookahead(rand.Reader, pool, nil)
	first.watch()
	second.watch()
	if first.ahead.Len() != ownAheadBytes+shared || second.ahead.Len() != ownAheadBytes {
		t.Errorf("they hold %d and %d bytes", first.ahead.Len(), second.ahead.Len())
	}
	first.close()
	if second.watch(); second.ahead.Len() != ownAheadBytes+shared {
		t.Errorf("alone, one holds %d bytes", second.ahead.Len())
	}
}
