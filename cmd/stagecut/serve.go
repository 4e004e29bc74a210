package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/frontend/pgwire"
)

func serveCommand() *cobra.Command {
	config := engine.Config{Confined: true}
	var address string
	var ui page
	var access securityFlags
	var options pgwire.Options
	command := &cobra.Command{
		Use:   "serve [flags]",
		Short: "Answer psql and PostgreSQL drivers",
		Long: `Serve the PostgreSQL protocol until SIGINT or SIGTERM. Any user and database name is
accepted. Clients can reach no file outside --files and --allow. A web page at --ui shows each query's stages.`,
		Example: `  stagecut serve --files data
  psql -h 127.0.0.1 -p 5433

  stagecut serve --db warehouse --listen 127.0.0.1:6000 --memory-limit 4GB
  stagecut serve --files data --read-only --listen :5433 --password-file pw --tls-cert cert.pem --tls-key key.pem`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if options.MaxConnections < 1 || options.DrainTimeout < 0 {
				return errors.New("--max-connections must be at least 1, and --drain-timeout cannot be negative")
			}
			security, err := access.load(command)
			if err != nil {
				return failure{err}
			}
			slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
			listener, err := security.Listen(address)
			if err == nil {
				defer listener.Close()
				err = ui.listen(security)
			}
			if errors.Is(err, pgwire.ErrExposed) {
				err = fmt.Errorf("%w\nGive --password-file or %s, or else --%s", err, passwordVariable, exposeFlag)
			}
			if err != nil {
				return failure{err}
			}
			return withDatabase(config, func(ctx context.Context, db *engine.Database) error {
				// Go notices a client's message only when it has a processor to spare, or else some 10 ms later.
				if os.Getenv("GOMAXPROCS") == "" {
					runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), db.Scheduler().Threads()+1))
				}
				address := listener.Addr().(*net.TCPAddr)
				announce(address, config)
				defer ui.serve(db, access.password, fmt.Sprintf("psql -h %s -p %d", hostOf(address), address.Port))()
				warnIfExposed(listener.Addr().(*net.TCPAddr), security)
				options.Security, options.Log = security, slog.Default()
				pgwire.Serve(ctx, listener, db, options)
				return nil
			})
		},
	}
	command.Flags().
		StringVar(&address, "listen", "127.0.0.1:5433", "listen on this `HOST:PORT`; port 0 picks a free one")
	ui.addFlags(command)
	command.Flags().IntVar(&options.MaxConnections, "max-connections", pgwire.DefaultMaxConnections,
		"refuse a client while `N` are connected")
	command.Flags().DurationVar(&options.DrainTimeout, "drain-timeout", 5*time.Second,
		"after SIGINT or SIGTERM, let running statements go on for this `TIME`")
	access.add(command)
	addDatabaseFlags(command, &config)
	command.Flags().
		StringArrayVar(&config.Allowed, "allow", nil, "let clients use the files under `URL` too; may be repeated")
	return command
}

func warnIfExposed(address *net.TCPAddr, security pgwire.Security) {
	if !address.IP.IsLoopback() && security.Password == nil {
		slog.Warn("anyone who can reach this address can use it", "address", address)
	}
	if !address.IP.IsLoopback() && security.Certificate == nil {
		slog.Warn("queries and rows cross the network unencrypted; --tls-cert and --tls-key prevent that",
			"address", address)
	}
}

func announce(address *net.TCPAddr, config engine.Config) {
	fmt.Printf("Stagecut is listening on %s\nConnect with: psql -h %s -p %d\n", address, hostOf(address), address.Port)
	if config.DBDir == "" && !config.ReadOnly {
		fmt.Println("Created tables last only until exit; --db DIR keeps them.")
	}
}
