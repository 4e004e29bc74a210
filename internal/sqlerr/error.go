// Package sqlerr is the error that a SQL user sees: a PostgreSQL SQLSTATE, a
// message, and the place in the statement that caused it.
package sqlerr

import (
	"context"
	"errors"
	"fmt"
)

// Error is a fault in a statement or in the data that it reads. Running the
// statement again would fail the same way, so it is never retried.
type Error struct {
	Code    Code
	Message string
	Detail  string
	Hint    string
	// Position is one more than a byte offset into the SQL text, or 0 if unknown.
	Position int
	// Schema, Table and Constraint name a constraint that was broken, for programs to read.
	Schema, Table, Constraint string

	cause error
}

// New formats an error. A %w verb keeps its operand as the cause.
func New(code Code, format string, args ...any) *Error {
	formatted := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: formatted.Error(), cause: errors.Unwrap(formatted)}
}

// Unsupported reports a feature that Stagecut lacks, by name.
func Unsupported(format string, args ...any) *Error {
	return New(FeatureNotSupported, "%s is not supported", fmt.Sprintf(format, args...))
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// At returns the error pointing at a byte offset, unless it already points somewhere.
func (e *Error) At(offset int) *Error {
	if e.Position != 0 {
		return e
	}
	placed := *e
	placed.Position = offset + 1
	return &placed
}

// WithHint returns the error with advice on what to do about it.
func (e *Error) WithHint(format string, args ...any) *Error {
	hinted := *e
	hinted.Hint = fmt.Sprintf(format, args...)
	return &hinted
}

// WithDetail returns the error with a secondary message.
func (e *Error) WithDetail(format string, args ...any) *Error {
	detailed := *e
	detailed.Detail = fmt.Sprintf(format, args...)
	return &detailed
}

// Of returns the error naming the constraint that it is about.
func (e *Error) Of(schema, table, constraint string) *Error {
	named := *e
	named.Schema, named.Table, named.Constraint = schema, table, constraint
	return &named
}

// Unplaced returns an error without its position, for one that arose in other text than the user's.
func Unplaced(err error) error {
	if err == nil {
		return nil
	}
	moved := *From(err)
	moved.Position = 0
	return &moved
}

// From gives any non-nil error a SQLSTATE.
func From(err error) *Error {
	known, ok := errors.AsType[*Error](err)
	switch {
	case ok && known.Code != IOError && known.Code != DataCorrupted: // Those may be of a read that a cancel cut short.
		return known
	case errors.Is(err, context.Canceled):
		return &Error{Code: QueryCanceled, Message: "canceling statement due to user request", cause: err}
	case errors.Is(err, context.DeadlineExceeded):
		return &Error{Code: QueryCanceled, Message: "canceling statement due to statement timeout", cause: err}
	case ok:
		return known
	}
	return New(InternalError, "%w", err)
}

// InColumn says which column an error is about.
func InColumn(name string, err error) *Error {
	cause := From(err)
	named := New(cause.Code, "column %q: %w", name, err)
	named.Detail, named.Hint = cause.Detail, cause.Hint
	return named
}
