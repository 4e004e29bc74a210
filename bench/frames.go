package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"time"
)

// compareFrames times psycopg and pyarrow as they fetch lineitem, against DuckDB in the same Python process.
func compareFrames(ctx context.Context, o options) error {
	ours := &server{options: o, threads: o.threads}
	defer ours.stop()
	if err := ours.start(ctx); err != nil {
		return err
	}
	cmd, err := framesPython.command(ctx, o, "frames.py", ours.url, filepath.Join(o.files(), "lineitem.parquet"),
		strconv.Itoa(o.threads), strconv.Itoa(o.runs))
	if err != nil {
		return err
	}
	out, err := cmd.Output()
	if err != nil {
		return err
	}
	var fetched, made, rows, bytes int64
	if _, err := fmt.Sscan(string(out), &fetched, &made, &rows, &bytes); err != nil {
		return err
	}
	fmt.Printf("lineitem as an Arrow table: %d rows, %s\nStagecut %v, DuckDB %v, ratio %.2f\n",
		rows, formatMemory(bytes), time.Duration(fetched).Round(time.Millisecond),
		time.Duration(made).Round(time.Millisecond), float64(fetched)/float64(made))
	fmt.Println("The server's peak memory:", formatMemory(peakMemory(ours.process.Pid)))
	return nil
}
