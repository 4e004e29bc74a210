package connect

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"syscall"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// The gRPC statuses that are not about a query.
const (
	statusOK               = "0"
	statusPermissionDenied = "7"
	statusUnimplemented    = "12"
	statusUnavailable      = "14"
	statusUnauthenticated  = "16"
)

const maxMessageRunes = 300

// Failure is a server's report that a query has failed.
type Failure struct {
	// Class is Spark's name for the error, such as DIVIDE_BY_ZERO, and State its SQLSTATE. Either may be empty.
	Class, State string
	// Message is one short line, without a stack trace.
	Message string
}

func (f *Failure) Error() string { return f.Message }

var (
	classified = regexp.MustCompile(`(?s)\[([A-Z][A-Z0-9_.]+)\] (.*?)(?:\s*SQLSTATE: (\w{5})|$)`)
	// lastAttempt is what comes before the cause when a task has failed too often.
	lastAttempt = regexp.MustCompile(`^.*most recent failure: Lost task .*?\): `)
)

func (a Address) failure(status, text string) error {
	switch status {
	case statusUnauthenticated, statusPermissionDenied:
		return a.denied()
	case statusUnavailable, statusUnimplemented:
		return a.unreachable(errors.New(shorten(text)))
	}
	if parts := classified.FindStringSubmatch(text); parts != nil {
		return &Failure{Class: parts[1], Message: shorten(parts[2]), State: parts[3]}
	}
	return &Failure{Message: shorten(lastAttempt.ReplaceAllString(text, ""))}
}

func shorten(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	runes := []rune(strings.ReplaceAll(line, "\x00", ""))
	if len(runes) > maxMessageRunes {
		return string(runes[:maxMessageRunes]) + "..."
	}
	return string(runes)
}

func (a Address) httpFailure(status int) error {
	if status == http.StatusUnauthorized || status == http.StatusForbidden {
		return a.denied()
	}
	return a.unreachable(fmt.Errorf("it answered with HTTP status %d", status))
}

func (a Address) denied() error {
	return sqlerr.New(sqlerr.ConnectionRejected, "Spark at %s refused the login", a).WithHint("Check the token.")
}

func (a Address) unreachable(cause error) error {
	return sqlerr.New(sqlerr.UnableToConnect, "could not reach Spark at %s: %s", a, a.brief(cause)).
		WithHint("SET engine = 'local' runs queries here.")
}

func (a Address) lost(cause error) error {
	return sqlerr.New(sqlerr.UnableToConnect, "lost the connection to Spark at %s: %s", a, a.brief(cause))
}

// brief leaves out the addresses that the network's errors repeat.
func (a Address) brief(cause error) string {
	if errno, ok := errors.AsType[syscall.Errno](cause); ok {
		cause = errno
	}
	return shorten(a.redact(cause.Error()))
}
