// Package script runs SQL and psql's commands for the command line: rows go to standard output,
// and all else to standard error. It is an engine part, not supported API.
package script

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/frontend/script/output"
)

const outputBufferBytes = 64 << 10

var (
	// ErrFailed says that a statement failed, and that Run has printed why.
	ErrFailed = errors.New("a statement failed")
	// ErrQuit says that \q was typed.
	ErrQuit = errors.New("quit")
)

// Options say how scripts run.
type Options struct {
	Format output.Format
	// Variables replace :name, :'name' and :"name".
	Variables map[string]string
	// Timing prints how long each statement took.
	Timing bool
	// ContinueOnError runs the statements after one that failed.
	ContinueOnError bool
	// SingleTransaction commits only if every statement of every script succeeds.
	SingleTransaction bool

	// Stdin is nil if it holds no data.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Terminal, if not nil, is shown the progress of slow statements.
	Terminal *Terminal
	// Screen, if not nil, returns the size of Stdout, to which tables are then cut.
	Screen func() output.Screen
}

// Runner is a session with what psql's commands have set.
type Runner struct {
	Options
	session *engine.Session
	streams *streams
	// out is where rows go: stdout, or what \o has named.
	stdout, out *target
	style       output.Style
	// fits says that tables are cut to the screen, and isQuiet that command tags are left out.
	fits, isQuiet bool
	// last is the latest SQL, which \g runs again.
	last string
	// restriction, unless it is empty, is the key of \restrict.
	restriction string
	// depth counts the scripts that are running.
	depth        int
	stopProgress func()
}

// New starts a session, which the caller must close.
func New(db *engine.Database, options Options) (r *Runner, err error) {
	r = &Runner{Options: options, style: output.Style{Format: options.Format}, fits: true, stopProgress: func() {}}
	r.Variables = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(options.Variables)) {
		if err := r.setVariable(name, options.Variables[name]); err != nil {
			return nil, err
		}
	}
	r.streams = &streams{runner: r, stdin: options.Stdin}
	if r.session, err = db.NewSession(engine.SessionOptions{Copy: r.streams, Stdin: r.streams.file}); err != nil {
		return nil, err
	}
	if options.Terminal != nil {
		r.stopProgress = showProgress(db.History(), &r.Options)
	}
	r.stdout = &target{Writer: bufio.NewWriterSize(r.Stdout, outputBufferBytes)}
	r.out = r.stdout
	return r, nil
}

// Session returns the session, for use between scripts.
func (r *Runner) Session() *engine.Session { return r.session }

// Close rolls back what is not committed, and completes the output.
func (r *Runner) Close() error {
	r.session.Close()
	r.streams.kept.Close()
	r.stopProgress()
	return r.out.Close()
}

// Run executes scripts in one session, statement by statement. It returns [ErrFailed],
// the error of ctx, or an error that it has not printed, such as a failed write.
func Run(ctx context.Context, db *engine.Database, sources []Source, options Options) (err error) {
	if slices.ContainsFunc(sources, func(s Source) bool { return s.isStdin }) {
		options.Stdin = nil
	}
	r, err := New(db, options)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, r.Close()) }()
	if r.SingleTransaction {
		return r.runAsOne(ctx, sources)
	}
	err = r.runAll(ctx, sources)
	if (err == nil || r.ContinueOnError) && r.session.Status() != engine.Idle {
		fmt.Fprintln(r.Stderr, "WARNING: the script ended inside a transaction, which was rolled back")
	}
	return err
}

func (r *Runner) runAsOne(ctx context.Context, sources []Source) error {
	silently := func(*engine.Result) error { return nil }
	if err := r.session.Run(ctx, "BEGIN", silently); err != nil {
		return err
	}
	if err := r.runAll(ctx, sources); err != nil {
		return err
	}
	return r.session.Run(ctx, "COMMIT", silently)
}

func (r *Runner) runAll(ctx context.Context, sources []Source) (outcome error) {
	for _, source := range sources {
		switch err := r.Run(ctx, source); {
		case errors.Is(err, ErrFailed) && r.ContinueOnError:
			outcome = err
		case err != nil:
			return err
		}
	}
	return outcome
}
