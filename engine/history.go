package engine

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/sql/parse"
)

// History returns the record of the database's statements, which is kept once it is enabled.
func (d *Database) History() *history.History { return d.history }

// recorder enters a session's statements in the history.
type recorder struct {
	// text is that of the statement that runs.
	text string
	// told says that some record already shows why the present request failed.
	told bool
}

func (s *Session) origin() history.Origin {
	application, _ := s.Settings().Lookup("application_name")
	return history.Origin{Text: s.recorder.text, Role: s.options.Role, User: s.options.User, Application: application}
}

// statementTexts returns the text of each of a request's statements, if they are several and are recorded.
func (s *Session) statementTexts(text string, statements int) (texts []string) {
	if statements > 1 && s.db.history.Enabled() {
		for span := range parse.Split(text) {
			texts = append(texts, parse.Redact(strings.Clone(span.Text)))
		}
	}
	return texts
}

// recordRefusal records a request that failed outside any statement, as in parsing or at its commit.
func (s *Session) recordRefusal(err error) {
	if err != nil && !s.recorder.told && s.db.history.Enabled() {
		s.db.history.Begin(s.origin()).End(history.NoRows, err)
	}
}

var errPanicked = errors.New("internal error")

func (s *statement) beginRecord() {
	if records := s.session.db.history; records.Enabled() {
		s.record = records.Begin(s.session.origin())
	}
}

// endRecord ends the statement's record or, if it gives rows, leaves that to their end.
func (s *statement) endRecord(result *Result, err error) {
	switch {
	case s.record == nil:
	case result == nil:
		if s.session.recorder.told = true; err == nil {
			err = errPanicked
		}
		s.record.End(history.NoRows, err)
	case result.source == nil:
		rows, err := strconv.ParseInt(result.tag[strings.LastIndexByte(result.tag, ' ')+1:], 10, 64)
		if err != nil {
			rows = history.NoRows
		}
		s.record.End(rows, nil)
	default:
		result.source = &recorded{
			Stream: result.source, record: s.record, recorder: &s.session.recorder, end: history.ErrUnread,
		}
	}
}

// recorded is a statement's rows, with which its record ends.
type recorded struct {
	vector.Stream
	record   *history.Record
	recorder *recorder
	rows     int64
	end      error
}

func (r *recorded) Next() (*vector.Batch, error) {
	batch, err := r.Stream.Next()
	switch {
	case err == nil:
		r.rows += int64(batch.Count())
	case errors.Is(err, io.EOF):
		r.end = nil
	default:
		r.end = err
	}
	return batch, err
}

func (r *recorded) Close() {
	r.Stream.Close()
	r.record.End(r.rows, r.end)
	r.recorder.told = r.recorder.told || r.end != nil
}
