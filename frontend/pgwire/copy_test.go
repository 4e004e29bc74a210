package pgwire

import (
	"io"
	"net"
	"testing"

	"github.com/jackc/pgproto3/v2"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

func TestOnlyCopyDoneEndsTheData(t *testing.T) {
	for ending, want := range map[string]sqlerr.Code{
		"c\x00\x00\x00\x04":     "",
		"f\x00\x00\x00\x05\x00": sqlerr.QueryCanceled,
		"Q\x00\x00\x00\x05\x00": sqlerr.ProtocolViolation,
		"d\x00\x00\x00\x09cut":  sqlerr.ProtocolViolation,
		"":                      sqlerr.ProtocolViolation,
	} {
		client, socket := net.Pipe()
		go func() {
			defer client.Close()
			out := sender{socket: client}
			out.send(&pgproto3.CopyData{Data: []byte("1,a")})
			out.send(&pgproto3.CopyData{})
			out.buffer = append(out.buffer, "S\x00\x00\x00\x04"...)
			out.send(&pgproto3.CopyData{Data: []byte("b\n")})
			out.buffer = append(out.buffer, ending...)
			_ = out.flush() // The reader's side is what is checked.
		}()
		data, err := io.ReadAll(&copyReader{
			source: &lookahead{}, in: newReceiver(t.Context(), socket, maxMessageBytes),
		})
		var got sqlerr.Code
		if err != nil {
			got = sqlerr.From(err).Code
		}
		if string(data) != "1,ab\n" || got != want {
			t.Errorf("ending %q: %q, %v", ending, data, err)
		}
	}
}
