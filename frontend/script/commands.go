package script

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/frontend/script/output"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// command is one of psql's commands.
type command struct {
	// names are divided by blanks. Usage and help make its line in \?, unless they are empty.
	names, usage, help string
	run                func(*pass, call) error
	// most is how many arguments it takes.
	most int
	// takesLine makes the rest of the line its one argument, as takesPipe does if that begins with a bar.
	takesLine, takesPipe bool
	// endsSQL says that it ends a statement, as a semicolon does.
	endsSQL bool
	// isBranch says that it counts in a branch that is not taken too.
	isBranch bool
}

const many = math.MaxInt

func commandList() []command {
	return slices.Concat([]command{
		{names: "q quit", usage: `\q`, help: "leave the shell, or end this script", run: (*pass).quit},
		{names: "?", usage: `\?`, help: "list these commands", run: (*pass).help},
		{names: "d d+", usage: `\d[+] [PATTERN]`, help: "list the relations, or describe those that match",
			run: (*pass).describe, most: 1},
	}, listCommands(), []command{
		{names: "i include ir include_relative", usage: `\i FILE, \ir FILE`,
			help: `run a script; \ir starts beside this one`, run: (*pass).include, most: 1},
		{names: "o out", usage: `\o [FILE | |PROGRAM]`, help: "send rows there from now on, or back here",
			run: (*pass).redirect, most: 1, takesPipe: true},
		{names: "copy", usage: `\copy ...`, help: "COPY with a file as this process finds it",
			run: (*pass).copy, most: 1, takesLine: true},
		{names: "g gx", usage: `\g, \gx [FILE | |PROGRAM]`, help: `run the statement, or the last again; \gx expands`,
			run: (*pass).send, most: 1, takesPipe: true, endsSQL: true},
		{names: "gset", usage: `\gset [PREFIX]`, help: "run the query, and keep its one row in variables",
			run: (*pass).sendToVariables, most: 1, endsSQL: true},
		{names: "gexec", usage: `\gexec`, help: "run the query, and then each of its values",
			run: (*pass).sendAndExecute, endsSQL: true},
		{names: "r reset", usage: `\r`, help: "drop the statement", run: (*pass).reset, endsSQL: true},
		{names: "set", usage: `\set [NAME [VALUE]]`, help: "set a variable, or list them",
			run: (*pass).set, most: many},
		{names: "unset", usage: `\unset NAME`, help: "drop a variable", run: (*pass).unset, most: 1},
		{names: "echo qecho warn", usage: `\echo, \qecho, \warn TEXT`,
			help: "print on standard output, with the rows, or on standard error", run: (*pass).echo, most: many},
		{names: "if elif else endif", usage: `\if, \elif, \else, \endif`, help: "run a part only if a value is true",
			run: (*pass).branch, most: many, isBranch: true},
		{names: "timing", usage: `\timing [on|off]`, help: "print how long each statement takes",
			run: (*pass).setTiming, most: 1},
		{names: "x", usage: `\x [on|off|auto]`, help: "print each value on a line of its own",
			run: (*pass).setExpanded, most: 1},
		{names: "fit", usage: `\fit [on|off]`, help: "cut tables to fit the shell's terminal",
			run: (*pass).setFit, most: 1},
		{names: "pset", usage: `\pset OPTION VALUE`, help: "set format (table, csv, json), null, footer or expanded",
			run: (*pass).setStyle, most: 2},
		{names: "!", usage: `\! [PROGRAM]`, help: "run a program; only at the prompt, as pipes are",
			run: (*pass).escape, most: 1, takesLine: true},
		{names: "restrict unrestrict", run: (*pass).restrict, most: 1},
	})
}

// commands has them by name. It is filled by init, since some of them read it.
var commands = map[string]command{}

func init() {
	for _, c := range commandList() {
		for name := range strings.FieldsSeq(c.names) {
			commands[name] = c
		}
	}
}

// Commands lists the names of psql's commands that a script may have, without their backslashes.
func Commands() []string { return slices.Sorted(maps.Keys(commands)) }

func (p *pass) command(c call) error {
	known, isKnown := commands[c.name]
	switch {
	case p.restriction != "" && c.name != "unrestrict":
		return sqlerr.New(sqlerr.InsufficientPrivilege,
			`backslash commands are restricted; only \unrestrict is allowed`)
	case known.isBranch:
	case !p.isActive():
		return nil
	case !isKnown:
		return sqlerr.Unsupported(`the command \%s`, c.name).WithHint(`\? lists the commands.`).At(0)
	case c.err != nil:
		return c.err
	case len(c.args) > known.most && c.word(known.most) != "":
		return c.invalid("extra argument %q", c.args[known.most])
	}
	return known.run(p, c)
}

func (p *pass) quit(call) error { return ErrQuit }

func (p *pass) help(call) error {
	for _, c := range commandList() {
		if c.help != "" {
			fmt.Fprintf(p.stdout, "  %-26s %s\n", c.usage, c.help)
		}
	}
	return nil
}

// maxDepth stops a script that includes itself.
const maxDepth = 64

func (p *pass) include(c call) error {
	path := expandHome(c.word(0))
	switch {
	case path == "":
		return c.invalid("missing the name of a file")
	case p.depth == maxDepth:
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "scripts include one another more than %d deep", maxDepth)
	case path == "-":
		return sqlerr.Unsupported("including standard input")
	case (c.name == "ir" || c.name == "include_relative") && !filepath.IsAbs(path):
		path = filepath.Join(filepath.Dir(p.Name), path)
	}
	source, err := Read(path, nil)
	if err != nil {
		return fileError(err)
	}
	return p.Run(p.ctx, source)
}

// query returns the statement that a command such as \g ends, or else the one before.
func (p *pass) query(c call) statement {
	if p.pending.text != "" {
		return p.take()
	}
	if c.sql = p.last; c.sql == "" {
		c.err = c.invalid("there is no statement to run")
	}
	return c.statement
}

func (p *pass) send(c call) error {
	next, style := p.query(c), p.style
	if c.name == "gx" {
		style.Expanded = output.Always
	}
	run := func() error {
		return p.run(next, func(result *engine.Result) error { return p.printAs(style, result) })
	}
	if strings.HasPrefix(c.word(0), "(") {
		return sqlerr.Unsupported(`an option of \%s`, c.name).WithHint(`Use \pset.`)
	} else if c.word(0) == "" {
		return run()
	}
	to, err := p.open(c)
	if err != nil {
		return err
	}
	return p.sendingTo(to, run)
}

// maxExecuted is how many rows \gexec holds.
const maxExecuted = 1_000_000

func (p *pass) sendAndExecute(c call) (outcome error) {
	var rows [][]*string
	err := p.run(p.query(c), func(result *engine.Result) (err error) {
		if rows, err = output.Texts(result, p.session.Settings().Locale, maxExecuted); len(rows) > maxExecuted {
			err = sqlerr.New(sqlerr.ProgramLimitExceeded, `\gexec takes at most %d rows`, maxExecuted)
		}
		return err
	})
	for _, text := range slices.Concat(rows...) {
		if errors.Is(err, ErrFailed) && p.ContinueOnError && c.sql != "" {
			outcome, err = err, nil
		}
		if text != nil && *text != "" && err == nil {
			c.sql = *text
			err = p.run(c.statement, p.print)
		}
	}
	return cmp.Or(err, outcome)
}

func (p *pass) reset(call) error {
	p.pending = statement{}
	return nil
}

func (p *pass) echo(c call) error {
	to := map[string]io.Writer{"echo": p.stdout, "qecho": p.out, "warn": p.Stderr}[c.name]
	if len(c.args) > 0 && c.args[0] == "-n" {
		fmt.Fprint(to, strings.Join(c.args[1:], " "))
	} else {
		fmt.Fprintln(to, strings.Join(c.args, " "))
	}
	return nil
}

// restrict follows pg_dump, which refuses all commands between two such lines, so that no name in a dump can be one.
func (p *pass) restrict(c call) error {
	switch key := c.word(0); {
	case key == "":
		return c.invalid("missing the key")
	case c.name == "restrict":
		p.restriction = key
	case p.restriction == "":
		return c.invalid("not currently in restricted mode")
	case key != p.restriction:
		return c.invalid("wrong key")
	default:
		p.restriction = ""
	}
	return nil
}
