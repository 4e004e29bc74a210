package connect

import (
	"errors"
	"regexp"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/stagecut/stagecut/internal/sqlerr"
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

func hasClass(err error, prefix string) bool {
	failure, ok := errors.AsType[*Failure](err)
	return ok && strings.HasPrefix(failure.Class, prefix)
}

// failure puts the error of a call in our terms.
func (a Address) failure(err error) error {
	text := a.redact(status.Convert(err).Message())
	switch status.Code(err) {
	case codes.Unauthenticated, codes.PermissionDenied:
		return a.denied()
	case codes.Unavailable, codes.Unimplemented:
		return a.unreachable(text)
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

func (a Address) denied() error {
	return sqlerr.New(sqlerr.ConnectionRejected, "Spark at %s refused the login", a).WithHint("Check the token.")
}

func (a Address) unreachable(cause string) error {
	return sqlerr.New(sqlerr.UnableToConnect, "could not reach Spark at %s: %s", a, shorten(a.redact(cause))).
		WithHint("SET engine = 'local' runs queries here.")
}

func (a Address) lost(cause string) error {
	return sqlerr.New(sqlerr.UnableToConnect, "lost the connection to Spark at %s: %s", a, shorten(a.redact(cause)))
}
