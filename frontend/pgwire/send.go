package pgwire

import (
	"encoding/binary"
	"errors"
	"math"
	"net"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgproto3/v2"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/binaryform"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

const (
	flushBytes = 64 << 10
	// keptBytes is the largest buffer that outlives the row that needed it.
	keptBytes = 16 * flushBytes
)

// sender gathers whole messages, and writes many at once.
type sender struct {
	socket net.Conn
	buffer []byte
	// err is the first failure, which every later flush returns.
	err error
}

func (s *sender) send(message pgproto3.BackendMessage) {
	if encoded, err := message.Encode(s.buffer); err != nil {
		s.err = err
	} else {
		s.buffer = encoded
	}
}

// answer sends the one byte that accepts or declines encryption.
func (s *sender) answer(choice byte) error {
	s.buffer = append(s.buffer, choice)
	return s.flush()
}

// sendRows sends a DataRow for each row of a flat batch.
func (s *sender) sendRows(batch *vector.Batch, encoder *binaryform.RowEncoder) error {
	for row := range batch.Len {
		start := len(s.buffer) + 1
		out, err := encoder.AppendRow(append(s.buffer, 'D', 0, 0, 0, 0), batch, row)
		if err != nil {
			return err
		}
		if len(out)-start > math.MaxInt32 {
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "a row of %d bytes is too large to send", len(out)-start)
		}
		binary.BigEndian.PutUint32(out[start:], uint32(len(out)-start))
		s.buffer = out
		if err := s.flushIfFull(); err != nil {
			return err
		}
	}
	return nil
}

// sendLarge sends a message whose body is not worth copying.
func (s *sender) sendLarge(kind byte, body []byte) error {
	const lengthBytes = 4
	if len(body) > math.MaxInt32-lengthBytes {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a message of %d bytes is too large to send", len(body))
	}
	s.buffer = binary.BigEndian.AppendUint32(append(s.buffer, kind), uint32(lengthBytes+len(body)))
	if s.flush() == nil {
		_, s.err = s.socket.Write(body)
	}
	return s.err
}

func (s *sender) flushIfFull() error {
	if len(s.buffer) < flushBytes {
		return s.err
	}
	return s.flush()
}

func (s *sender) flush() error {
	if s.err == nil && len(s.buffer) > 0 {
		_, s.err = s.socket.Write(s.buffer)
	}
	if s.buffer = s.buffer[:0]; cap(s.buffer) > keptBytes {
		s.buffer = nil
	}
	return s.err
}

// report puts an error about the SQL text as the wire does, which counts its position in characters.
func report(severity string, err *sqlerr.Error, text string) *pgproto3.ErrorResponse {
	response := &pgproto3.ErrorResponse{
		Severity: severity, SeverityUnlocalized: severity, Code: string(err.Code),
		Message: sendable(err.Message), Detail: sendable(err.Detail), Hint: sendable(err.Hint),
		SchemaName: sendable(err.Schema), TableName: sendable(err.Table), ConstraintName: sendable(err.Constraint),
	}
	if errors.Is(err, engine.ErrResultTypeChanged) {
		response.Routine = "RevalidateCachedQuery" // Drivers know by this that preparing again will help.
	}
	if offset := err.Position - 1; offset >= 0 && offset <= len(text) {
		response.Position = int32(utf8.RuneCountInString(text[:offset]) + 1)
	}
	return response
}

// sendable mends text that came from a file: a NUL would end its field early.
func sendable(text string) string {
	const replacement = string(utf8.RuneError)
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", replacement), replacement)
}
