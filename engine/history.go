package engine

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/parse"
)

// History returns the record of the database's statements, which is kept once it is enabled.
func (d *Database) History() *history.History { return d.history }

// recorder enters a session's statements in the history.
type recorder struct {
	// request is all that the client sent, and text the statement at offset in it that runs. Neither has a password.
	request, text string
	offset        int
	// intact is how much of the request is as it was sent, and so how far the position of an error means anything.
	intact int
	// failure is the error that is ending the transaction, if any.
	failure error
	// told says that some record already shows why the present request failed.
	told bool
}

func newRecorder(sent, redacted string) recorder {
	intact := len(sent)
	if sent != redacted {
		for intact = 0; intact < min(len(sent), len(redacted)) && sent[intact] == redacted[intact]; {
			intact++
		}
	}
	return recorder{request: redacted, text: redacted, intact: intact}
}

// placed returns an error with its position counted from the start of the statement.
func (r *recorder) placed(err error) error {
	cause, ok := errors.AsType[*sqlerr.Error](err)
	if !ok || cause.Position == 0 {
		return err
	}
	moved := *cause
	if moved.Position -= r.offset; cause.Position > r.intact+1 {
		moved.Position = 0
	}
	return &moved
}

func (s *Session) origin() history.Origin {
	application, _ := s.Settings().Lookup("application_name")
	return history.Origin{
		Text: s.recorder.text, Role: s.options.Role, User: s.options.User, Application: application,
		PID: s.ID(),
	}
}

// statementTexts returns the text of each of a request's statements, if they are several and are recorded.
func (s *Session) statementTexts(text string, statements int) (texts []parse.StatementText) {
	if statements > 1 && s.db.history.Enabled() {
		for span := range parse.Split(text) {
			span.Text = parse.Redact(strings.Clone(span.Text))
			texts = append(texts, span)
		}
	}
	return texts
}

// recordRefusal records a request that failed outside any statement, as in parsing.
func (s *Session) recordRefusal(err error) {
	if err != nil && !s.recorder.told && s.db.history.Enabled() {
		s.db.history.Begin(s.origin()).End(history.NoRows, s.recorder.placed(err))
	}
}

// recordCommit records the end of an implicit transaction if it failed, though its statements did not.
func (s *Session) recordCommit(err error) error {
	if err != nil && s.db.history.Enabled() {
		origin := s.origin()
		origin.Text = "COMMIT /* implicit, after: */ " + origin.Text
		s.db.history.Begin(origin).End(history.NoRows, sqlerr.Unplaced(err))
		s.recorder.told = true
	}
	return err
}

// Refuse records that a statement could not run, because a parameter could not be read. It returns err.
// Params are those that came before that one.
func (s *Session) Refuse(p *Prepared, params Params, err error) error {
	if !s.db.history.Enabled() {
		return err
	}
	s.recorder = newRecorder(p.Text, parse.Redact(p.Text))
	origin, shown := s.originWith(params), sqlerr.Unplaced(err)
	// The message may quote the value.
	if cause := sqlerr.From(err); mentionsPassword(p.Text+cause.Message) || strings.Contains(cause.Message, "://") {
		shown = sqlerr.New(cause.Code, "could not read parameter $%d", len(params.Values)+1)
	}
	s.db.history.Begin(origin).End(history.NoRows, shown)
	return err
}

var errPanicked = errors.New("internal error")

func (s *statement) beginRecord() {
	if records := s.session.db.history; records.Enabled() {
		s.record = records.Begin(s.session.originWith(Params{s.binder.ParamTypes, s.binder.ParamValues}))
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
		s.record.End(history.NoRows, s.session.recorder.placed(err))
	case result.source == nil:
		rows, err := strconv.ParseInt(result.tag[strings.LastIndexByte(result.tag, ' ')+1:], 10, 64)
		if err != nil {
			rows = history.NoRows
		}
		s.record.End(rows, nil)
	default:
		result.source = &recorded{
			Stream: result.source, record: s.record, began: s.session.recorder, now: &s.session.recorder,
			end: history.ErrUnread, isPlan: result.tag == "EXPLAIN",
		}
	}
}

// recorded is a statement's rows, with which its record ends.
type recorded struct {
	vector.Stream
	record *history.Record
	// A portal's rows outlive the request in which they began.
	began recorder
	now   *recorder
	// isPlan says that the rows are the lines of an EXPLAIN, whose number would pass for that of its query's rows.
	isPlan bool
	rows   int64
	end    error
}

func (r *recorded) Next() (*vector.Batch, error) {
	batch, err := r.Stream.Next()
	switch {
	case err == nil:
		r.rows = r.record.Give(batch.Count())
	case errors.Is(err, io.EOF):
		r.end = nil
	default:
		r.end, r.now.told = err, true
	}
	return batch, err
}

func (r *recorded) Close() {
	r.Stream.Close()
	// The rows may be sound, and the statement fail all the same: on a timeout between them, or in sending them.
	if failure := r.now.failure; errors.Is(r.end, history.ErrUnread) && failure != nil &&
		r.now.text == r.began.text {
		// An error without a SQLSTATE is that of a reader who has gone.
		if r.now.told = true; sqlerr.From(failure).Code != sqlerr.InternalError {
			r.end = failure
		}
	}
	if r.isPlan {
		r.rows = history.NoRows
	}
	r.record.End(r.rows, r.began.placed(r.end))
}
