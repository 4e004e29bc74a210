package shell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reeflective/readline"
	"github.com/reeflective/readline/inputrc"
	"github.com/rivo/uniseg"
	"golang.org/x/term"

	"github.com/stagecut/stagecut/sql/parse"
)

const endBracketedPaste = "\x1b[?2004l"

// editorOptions replace the library's and those of ~/.inputrc.
var editorOptions = map[string]bool{
	// A tab in pasted text is then no request to complete.
	"enable-bracketed-paste": true,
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
	editor.Prompt.Primary(func() string { return withRoomBelow(s.prompt(), string(*editor.Line())) })
	editor.AcceptMultiline = func(text []rune) bool { return isComplete(string(text)) }
	s.bindKeys(ctx, editor)
	if historyPath != "" {
		saved, _ := readline.NewHistoryFromFile(historyPath) // The first entry makes the file.
		editor.History.Add("history", discreet{saved})
	}
	return func() (string, error) {
		text, err := editor.Readline()
		if editor.Line().Set(); errors.Is(err, readline.ErrInterrupt) {
			return "", nil
		}
		return text, err
	}
}

// withRoomBelow returns a prompt that first scrolls until an entry and one more line fit below it. The editor needs
// that line, and does not know where the screen ends unless it asks the terminal.
func withRoomBelow(prompt, entry string) string {
	width, height, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || width == 0 || height < 2 {
		return prompt
	}
	lines := 0
	for line := range strings.SplitSeq(entry, "\n") {
		lines += 1 + (len(prompt)+uniseg.StringWidth(strings.ReplaceAll(line, "\t", "     ")))/width
	}
	lines = min(lines, height-1)
	return fmt.Sprintf("%s\x1b[%dA%s", strings.Repeat("\x1bD", lines), lines, prompt)
}

// keys have commands other than the library gives them. The arrows move within an entry before they leave it.
var keys = map[string]string{
	`\t`: "complete", `\C-c`: "drop-entry",
	`\M-[A`: "up-line-or-history", `\M-OA`: "up-line-or-history",
	`\M-[B`: "down-line-or-history", `\M-OB`: "down-line-or-history",
}

func (s *shell) bindKeys(ctx context.Context, editor *readline.Shell) {
	insertASCII := editor.Keymap.Commands()["self-insert"]
	editor.Keymap.Register(map[string]func(){
		// The library's own can neither add quotes to what is typed nor replace letters outside ASCII.
		"complete": func() { s.completeAtCursor(ctx, editor) },
		// The library's abort does nothing if further keys are waiting, which would then join the entry.
		"drop-entry": func() {
			editor.Display.AcceptLine()
			editor.History.Accept(false, false, readline.ErrInterrupt)
		},
		// The library's own drops accents that follow their letter, and moves the cursor too far past a wide one.
		"self-insert": func() {
			if typed := editor.Keys.Caller(); len(string(typed)) > len(typed) {
				editor.Cursor().InsertAt(typed...)
			} else {
				insertASCII()
			}
		},
	})
	for _, keymap := range []string{"emacs", "vi-insert"} {
		for key, command := range keys {
			_ = editor.Config.Bind(keymap, inputrc.Unescape(key), command, false) // It takes any key.
		}
	}
}

// maxListed is how many candidates are shown.
const maxListed = 40

// completeAtCursor inserts what all candidates begin with, and lists them if there are several.
func (s *shell) completeAtCursor(ctx context.Context, editor *readline.Shell) {
	line, at := editor.Line(), editor.Cursor().Pos()
	typed, candidates := complete(ctx, s.runner.Session(), string((*line)[:at]), string((*line)[at:]))
	if len(candidates) == 0 {
		return
	}
	shared, start := []rune(candidates[0]), at-utf8.RuneCountInString(typed)
	for _, candidate := range candidates {
		for !strings.HasPrefix(candidate, string(shared)) {
			shared = shared[:len(shared)-1]
		}
	}
	if len(shared) >= at-start {
		line.Set(slices.Concat((*line)[:start], shared, (*line)[at:])...)
		editor.Cursor().Set(start + len(shared))
	}
	if more := len(candidates) - maxListed; more > 0 {
		candidates = append(candidates[:maxListed], fmt.Sprintf("and %d more", more))
	}
	if len(candidates) > 1 {
		editor.Hint.SetTemporary(strings.Join(candidates, "  "))
	}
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
