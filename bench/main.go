// Bench times Stagecut beside DuckDB on the same Parquet files, and checks
// Stagecut's rows against DuckDB's. It drives the built binary as a client would.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

type options struct {
	suite    string
	scale    float64
	data     string
	queries  []int
	stagecut string
	via      string
	ui       string
	settings []string // SET statements
	threads  int
	cores    int
	runs     int
	timeout  time.Duration
	check    bool
	scaling  bool
	generate bool
	cached   bool
	stored   bool
	cold     bool
	layout   string
	script   string
	peers    []string
	profile  string
	chart    string
	wire     bool
	frames   bool
	writes   bool
	lake     bool
	bucket   string // where -lake has the files
	postgres string
	spark    string
	stress   stressOptions
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	o, err := parseFlags()
	if err == nil {
		err = run(ctx, o)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseFlags() (options, error) {
	var o options
	flag.StringVar(&o.suite, "suite", "tpch", "the suite: "+suiteNames())
	flag.Float64Var(&o.scale, "sf", 1, "the scale factor")
	flag.StringVar(&o.data, "data", "data", "the `folder` that keeps generated files")
	flag.Func("queries", "run only these `numbers`, such as 1,6,9", o.addQueries)
	flag.StringVar(&o.stagecut, "stagecut", "../bin/stagecut", "the `path` of the binary to measure")
	flag.StringVar(&o.via, "via", "wire", "how to reach Stagecut: wire, or run or psql, which imply -check")
	flag.Func("set", "a Stagecut setting as `name=value`; may be repeated", o.addSetting)
	flag.IntVar(&o.threads, "threads", runtime.GOMAXPROCS(0), "threads for each engine")
	flag.IntVar(&o.cores, "cores", 0, "measure the CPU time of so many threads, and model so many cores")
	flag.IntVar(&o.runs, "runs", 5, "timed runs after the warm-up; the best is reported")
	flag.DurationVar(&o.timeout, "timeout", 5*time.Minute, "fail a query that takes Stagecut longer")
	flag.StringVar(&o.ui, "ui", "127.0.0.1:0",
		"the server's --ui `address`; off shows what recording for the page costs")
	flag.BoolVar(&o.check, "check", false, "check answers and time nothing")
	flag.BoolVar(&o.scaling, "scaling", false, "time Stagecut at -threads against itself at one thread")
	flag.BoolVar(&o.generate, "generate", false, "generate the suite's files and stop")
	flag.BoolVar(&o.cached, "cached", false, "time CACHE TABLE against DuckDB's in-memory tables")
	flag.BoolVar(&o.stored, "stored", false, "time tables under --db against DuckDB's database file")
	flag.BoolVar(&o.cold, "cold", false, "with -stored, start both engines afresh for each run")
	flag.StringVar(&o.layout, "layout", "", "have the files written again by polars or pyarrow, or as small ones")
	flag.StringVar(&o.script, "script", "", "run the queries of this `file` on the suite's tables")
	flag.BoolFunc("peers", "time Polars and DataFusion too, on the queries that they run", func(string) error {
		o.peers = []string{"polars", "datafusion"}
		return nil
	})
	flag.StringVar(&o.profile, "profile", "",
		"write a CPU profile of Stagecut on the queries to `file`, and time nothing")
	flag.StringVar(&o.chart, "chart", "", "draw the ratios in an SVG `file`")
	flag.BoolVar(&o.wire, "wire", false, "time streaming rows and a prepared statement against PostgreSQL")
	flag.BoolVar(&o.frames, "frames", false, "time fetching lineitem as an Arrow table in Python against DuckDB")
	flag.BoolVar(&o.writes, "writes", false, "time changes of a keyed table against DuckDB's database file")
	flag.BoolVar(&o.lake, "lake", false, "time the files on a slow S3 server against the same on disk")
	flag.StringVar(&o.postgres, "postgres", "/usr/lib/postgresql/15/bin",
		"the `folder` of PostgreSQL's programs, for -wire")
	flag.StringVar(&o.spark, "spark", "", "set Stagecut against itself on the Spark cluster at `sc://HOST:PORT`")
	o.stress.declare()
	flag.Parse()

	o.check = o.check || o.via != "wire"
	return o, o.validate()
}

func (o *options) validate() error {
	_, known := suites[o.suite]
	switch {
	case flag.NArg() > 0:
		return fmt.Errorf("unexpected argument %q", flag.Arg(0))
	case !known:
		return fmt.Errorf("-suite is one of %s, not %q", suiteNames(), o.suite)
	case o.via != "wire" && o.via != "run" && o.via != "psql":
		return fmt.Errorf("-via is wire, run or psql, not %q", o.via)
	case o.scale <= 0 || o.threads <= 0 || o.runs <= 0 || o.timeout <= 0:
		return errors.New("-sf, -threads, -runs and -timeout must be positive")
	case (o.wire || o.frames) && (o.suite != "tpch" || o.check || o.scaling || o.cached):
		return errors.New("-wire and -frames time TPC-H's files, so they go with no other suite or mode")
	case o.spark != "" && (o.scaling || o.cached || o.wire || o.via != "wire"):
		return errors.New("-spark goes with no other mode than -check")
	case !slices.Contains([]string{"", "polars", "pyarrow", "small"}, o.layout):
		return fmt.Errorf("-layout is polars, pyarrow or small, not %q", o.layout)
	case o.cold && !o.stored:
		return errors.New("-cold needs -stored")
	case o.scaling && o.check:
		return errors.New("-scaling measures time, so it goes with neither -check nor -via")
	}
	return nil
}

func (o *options) addQueries(list string) error {
	for item := range strings.SplitSeq(list, ",") {
		number, err := strconv.Atoi(strings.TrimSpace(item))
		if err != nil {
			return fmt.Errorf("%q is not a number", item)
		}
		o.queries = append(o.queries, number)
	}
	return nil
}

func (o *options) addSetting(setting string) error {
	name, value, ok := strings.Cut(setting, "=")
	if !ok {
		return errors.New("want name=value")
	}
	o.settings = append(o.settings, fmt.Sprintf("SET %s = %s", name, quote(value)))
	return nil
}

// quote makes a SQL string literal.
func quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}
