package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/internal/resource/memory"
)

// addDatabaseFlags declares the flags that shell, run and serve share.
func addDatabaseFlags(command *cobra.Command, config *engine.Config) {
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&config.FilesDir, "files", "",
		"make a table of each data file, folder of them or lake table in `DIR`, which may be s3://bucket/prefix")
	flags.StringArrayVar(&config.Iceberg, "iceberg", nil,
		"attach an Iceberg REST catalog as `NAME=URL`; may be repeated")
	config.IcebergToken, config.IcebergCredential = os.Getenv("STAGECUT_ICEBERG_TOKEN"),
		os.Getenv("STAGECUT_ICEBERG_CREDENTIAL")
	flags.StringVar(&config.DBDir, "db", "", "keep created tables in `DIR` (default: in memory, until exit)")
	flags.BoolVar(&config.ReadOnly, "read-only", false, "refuse every statement that writes a table or a file")
	flags.Func("threads", "compute on `N` threads (default: all cores)", func(text string) (err error) {
		if config.Threads, err = strconv.Atoi(text); err != nil || config.Threads < 1 || config.Threads > maxThreads {
			return errors.New("want a number from 1 to " + strconv.Itoa(maxThreads))
		}
		return nil
	})
	flags.Func("memory-limit",
		"let queries hold at most `SIZE`, such as 512MB or 4GB (default: two thirds of the memory)",
		func(text string) error {
			var ok bool
			if config.MemoryLimit, ok = settings.ParseBytes(text); !ok || config.MemoryLimit < minMemoryLimit {
				return errors.New("want a size of at least 1MB, such as 512MB or 4GB")
			}
			return nil
		})
	// The address may hold a token, so it is checked later, where no error repeats it.
	flags.StringVar(&config.Spark.Address, "spark", "",
		"let SET engine = 'spark' run queries on the cluster at `sc://HOST:PORT`")
	flags.StringArrayVar(&config.Spark.Folders, "spark-folder", nil,
		"say where the cluster finds a folder, as `DIR=URL`; may be repeated")
	flags.StringArrayVar(&config.Spark.Allowed, "spark-allow", nil,
		"let SQL on the cluster read and write under `URL`; may be repeated")
	config.Spark.Token = os.Getenv("SPARK_CONNECT_AUTHENTICATE_TOKEN")
	cobra.CheckErr(errors.Join(command.MarkFlagDirname("files"), command.MarkFlagDirname("db")))
}

const (
	maxThreads = 1024
	// minMemoryLimit catches a number whose unit was forgotten.
	minMemoryLimit = 1 << 20
)

// withDatabase opens the database for work, whose context ends at SIGINT or
// SIGTERM. A second signal kills the process.
func withDatabase(config engine.Config, work func(context.Context, *engine.Database) error) error {
	return withDatabaseUntil(config, work, os.Interrupt, syscall.SIGTERM)
}

func withDatabaseUntil(
	config engine.Config, work func(context.Context, *engine.Database) error, signals ...os.Signal,
) error {
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	context.AfterFunc(ctx, stop)
	config.MemoryLimit = cmp.Or(config.MemoryLimit, memory.DefaultLimit())
	memory.TuneRuntime(config.MemoryLimit)
	db, err := engine.Open(config)
	if err != nil {
		return failure{err}
	}
	if err := errors.Join(work(ctx, db), db.Close()); err != nil {
		return failure{err}
	}
	return nil
}
