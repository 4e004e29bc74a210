package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/frontend/script/output"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
	"github.com/stagecut/stagecut/sql/parse"
)

// pass is one run through one script.
type pass struct {
	*Runner
	cursor
	ctx     context.Context
	reports reporter
	// branches are the \if blocks that are open, the innermost last.
	branches []branch
}

// Run executes one script. Its errors are those of [Run], and for typed text also [ErrQuit].
func (r *Runner) Run(ctx context.Context, source Source) (outcome error) {
	r.depth++
	defer func() { r.depth-- }()
	p := &pass{Runner: r, cursor: cursor{Source: source}, ctx: ctx}
	p.reports = reporter{out: r.Stderr, source: source, variables: r.Variables}
	for isOver := false; !isOver; {
		if err := ctx.Err(); err != nil {
			return err
		}
		end := p.readSQL(p.isActive())
		isOver = end.Kind == lex.End
		switch err := p.step(end); {
		case errors.Is(err, ErrQuit) && !source.isTyped:
			return outcome
		case errors.Is(err, ErrFailed) && r.ContinueOnError:
			outcome = err
		case err != nil:
			return err
		}
	}
	return outcome
}

// step does what a token that ends some SQL calls for.
func (p *pass) step(end lex.Token) error {
	switch {
	case end.Is(`\`):
		next := p.readCommand(end.Start, p.Variables)
		return p.settle(next.statement, p.command(next))
	case end.Kind == lex.End && len(p.branches) > 0:
		return p.settle(p.branches[0].opening, sqlerr.New(sqlerr.SyntaxError, `this \if has no \endif`))
	case !p.isActive() || p.pending.text == "":
		return nil
	}
	return p.run(p.take(), p.print)
}

// settle completes the output of a step, and prints its error unless that is done.
func (p *pass) settle(at statement, err error) error {
	if failed := cmp.Or(p.out.Flush(), p.stdout.Flush()); failed != nil {
		if p.out != p.stdout {
			_ = p.out.Close() // It has failed already.
			p.out = p.stdout
		}
		return unwritable{failed}
	}
	_, isSQL := errors.AsType[*sqlerr.Error](err)
	if !isSQL {
		return err
	}
	p.reports.print("ERROR", sqlerr.From(err), at)
	return cmp.Or(p.ctx.Err(), ErrFailed)
}

// unwritable is a failure of the output, which ends a script whatever the options say.
type unwritable struct{ error }

func (u unwritable) Error() string { return "could not write the result: " + u.error.Error() }
func (u unwritable) Unwrap() error { return u.error }

// run runs SQL, and gives use the result if it has rows.
func (p *pass) run(next statement, use func(*engine.Result) error) error {
	began := time.Now()
	err := p.execute(next, use)
	if p.noteOutcome(err); err != nil {
		p.session.Abort()
	}
	if err = p.settle(next, err); p.Timing && !errors.As(err, new(unwritable)) {
		fmt.Fprintf(p.Stderr, "Time: %.3f ms\n", time.Since(began).Seconds()*1000)
	}
	return err
}

func (p *pass) execute(next statement, use func(*engine.Result) error) error {
	if next.err != nil {
		return next.err
	}
	text := next.sql
	if text == "" {
		text = parse.Substitute(next.text, p.Variables)
		p.last = text
	}
	if p.SingleTransaction && endsTransaction(text) {
		return sqlerr.New(sqlerr.ActiveSQLTransaction, "a script cannot commit or roll back under --single-transaction")
	}
	p.streams.ctx, p.streams.inline = p.ctx, next.data
	return p.session.Run(p.ctx, text, func(result *engine.Result) (err error) {
		for _, notice := range result.Notices {
			p.reports.print(string(notice.Severity), notice.Error, next)
		}
		if result.Columns != nil {
			err = use(result)
		} else if !p.isQuiet {
			fmt.Fprintln(p.Stderr, result.Tag())
		}
		p.noteRows(result.Tag())
		return err
	})
}

// print prints rows in the style that is in force.
func (p *pass) print(result *engine.Result) error { return p.printAs(p.style, result) }

func (p *pass) printAs(style output.Style, result *engine.Result) error {
	if p.Screen != nil && p.fits && p.out == p.stdout {
		style.Screen = new(p.Screen())
	}
	return style.Print(p.out.Writer, result, p.session.Settings().Locale)
}

func endsTransaction(text string) bool {
	nodes, _ := parse.Parse(text) // Running the text reports a syntax error.
	return slices.ContainsFunc(nodes, func(node ast.Statement) bool {
		control, ok := node.(*ast.Transaction)
		return ok && (control.Kind == ast.Commit || control.Kind == ast.Rollback)
	})
}
