package pgwire_test

import (
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
)

func BenchmarkPreparedRoundTrip(b *testing.B) {
	c := startServer(b).connect(b)
	c.expect("ParseComplete; Ready I", parse("echo", "SELECT $1"), syncing)
	exchange := messages{bind("", "echo", "1"), describePortal, execute, syncing}
	b.ReportAllocs()
	for b.Loop() {
		c.send(exchange...)
		for ready := false; !ready; {
			message, err := c.frontend.Receive()
			must(b, err)
			_, ready = message.(*pgproto3.ReadyForQuery)
		}
	}
}
