// Package script runs SQL scripts for the command line: rows go to standard output,
// and all else to standard error. It is an engine part, not supported API.
package script

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/frontend/script/output"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/parse"
)

const outputBufferBytes = 64 << 10

// ErrFailed says that a statement failed, and that Run has printed why.
var ErrFailed = errors.New("a statement failed")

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

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Terminal, if not nil, is shown the progress of slow statements.
	Terminal *Terminal
}

type runner struct {
	Options
	session *engine.Session
	out     *bufio.Writer
	streams *streams
}

// Run executes scripts in one session, statement by statement. It returns [ErrFailed],
// the error of ctx, or an error that it has not printed, such as a failed write.
func Run(ctx context.Context, db *engine.Database, sources []Source, options Options) (err error) {
	if options.Terminal != nil {
		defer showProgress(db.History(), &options)()
	}
	r := &runner{Options: options, out: bufio.NewWriterSize(options.Stdout, outputBufferBytes)}
	r.streams = &streams{ctx: ctx, stdin: options.Stdin, out: r.out}
	if slices.ContainsFunc(sources, func(s Source) bool { return s.isStdin }) {
		r.streams.stdin = nil
	}
	if r.session, err = db.NewSession(engine.SessionOptions{Copy: r.streams}); err != nil {
		return err
	}
	defer r.session.Close()
	if r.SingleTransaction {
		return r.runAsOne(ctx, sources)
	}
	err = r.runAll(ctx, sources)
	if (err == nil || r.ContinueOnError) && r.session.Status() != engine.Idle {
		fmt.Fprintln(r.Stderr, "WARNING: the script ended inside a transaction, which was rolled back")
	}
	return err
}

func (r *runner) runAsOne(ctx context.Context, sources []Source) error {
	silently := func(*engine.Result) error { return nil }
	if err := r.session.Run(ctx, "BEGIN", silently); err != nil {
		return err
	}
	if err := r.runAll(ctx, sources); err != nil {
		return err
	}
	return r.session.Run(ctx, "COMMIT", silently)
}

func (r *runner) runAll(ctx context.Context, sources []Source) (outcome error) {
	for _, source := range sources {
		reports := &reporter{out: r.Stderr, source: source, variables: r.Variables}
		for next := range source.statements() {
			if err := ctx.Err(); err != nil {
				return err
			}
			switch err := r.runOne(ctx, next, reports); {
			case errors.Is(err, ErrFailed) && r.ContinueOnError:
				outcome = err
			case err != nil:
				return err
			}
		}
	}
	return outcome
}

func (r *runner) runOne(ctx context.Context, next statement, reports *reporter) error {
	began := time.Now()
	err := r.execute(ctx, next, reports)
	if err := r.out.Flush(); err != nil {
		return fmt.Errorf("could not write the result: %w", err)
	}
	if err != nil {
		r.session.Abort()
		reports.print("ERROR", sqlerr.From(err), next)
		if err = ctx.Err(); err == nil {
			err = ErrFailed
		}
	}
	if r.Timing {
		fmt.Fprintf(r.Stderr, "Time: %.3f ms\n", time.Since(began).Seconds()*1000)
	}
	return err
}

func (r *runner) execute(ctx context.Context, next statement, reports *reporter) error {
	if next.err != nil {
		return next.err
	}
	text := parse.Substitute(next.text, r.Variables)
	if r.SingleTransaction && endsTransaction(text) {
		return sqlerr.New(sqlerr.ActiveSQLTransaction, "a script cannot commit or roll back under --single-transaction")
	}
	r.streams.inline = next.data
	return r.session.Run(ctx, text, func(result *engine.Result) error {
		for _, notice := range result.Notices {
			reports.print(string(notice.Severity), notice.Error, next)
		}
		if result.Columns != nil {
			return r.Format(r.out, result, r.session.Zone())
		}
		fmt.Fprintln(r.Stderr, result.Tag())
		return nil
	})
}

func endsTransaction(text string) bool {
	nodes, _ := parse.Parse(text) // Running the text reports a syntax error.
	return slices.ContainsFunc(nodes, func(node ast.Statement) bool {
		control, ok := node.(*ast.Transaction)
		return ok && (control.Kind == ast.Commit || control.Kind == ast.Rollback)
	})
}
