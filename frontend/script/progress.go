package script

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/display"
)

const (
	progressDelay    = time.Second
	progressInterval = 200 * time.Millisecond
	barCells         = 20
	eraseLine        = "\r\x1b[K"
)

// Terminal is where progress is shown: the one that standard error goes to.
type Terminal struct {
	// Width returns its columns.
	Width func() int
	// HasStdout says that standard output goes there too.
	HasStdout bool
}

// progress keeps a line about the running statement under whatever else is on a terminal.
type progress struct {
	out   io.Writer
	width func() int

	mu    sync.Mutex
	shown bool
	// The line keeps away from output that is still coming, or that has not ended its own line.
	written time.Time
	midLine bool
}

// showProgress starts to show progress, and makes the options' output clear it away first.
func showProgress(h *history.History, options *Options) (stop func()) {
	p := &progress{out: options.Stderr, width: options.Terminal.Width}
	if options.Stderr = (sharing{p, options.Stderr}); options.Terminal.HasStdout {
		options.Stdout = sharing{p, options.Stdout}
	}
	h.Enable()
	stopping := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		defer p.show("")
		for ticks := time.Tick(progressInterval); ; {
			select {
			case <-stopping:
				return
			case <-ticks:
				running, _ := h.List()
				p.show(progressLine(running))
			}
		}
	})
	return func() {
		close(stopping)
		watcher.Wait()
	}
}

// progressLine is empty unless a statement has run stages for long enough. The latest comes first.
func progressLine(running []*history.Entry) string {
	if len(running) == 0 || running[0].Duration() < progressDelay {
		return ""
	}
	done, elapsed := running[0].Progress(), running[0].Duration().Truncate(time.Second)
	if done.Stages == 0 {
		return ""
	}
	filled := int(done.Share * barCells)
	return fmt.Sprintf("%s%s  %s  stages %d/%d  tasks %d/%d", strings.Repeat("█", filled),
		strings.Repeat("░", barCells-filled),
		elapsed, done.StagesDone, done.Stages, done.TasksDone, done.Tasks)
}

func (p *progress) show(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if line == "" || p.midLine || time.Since(p.written) < progressInterval {
		p.erase()
		return
	}
	// A line that wrapped could not be erased.
	line, _ = display.CutLine(line, p.width()-1)
	fmt.Fprint(p.out, eraseLine, line)
	p.shown = true
}

func (p *progress) erase() {
	if p.shown {
		fmt.Fprint(p.out, eraseLine)
		p.shown = false
	}
}

// sharing writes to the terminal that progress is on.
type sharing struct {
	progress *progress
	out      io.Writer
}

func (s sharing) Write(text []byte) (int, error) {
	p := s.progress
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.erase(); len(text) > 0 {
		p.written, p.midLine = time.Now(), text[len(text)-1] != '\n'
	}
	return s.out.Write(text)
}
