package function

// abandoned carries the reason from Abandon to Catch.
type abandoned struct{ err error }

// Abandon ends work that has no way to return an error, such as a rule of the optimizer or a
// comparison in a sort. It panics, and whoever starts such work defers [Catch].
func Abandon(err error) { panic(abandoned{err}) }

// Poll abandons the work in hand if the statement is to stop.
func (e *Env) Poll() {
	if err := e.Err(); err != nil {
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
