package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"

	"github.com/spf13/cobra"

	"github.com/stagecut/stagecut/internal/engine"
	"github.com/stagecut/stagecut/internal/pgwire"
)

func serveCommand() *cobra.Command {
	config := engine.Config{Confined: true}
	var address, ui string
	command := &cobra.Command{
		Use:   "serve [flags]",
		Short: "Answer psql and PostgreSQL drivers",
		Long: `Serve the PostgreSQL protocol until SIGINT or SIGTERM. Any user and database name is
accepted, without a password. Clients can reach no file outside --files.`,
		Example: `  stagecut serve --files data
  psql -h 127.0.0.1 -p 5433

  stagecut serve --db warehouse --listen 127.0.0.1:6000 --memory-limit 4GB`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if ui != "off" {
				return errors.New("the web page is not supported: --ui accepts only off")
			}
			listener, err := pgwire.Listen(address)
			if err != nil {
				return failure{err}
			}
			defer listener.Close()
			slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
			return withDatabase(config, func(ctx context.Context, db *engine.Database) error {
				announce(listener.Addr().(*net.TCPAddr), config)
				pgwire.Serve(ctx, listener, db, slog.Default())
				return nil
			})
		},
	}
	command.Flags().StringVar(&address, "listen", "127.0.0.1:5433", "listen on this loopback `HOST:PORT`; port 0 picks a free one")
	command.Flags().StringVar(&ui, "ui", "off", "accepts only `off`")
	addDatabaseFlags(command, &config)
	return command
}

func announce(address *net.TCPAddr, config engine.Config) {
	fmt.Printf("Stagecut is listening on %s\nConnect with: psql -h %s -p %d\n", address, address.IP, address.Port)
	if config.DBDir == "" {
		fmt.Println("Created tables last only until exit; --db DIR keeps them.")
	}
}
