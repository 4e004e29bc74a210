package engine_test

import (
	"errors"
	"flag"
	"io"
	"os"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/resource/memory"
)

var (
	benchFiles  = flag.String("files", "", "the folder of BenchmarkScript's tables")
	benchDB     = flag.String("db", "", "the database of BenchmarkScript's tables")
	benchScript = flag.String("script", "", "the SQL file that BenchmarkScript runs")
)

// BenchmarkScript is how profiles of queries are taken; see bench/README.md.
func BenchmarkScript(b *testing.B) {
	if *benchScript == "" {
		b.Skip("no -script")
	}
	script, err := os.ReadFile(*benchScript)
	if err != nil {
		b.Fatal(err)
	}
	memory.TuneRuntime(0)
	session := benchSession(b, engine.Config{FilesDir: *benchFiles, DBDir: *benchDB})
	b.ReportAllocs()
	for b.Loop() {
		err := session.Run(b.Context(), string(script), func(result *engine.Result) (err error) {
			for err == nil {
				_, err = result.Next()
			}
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		})
		if err != nil {
			b.Fatal(err)
		}
	}
}

func benchSession(b *testing.B, config engine.Config) *engine.Session {
	db, err := engine.Open(config)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { db.Close() })
	session, err := db.NewSession(engine.SessionOptions{})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(session.Close)
	return session
}
