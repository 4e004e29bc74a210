package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// report prints each query's line as it ends, above a progress bar, and then the totals.
type report struct {
	out      io.Writer
	options  options
	progress *progressbar.ProgressBar
	ours     string // the two sides' names
	rival    string
	passed   []outcome
	failed   []string
}

type outcome struct {
	name  string
	ratio float64
	best  timing
}

func newReport(out io.Writer, o options, queries int) *report {
	r := &report{out: out, options: o, ours: "Stagecut", rival: "DuckDB"}
	r.progress = progressbar.NewOptions(queries,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionShowCount(),
		progressbar.OptionClearOnFinish())
	fmt.Fprintf(out, "%s, ", o.title())
	if o.check && o.spark != "" {
		fmt.Fprint(out, "answers on Spark against the local engine's, and those against DuckDB's\n\n")
		return r
	} else if o.check {
		fmt.Fprintf(out, "answers via %s against DuckDB's\n\n", o.via)
		return r
	}
	ratio := "ratio"
	if o.scaling {
		r.ours, r.rival, ratio = fmt.Sprintf("%d threads", o.threads), "1 thread", "speed-up"
	}
	if o.spark != "" {
		r.ours, r.rival, ratio = "local", "Spark", "speed-up"
	}
	fmt.Fprintf(out, "best of %d runs after a warm-up\n\n%-6s %12s %12s %9s", o.runs, "query", r.ours, r.rival, ratio)
	for _, name := range o.peers {
		fmt.Fprintf(out, " %12s", name)
	}
	fmt.Fprintln(out)
	return r
}

func (r *report) begin(name string) {
	r.progress.Describe(name)
	_ = r.progress.Set(len(r.passed) + len(r.failed))
}

func (r *report) add(name string, best timing, err error) {
	_ = r.progress.Clear()
	switch {
	case err != nil:
		r.failed = append(r.failed, name)
		fmt.Fprintf(r.out, "%-6s FAILED: %v\n", name, err)
	case r.options.check:
		r.passed = append(r.passed, outcome{name: name})
		fmt.Fprintf(r.out, "%-6s ok\n", name)
	default:
		ours, rival := best.ours.Seconds()*1e3, best.rival.Seconds()*1e3
		ratio := ours / rival
		if r.options.againstItself() {
			ratio = rival / ours
		}
		r.passed = append(r.passed, outcome{name, ratio, best})
		fmt.Fprintf(r.out, "%-6s %9.1f ms %9.1f ms %9.2f", name, ours, rival, ratio)
		if threads := float64(r.options.threads); r.options.scaling && threads > 1 {
			// The share of the work that Amdahl's law would take to be serial, given this speed-up.
			fmt.Fprintf(r.out, "   %3.0f%% serial", 100*max(threads/ratio-1, 0)/(threads-1))
		}
		for _, elapsed := range best.peers {
			if elapsed == 0 {
				fmt.Fprintf(r.out, " %12s", "-")
			} else {
				fmt.Fprintf(r.out, " %9.1f ms", elapsed.Seconds()*1e3)
			}
		}
		fmt.Fprintln(r.out)
	}
}

// finish prints the totals, and returns an error if any query failed.
func (r *report) finish(ourPeak, rivalPeak int64) error {
	fmt.Fprintf(r.out, "\n%-15s %d of %d\n", "right answers", len(r.passed), len(r.passed)+len(r.failed))
	if !r.options.check && len(r.passed) > 0 {
		r.printRatios()
		if r.options.spark == "" {
			fmt.Fprintf(r.out, "%-15s %s %s, %s %s\n", "peak memory", r.ours, formatMemory(ourPeak), r.rival,
				formatMemory(rivalPeak))
		}
	}
	if len(r.failed) > 0 {
		return fmt.Errorf("failed: %s", strings.Join(r.failed, " "))
	}
	if r.options.chart != "" && !r.options.check {
		return os.WriteFile(r.options.chart, []byte(r.chart()), 0o644)
	}
	return nil
}

func (r *report) printRatios() {
	var logs float64
	var total timing
	for _, o := range r.passed {
		logs += math.Log(o.ratio)
		total = timing{ours: total.ours + o.best.ours, rival: total.rival + o.best.rival}
	}
	fmt.Fprintf(r.out, "%-15s %s %.2f s, %s %.2f s\n", "total time", r.ours, total.ours.Seconds(), r.rival,
		total.rival.Seconds())
	fmt.Fprintf(r.out, "%-15s %.2f", "geometric mean", math.Exp(logs/float64(len(r.passed))))
	if len(r.failed) > 0 {
		fmt.Fprint(r.out, " (without the failed queries)")
	}
	byRatio := func(a, b outcome) int { return cmp.Compare(a.ratio, b.ratio) }
	worst := slices.MaxFunc(r.passed, byRatio)
	if r.options.againstItself() {
		worst = slices.MinFunc(r.passed, byRatio)
	}
	fmt.Fprintf(r.out, "\n%-15s %.2f (%s)\n", "worst", worst.ratio, worst.name)
	for i, name := range r.options.peers {
		r.printPeer(i, name)
	}
}

func (r *report) printPeer(i int, name string) {
	var logs, ran float64
	for _, o := range r.passed {
		if elapsed := o.best.peers[i]; elapsed > 0 {
			logs, ran = logs+math.Log(float64(o.best.ours)/float64(elapsed)), ran+1
		}
	}
	fmt.Fprintf(r.out, "%-15s %.2f, on the %.0f queries that it ran\n", "over "+name, math.Exp(logs/ran), ran)
}

func (o options) title() string {
	title := fmt.Sprintf("%s at scale factor %g, %d threads", o.suite, o.scale, o.threads)
	switch {
	case o.cached:
		title += ", in memory"
	case o.cold:
		title += ", stored, cold"
	case o.stored:
		title += ", stored"
	case o.layout != "":
		title += ", layout " + o.layout
	}
	return title
}
