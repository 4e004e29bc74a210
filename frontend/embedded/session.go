package embedded

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/frontend/embedded/gorow"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/lex"
	"github.com/stagecut/stagecut/sql/parse"
)

// Session is an engine's session behind a lock, so that it can be closed while it is in use.
type Session struct {
	db *Database
	// life ends when Close is called, and stops the statements.
	life context.Context
	end  context.CancelFunc

	mu sync.Mutex
	// engine is nil once the session is closed.
	engine *engine.Session
	open   map[*Rows]struct{}
}

// Close stops the session's statements and rolls back what is not committed. It may be called more than once.
func (s *Session) Close() {
	s.end()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.engine == nil {
		return
	}
	for rows := range s.open {
		rows.finish(ErrClosed)
	}
	s.engine.Close()
	s.engine = nil
	s.db.forget(s)
}

// IsClosed reports whether Close has been called.
func (s *Session) IsClosed() bool { return s.life.Err() != nil }

// InTransaction reports whether a BEGIN awaits its end.
func (s *Session) InTransaction() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.engine != nil && s.engine.Status() != engine.Idle
}

// Use calls work with the engine's session, and a context that also ends when that is closed.
func (s *Session) Use(ctx context.Context, work func(context.Context, *engine.Session) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.admit(); err != nil {
		return Explained(err)
	}
	ctx, cancel := s.within(ctx)
	defer cancel()
	return s.explained(work(ctx, s.engine))
}

// admit lets a statement run beside unread rows only after BEGIN. Otherwise its commit would cut them off.
func (s *Session) admit() error {
	switch {
	case s.IsClosed():
		return ErrClosed
	case len(s.open) > 0 && s.engine.Status() == engine.Idle:
		return sqlerr.New(sqlerr.ObjectInUse, "the connection still has rows to give").
			WithHint("Close them first, or begin a transaction.")
	}
	return nil
}

func (s *Session) within(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	release := context.AfterFunc(s.life, cancel)
	return ctx, func() {
		release()
		cancel()
	}
}

// explained is [Explained] for a statement that Close may have cancelled.
func (s *Session) explained(err error) error {
	if err != nil && s.IsClosed() && sqlerr.From(err).Code == sqlerr.QueryCanceled {
		err = ErrClosed
	}
	return Explained(err)
}

// Tag is the command tag of a statement, such as INSERT 0 3.
type Tag string

// Rows returns how many rows the statement gave or changed.
func (t Tag) Rows() int64 {
	rows, _ := strconv.ParseInt(string(t[strings.LastIndexByte(string(t), ' ')+1:]), 10, 64)
	return rows
}

// Exec runs statements, discards their rows, and returns the last one's tag.
func (s *Session) Exec(ctx context.Context, text string, args []any) (tag Tag, err error) {
	params, err := Params(text, args)
	if err != nil {
		return "", err
	}
	err = s.Use(ctx, func(ctx context.Context, session *engine.Session) error {
		return session.Start(ctx, text, params).Each(func(result *engine.Result) error {
			err := discard(result)
			tag = Tag(result.Tag())
			return err
		})
	})
	if err != nil {
		return "", err
	}
	return tag, nil
}

func discard(result *engine.Result) error {
	logWarnings(result)
	return vector.Drain(result, vector.Discard)
}

func logWarnings(result *engine.Result) {
	for _, notice := range result.Notices {
		if notice.Severity == engine.Warning {
			slog.Warn(notice.Message, "sqlstate", notice.Code)
		}
	}
}

// Params converts the arguments of some statements. It refuses one that they would ignore.
func Params(text string, args []any) (engine.Params, error) {
	if len(args) == 0 {
		return engine.Params{}, nil
	}
	used := lex.ParamNumbers(text)
	slices.Sort(used)
	for number := 1; number <= len(args); number++ {
		if _, found := slices.BinarySearch(used, number); !found {
			// An open quote may have swallowed it.
			_, err := parse.Parse(text)
			return engine.Params{}, Explained(cmp.Or[error](err, sqlerr.New(sqlerr.UndefinedParameter,
				"there is an argument for $%d, which the SQL does not use", number)))
		}
	}
	params, err := gorow.Params(args)
	return params, Explained(err)
}
