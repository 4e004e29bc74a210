package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/frontend/script"
	"github.com/stagecut/stagecut/frontend/script/output"
)

func runCommand() *cobra.Command {
	var config engine.Config
	var options script.Options
	// commands holds each -c under the number of files that precede it.
	commands := map[int][]string{}
	command := &cobra.Command{
		Use:   "run [flags] (-c SQL | FILE... | -)",
		Short: "Run SQL and print its rows",
		Long: `Run SQL from -c, from files or from standard input, in the order given and in one session.
Rows go to standard output and all else to standard error. The first error stops the run.`,
		Example: `  stagecut run --files data -c "SELECT status, count(*) FROM orders GROUP BY status"
  stagecut run --files data --format csv -v since=2024-01-01 report.sql > report.csv
  stagecut run --db warehouse --single-transaction schema.sql load.sql
  stagecut run --files data -c "EXPLAIN (ANALYZE, FORMAT HTML) SELECT count(*) FROM orders" > plan.html
  cat orders.csv | stagecut run -c "SELECT count(*) FROM read_csv('/dev/stdin')"
  echo "SELECT 1 AS one" | stagecut run --format json`,
		RunE: func(_ *cobra.Command, paths []string) error {
			if len(paths)+len(commands) == 0 {
				if info, err := os.Stdin.Stat(); err != nil || info.Mode()&os.ModeCharDevice != 0 {
					return errors.New("nothing to run: give -c SQL, a file, or a script on standard input")
				}
				paths = []string{"-"}
			}
			options.Stdin, options.Terminal = os.Stdin, terminal()
			return runScripts(config, options, commands, paths)
		},
	}
	flags := command.Flags()
	flags.FuncP("command", "c", "run the statements in `SQL` (repeatable)", func(text string) error {
		commands[flags.NArg()] = append(commands[flags.NArg()], text)
		return nil
	})
	addScriptFlags(command, &options)
	flags.BoolVar(&options.ContinueOnError, "continue-on-error", false, "go on after an error, and still exit with 1")
	flags.BoolVar(&options.SingleTransaction, "single-transaction", false, "commit only if every statement succeeds")
	command.MarkFlagsMutuallyExclusive("continue-on-error", "single-transaction")
	addDatabaseFlags(command, &config)
	return command
}

// addScriptFlags declares the flags that run and shell share, and sets the options' defaults.
func addScriptFlags(command *cobra.Command, options *script.Options) {
	*options = script.Options{
		Format: output.Table, Variables: map[string]string{}, Stdout: os.Stdout, Stderr: os.Stderr,
	}
	flags := command.Flags()
	flags.Func("format", "print rows in this `FORMAT`: table (default), csv or json", func(name string) error {
		if options.Format = output.Named(name); options.Format == "" {
			return errors.New("want table, csv or json")
		}
		return nil
	})
	flags.FuncP("variable", "v", "set `NAME=VALUE` for :NAME, :'NAME' and :\"NAME\" (repeatable)",
		func(text string) error {
			name, value, hasValue := strings.Cut(text, "=")
			if !hasValue || !script.IsVariable(name) {
				return errors.New("want NAME=VALUE, the name of letters, digits and underscores")
			}
			options.Variables[name] = value
			return nil
		})
	flags.BoolVar(&options.Timing, "timing", false, "print how long each statement takes")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("format",
		cobra.FixedCompletions([]string{"table", "csv", "json"}, cobra.ShellCompDirectiveNoFileComp)))
}

func runScripts(config engine.Config, options script.Options, commands map[int][]string, paths []string) error {
	sources, err := readSources(commands, paths)
	if err != nil {
		return failure{err}
	}
	return withDatabase(config, func(ctx context.Context, db *engine.Database) error {
		return script.Run(ctx, db, sources, options)
	})
}

// terminal returns nil unless progress can be shown. The reader of a pipe, such as less, may be using the screen.
func terminal() *script.Terminal {
	stderr := int(os.Stderr.Fd())
	info, err := os.Stdout.Stat()
	if err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0 || !term.IsTerminal(stderr) ||
		os.Getenv("TERM") == "dumb" {
		return nil
	}
	return &script.Terminal{HasStdout: term.IsTerminal(int(os.Stdout.Fd())), Width: func() int {
		width, _, _ := term.GetSize(stderr) // It is 0 if unknown.
		return cmp.Or(width, 80)
	}}
}

// readSources loads every script before any runs, in the order of the command line.
func readSources(commands map[int][]string, paths []string) (sources []script.Source, err error) {
	count := 0
	for i := 0; ; i++ {
		for _, text := range commands[i] {
			name := "<command>"
			if count++; count > 1 {
				name = fmt.Sprintf("<command %d>", count)
			}
			sources = append(sources, script.Source{Name: name, Text: text})
		}
		if i == len(paths) {
			return sources, nil
		}
		source, err := script.Read(paths[i], os.Stdin)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
	}
}
