// Package shell is the interactive prompt: a line editor in front of a [script.Runner]. It is an engine part, not
// supported API.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"golang.org/x/term"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/frontend/script"
)

// Run prompts on the process's terminal until the user leaves or ctx ends. It keeps the history in a file, unless
// that path is empty.
func Run(ctx context.Context, db *engine.Database, options script.Options, historyPath string) (err error) {
	runner, err := script.New(db, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, runner.Close()) }()
	// Between statements Ctrl-C is a key. A signal that comes then must not end the process.
	ignored := make(chan os.Signal, 1)
	signal.Notify(ignored, os.Interrupt)
	defer signal.Stop(ignored)
	s := &shell{runner: runner}
	if s.readEntry = s.plainReader(); os.Getenv("TERM") != "dumb" {
		s.readEntry = s.editor(ctx, historyPath)
	}
	for err == nil {
		var text string
		if text, err = s.read(ctx); err == nil {
			err = s.run(ctx, text)
		}
	}
	if runner.Session().Status() != engine.Idle {
		fmt.Fprintln(options.Stderr, "WARNING: the open transaction was rolled back")
	}
	if errors.Is(err, io.EOF) || errors.Is(err, script.ErrQuit) {
		return nil
	}
	return err
}

type shell struct {
	runner *script.Runner
	// readEntry returns text that is complete, or none if the user dropped it.
	readEntry func() (string, error)
}

// prompt marks a transaction as psql does.
func (s *shell) prompt() string {
	mark := map[engine.Status]string{engine.InTransaction: "*", engine.Failed: "!"}[s.runner.Session().Status()]
	return "stagecut" + mark + "> "
}

// read waits for an entry. Nothing can interrupt the editor, so if ctx ends it is left behind.
func (s *shell) read(ctx context.Context) (string, error) {
	terminal := int(os.Stdin.Fd())
	state, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	type entry struct {
		text string
		err  error
	}
	entered := make(chan entry, 1)
	go func() {
		text, err := s.readEntry()
		entered <- entry{text, err}
	}()
	select {
	case e := <-entered:
		return e.text, e.err
	case <-ctx.Done():
		fmt.Print(endBracketedPaste, "\r\n")
		return "", errors.Join(ctx.Err(), term.Restore(terminal, state))
	}
}

// plainWords are what people type who do not know the commands.
var plainWords = map[string]string{"help": `\?`, "quit": `\q`, "exit": `\q`}

func meaning(text string) string {
	if command, isPlain := plainWords[strings.ToLower(strings.Trim(text, " \t\r\n;"))]; isPlain {
		return command
	}
	return text
}

func isComplete(text string) bool { return script.IsComplete(meaning(text)) }

// run returns an error only if the shell is to end. Ctrl-C cancels the statement, and drops those after it.
func (s *shell) run(ctx context.Context, text string) error {
	interruptible, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	switch err := s.runner.Run(interruptible, script.Typed(meaning(text))); {
	case errors.Is(err, script.ErrQuit):
		return err
	case err != nil && !errors.Is(err, script.ErrFailed) && interruptible.Err() == nil:
		fmt.Fprintln(s.runner.Stderr, "ERROR:", err)
	}
	return ctx.Err()
}
