package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/objstore"
)

const (
	maxAttempts = 10
	// A server that cannot be reached at all is given up sooner.
	maxDials = 4
	// The pause before a retry doubles from firstPause to longestPause, and is then drawn at random below that.
	firstPause, longestPause = 25 * time.Millisecond, 4 * time.Second
	// A server may take silenceTimeout to begin its answer, and one attempt attemptTimeout in all.
	silenceTimeout, attemptTimeout = 30 * time.Second, 5 * time.Minute
)

// status is an answer that is no success.
type status int

func (s status) Error() string { return fmt.Sprintf("%d %s", int(s), http.StatusText(int(s))) }

// Is says what the answer would be in a file system.
func (s status) Is(target error) bool {
	return s == http.StatusNotFound && target == fs.ErrNotExist ||
		s == http.StatusPreconditionFailed && target == fs.ErrExist ||
		(s == http.StatusForbidden || s == http.StatusUnauthorized) && target == fs.ErrPermission
}

// isPassing counts 409, which S3 gives to one of two conditional writes that meet.
func (s status) isPassing() bool {
	return s >= http.StatusInternalServerError && s != http.StatusNotImplemented || s == http.StatusTooManyRequests ||
		s == http.StatusRequestTimeout || s == http.StatusConflict
}

// attemptsFor returns how often a request that fails in some way is worth trying.
func attemptsFor(err error) int {
	answered, isAnswered := errors.AsType[status](err)
	network, isNetwork := errors.AsType[*net.OpError](err)
	_, isKnown := errors.AsType[*sqlerr.Error](err)
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case isKnown, isUntrusted, isAnswered && !answered.isPassing():
		return 1
	case isNetwork && network.Op == "dial":
		return maxDials
	}
	return maxAttempts
}

// request makes attempts until one succeeds or no more is worth it. Each returns the bytes that it fetched.
func (s *Store) request(ctx context.Context, action string, p place, attempt func(context.Context) (int, error)) error {
	task := objstore.TaskOf(ctx)
	var err error
	stopped := task.Wait(func() {
		for n := 1; ; n++ {
			if err = s.try(ctx, task, attempt); err == nil || n >= attemptsFor(err) {
				return
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(rand.N(min(firstPause<<n, longestPause))):
			}
		}
	})
	if err == nil || ctx.Err() != nil {
		return cmp.Or(stopped, ctx.Err())
	}
	return failure(action, p, err)
}

func (s *Store) try(ctx context.Context, task objstore.Task, attempt func(context.Context) (int, error)) error {
	if err := s.turns.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.turns.Release(1)
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	bytes, err := attempt(ctx)
	task.Count(int64(bytes))
	return err
}

func failure(action string, p place, err error) error {
	if known, ok := errors.AsType[*sqlerr.Error](err); ok {
		return known
	}
	if whole, ok := errors.AsType[*url.Error](err); ok {
		err = whole.Err // The rest repeats the URL.
	}
	code := sqlerr.IOError
	switch {
	case errors.Is(err, context.DeadlineExceeded): // It must not pass for the statement's own timeout.
		err = errors.New("the server took too long")
	case errors.Is(err, fs.ErrNotExist):
		code = sqlerr.UndefinedFile
	case errors.Is(err, fs.ErrExist):
		code = sqlerr.DuplicateFile
	case errors.Is(err, fs.ErrPermission):
		code = sqlerr.InsufficientPrivilege
	}
	return sqlerr.New(code, "could not %s %q: %w", action, p, err)
}
