// Command stagecut answers analytic SQL over Parquet and CSV files.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/stagecut/stagecut/frontend/script"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Exit codes. The last two are what a shell reports for SIGINT and SIGPIPE.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
	exitClosedPipe  = 141
)

// failure is an error from doing the work. Any other is in the command line.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func main() {
	// A write to a closed pipe then fails, so the database is still closed properly.
	signal.Ignore(syscall.SIGPIPE)
	root := &cobra.Command{
		Use:   "stagecut",
		Short: "Stagecut answers analytic SQL over Parquet and CSV files.",
		Example: `  stagecut shell --files data
  stagecut run --files data -c "SELECT count(*) FROM orders"
  stagecut serve --files data
  source <(stagecut completion bash)`,
		Version: versionText(), SilenceUsage: true, SilenceErrors: true,
	}
	root.SetVersionTemplate("stagecut {{.Version}}\n")
	root.AddCommand(shellCommand(), runCommand(), serveCommand(), versionCommand())
	os.Exit(exitCode(root.ExecuteC()))
}

// exitCode also prints the error, unless that was done or nobody is listening.
func exitCode(command *cobra.Command, err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, syscall.EPIPE):
		return exitClosedPipe
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case errors.Is(err, script.ErrFailed):
		return exitFailed
	case errors.As(err, &failure{}):
		fmt.Fprintf(os.Stderr, "stagecut: %v%s\n", err, script.Advice(sqlerr.From(err)))
		return exitFailed
	}
	fmt.Fprintf(os.Stderr, "stagecut: %v\nSee '%s --help'.\n", err, command.CommandPath())
	return exitUsage
}
