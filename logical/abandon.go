package logical

import "github.com/stagecut/stagecut/internal/function"

// abandoned carries the reason from Abandon to Catch.
type abandoned struct{ err error }

// Abandon ends planning with an error. Rules recurse and return none, so it panics, and
// whoever starts them defers [Catch].
func Abandon(err error) { panic(abandoned{err}) }

// Checkpoint abandons planning if the statement has been cancelled.
func Checkpoint(env *function.Env) {
	if err := env.Err(); err != nil {
		Abandon(err)
	}
}

// Catch, when deferred, turns the panic of [Abandon] into an error.
func Catch(err *error) {
	switch raised := recover().(type) {
	case nil:
	case abandoned:
		*err = raised.err
	default:
		panic(raised)
	}
}
