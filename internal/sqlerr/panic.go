package sqlerr

import (
	"log/slog"
	"runtime/debug"
)

// Deeply recursive work, such as parsing, binding or a comparison inside a sort, does not return errors.
// It panics with an *Error, or calls Raise, and whoever starts the work defers Catch. Any other
// panic is a bug, which Contain keeps from ending the process.

// raised carries an error of any type from Raise to Catch.
type raised struct{ err error }

// Raise ends the work in hand with err.
func Raise(err error) { panic(raised{err}) }

// Catch, when deferred, stores the error that the work was ended with. A bug's panic goes on.
func Catch(err *error) {
	if value := recover(); value != nil && !store(err, value) {
		panic(value)
	}
}

// Contain is Catch at the top of a statement or a goroutine. It logs a bug's panic, and stores it as XX000.
func Contain(err *error) {
	if value := recover(); value != nil && !store(err, value) {
		slog.Error("panic", "cause", value, "stack", string(debug.Stack()))
		*err = New(InternalError, "internal error: %v", value)
	}
}

func store(err *error, value any) (isError bool) {
	switch value := value.(type) {
	case *Error:
		*err = value
	case raised:
		*err = value.err
	default:
		return false
	}
	return true
}
