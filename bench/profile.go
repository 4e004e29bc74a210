package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// profile runs the queries in the engine's own Go benchmark, which can take a CPU profile.
func profile(ctx context.Context, o options, queries []query) error {
	scratch, err := os.MkdirTemp("", "stagecut-profile-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	statements := o.settings
	for _, q := range queries {
		statements = append(statements, q.text)
	}
	script := filepath.Join(scratch, "script.sql")
	files, filesErr := filepath.Abs(o.source()[1])
	output, outputErr := filepath.Abs(o.profile)
	if err := errors.Join(filesErr, outputErr,
		os.WriteFile(script, []byte(strings.Join(statements, "\n;\n")), 0o600)); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "go", "test", "./engine", "-run", "^$", "-bench", "^BenchmarkScript$",
		fmt.Sprintf("-benchtime=%dx", o.runs), fmt.Sprintf("-cpu=%d", o.threads), "-cpuprofile", output,
		"-o", filepath.Join(scratch, "engine.test"), "-args", o.source()[0], files, "-script", script)
	cmd.Dir, cmd.Stdout, cmd.Stderr = "..", os.Stdout, os.Stderr
	return cmd.Run()
}
