package shell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/reeflective/readline"
	"github.com/reeflective/readline/inputrc"

	"github.com/stagecut/stagecut/sql/parse"
)

const endBracketedPaste = "\x1b[?2004l"

// editorOptions replace the library's and those of ~/.inputrc.
var editorOptions = map[string]bool{
	// A tab in pasted text is then no request to complete.
	"enable-bracketed-paste": true,
	"completion-ignore-case": true,
	// Tab inserts what all candidates share, and lists them.
	"menu-complete-display-prefix": true,
	// Letters such as é are text, and not keys pressed with Alt.
	"convert-meta": false,
	// A terminal that does not answer would hang the editor, and keys that come with an answer are lost.
	"cursor-position-probe": false,
}

func (s *shell) editor(ctx context.Context, historyPath string) func() (string, error) {
	editor := readline.NewShell(inputrc.WithApp("stagecut"))
	for name, value := range editorOptions {
		_ = editor.Config.Set(name, value) // It takes any name.
	}
	editor.Prompt.Primary(s.prompt)
	editor.AcceptMultiline = func(text []rune) bool { return isComplete(string(text)) }
	editor.Completer = func(text []rune, cursor int) readline.Completions {
		typed, candidates := complete(ctx, s.runner.Session(), string(text[:cursor]), string(text[cursor:]))
		return offer(string(text[:cursor]), typed, candidates)
	}
	if historyPath != "" {
		saved, _ := readline.NewHistoryFromFile(historyPath) // The first entry makes the file.
		editor.History.Add("history", discreet{saved})
	}
	return func() (string, error) {
		text, err := editor.Readline()
		if errors.Is(err, readline.ErrInterrupt) {
			return "", nil
		}
		return text, err
	}
}

// offer hands the editor candidates for the typed end of a text.
func offer(text, typed string, candidates []string) readline.Completions {
	if typed == "" { // The editor then replaces all since the last blank.
		lead := text[1+strings.LastIndexAny(text, " \t\n"):]
		return readline.CompleteValues(candidates...).Prefix(lead).NoSpace()
	}
	completions := readline.CompleteValues(candidates...).NoSpace()
	completions.PREFIX = typed
	return completions
}

// maxSavedBytes keeps a line of the history's file short enough for the library to read it again.
const maxSavedBytes = 8 << 10

// discreet is a history without passwords, and without entries that begin with a space.
type discreet struct{ readline.History }

func (d discreet) Write(text string) (int, error) {
	if strings.HasPrefix(text, " ") && !strings.Contains(text, "\n") || len(text) > maxSavedBytes {
		return d.Len(), nil
	}
	return d.History.Write(parse.Redact(text))
}

// plainReader is for a terminal that cannot move its cursor.
func (s *shell) plainReader() func() (string, error) {
	lines := bufio.NewReader(os.Stdin)
	return func() (text string, _ error) {
		for prompt := s.prompt(); text == "" || !isComplete(text); prompt = "... " {
			fmt.Print(prompt)
			line, err := lines.ReadString('\n')
			if err != nil {
				return "", err
			}
			text += line
		}
		return text, nil
	}
}
