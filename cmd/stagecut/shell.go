package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/frontend/pgwire"
	"github.com/stagecut/stagecut/frontend/script"
	"github.com/stagecut/stagecut/frontend/script/output"
	"github.com/stagecut/stagecut/frontend/shell"
)

const historyVariable = "STAGECUT_HISTORY"

func shellCommand() *cobra.Command {
	var config engine.Config
	var options script.Options
	var ui page
	command := &cobra.Command{
		Use:   "shell [flags]",
		Short: "Explore data at a prompt",
		Long: `Prompt for SQL and psql's commands, with history and completion. \? lists the commands.
The history is kept in ~/.stagecut_history, or in the file that ` + historyVariable + ` names.`,
		Example: `  stagecut shell --files data
  stagecut shell --db warehouse --ui`,
		Args: func(command *cobra.Command, args []string) error {
			// A flag whose value may be left out takes it only after =, and serve's takes it after a space too.
			if len(args) == 1 && ui.address == defaultPageAddress {
				ui.address = args[0]
				return nil
			}
			return cobra.NoArgs(command, args)
		},
		RunE: func(*cobra.Command, []string) error {
			if !term.IsTerminal(int(os.Stdin.Fd())) {
				return runScripts(config, options, nil, []string{"-"})
			}
			// The log of slow queries would run into the rows.
			slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
			if err := ui.listen(pgwire.Security{}); err != nil {
				return failure{err}
			}
			if options.Terminal = terminal(); term.IsTerminal(int(os.Stdout.Fd())) {
				options.Screen = screen
			}
			return withDatabaseUntil(config, func(ctx context.Context, db *engine.Database) error {
				fmt.Printf("Stagecut %s\nEnd a statement with a semicolon. \\? lists the commands, and \\q leaves.\n",
					versionText())
				defer ui.serve(db, "", "")()
				return shell.Run(ctx, db, options, historyPath())
			}, syscall.SIGTERM, syscall.SIGHUP)
		},
	}
	addScriptFlags(command, &options)
	command.Flags().StringVar(&ui.address, "ui", "off", "serve the web page, on this `HOST:PORT` if one is given")
	command.Flags().Lookup("ui").NoOptDefVal = defaultPageAddress
	addDatabaseFlags(command, &config)
	return command
}

const defaultPageAddress = "127.0.0.1:4040"

func screen() output.Screen {
	width, height, _ := term.GetSize(int(os.Stdout.Fd())) // They are 0 if unknown.
	return output.Screen{Width: cmp.Or(width, 80), Height: cmp.Or(height, 24)}
}

// historyPath returns "" if no history is to be kept.
func historyPath() string {
	if path, isSet := os.LookupEnv(historyVariable); isSet {
		return path
	}
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, ".stagecut_history")
	}
	return ""
}
