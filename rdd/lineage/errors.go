package lineage

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// LostError reports that a task needs shuffle output that is not held. The
// scheduler recomputes the missing map partitions and runs the task again.
type LostError struct{ Shuffle *Shuffle }

func (e *LostError) Error() string {
	return fmt.Sprintf("output of the %s of %s was lost", e.Shuffle, e.Shuffle.Of.Name)
}

// TransientError marks a failure that may pass, so that its task is tried again.
type TransientError struct{ Err error }

func (e *TransientError) Error() string { return e.Err.Error() }
func (e *TransientError) Unwrap() error { return e.Err }

// ErrPreempted stops a task whose memory is needed elsewhere. It is run again later, and has not failed.
var ErrPreempted error = &TransientError{Err: errors.New("the task was preempted")}

// PanicError is a panic in a task. The message leaves the stack out; it is for logs.
type PanicError struct {
	Message string
	Stack   []byte
}

func (e *PanicError) Error() string { return "panic in task: " + e.Message }

// Guard calls run and then done with its error. A panic, or the exit of the
// goroutine, reaches done as a [*PanicError].
func Guard(run func() error, done func(error)) {
	var err error
	returned := false
	defer func() {
		if !returned {
			message := "its goroutine exited"
			if value := recover(); value != nil {
				message = fmt.Sprint(value)
			}
			err = &PanicError{Message: message, Stack: debug.Stack()}
		}
		done(err)
	}()
	err = run()
	returned = true
}
