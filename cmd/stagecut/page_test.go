package main

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
)

// servePage starts a server, and returns the rest of its first line with some start.
func servePage(t *testing.T, address, start string) (rest string, stop func() (log string)) {
	t.Helper()
	command := stagecut(t, "serve", "--listen", "127.0.0.1:0", "--ui", address, "--ui-host", "reports.test")
	var stderr strings.Builder
	command.Stderr = &stderr
	stdout, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if rest, found := strings.CutPrefix(lines.Text(), start); found {
			return rest, func() string {
				must(t, command.Process.Signal(syscall.SIGTERM))
				must(t, command.Wait())
				return stderr.String()
			}
		}
	}
	t.Fatal("the server did not print ", start)
	return "", nil
}

func TestPageAsksForTheServersPassword(t *testing.T) {
	t.Setenv(passwordVariable, "right")
	url, stop := servePage(t, "127.0.0.1:0", "See the stages at: ")
	for password, want := range map[string]string{"right": "stagecut_threads", "wrong": "Give the server's password"} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url+"/metrics", nil)
		must(t, err)
		request.Host = "reports.test"
		request.SetBasicAuth("ann", password)
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		body, err := io.ReadAll(response.Body)
		if response.Body.Close(); err != nil || !strings.Contains(string(body), want) {
			t.Errorf("%s: %v, %s", password, err, body)
		}
	}
	if log := stop(); !strings.Contains(log, "level=WARN") || strings.Contains(log, "wrong") {
		t.Error(log)
	}
}

func TestBusyPageAddressIsAWarning(t *testing.T) {
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer busy.Close()
	port, stop := servePage(t, busy.Addr().String(), "Stagecut is listening on 127.0.0.1:")
	must(t, connect(t, address(port)).Close(t.Context()))
	if log := stop(); !strings.Contains(log, "address is in use") {
		t.Error(log)
	}
}
