package pgwire_test

import (
	"io"
	"log/slog"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/frontend/pgwire"
)

// panicLog fails a test if the server logs a stack, which it does only after a panic.
type panicLog struct{ t *testing.T }

func (l panicLog) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "stack=") {
		l.t.Errorf("%s", line)
	}
	return len(line), nil
}

// FuzzMessages sends any bytes after a start-up. The connection must end, and the server go on.
func FuzzMessages(f *testing.F) {
	for _, steps := range dialogues {
		var sent []byte
		for _, s := range steps {
			for _, message := range append(s.send, syncing) {
				var err error
				sent, err = message.Encode(sent)
				must(f, err)
			}
		}
		f.Add(sent)
	}
	f.Fuzz(func(t *testing.T, sent []byte) {
		s := startWith(t, pgwire.Options{Log: slog.New(slog.NewTextHandler(panicLog{t}, nil))}, nil)
		c := s.connect(t)
		// The server may hang up at any point, which fails these calls.
		_, _ = c.socket.Write(sent)
		_ = c.socket.(*net.TCPConn).CloseWrite()
		if _, err := io.Copy(io.Discard, c.socket); os.IsTimeout(err) {
			t.Fatal("the connection outlived its client")
		}
		s.connect(t).expect(selectOne, query("SELECT 1"))
	})
}
