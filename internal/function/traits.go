package function

// Traits are facts about a function that the planner may use. They are declared with it, so that
// the planner knows no function by name.
type Traits uint32

const (
	// Stable functions give the same throughout a statement, but perhaps not in the next, as now() does.
	Stable Traits = 1 << iota
	// AboutServer functions tell of the server, the session or the catalog. They are stable too.
	AboutServer
	// TypedByValue functions have a result type that depends on the value of a constant argument.
	TypedByValue
	// FailsRarely functions fail on overflow or on a bad constant, but not on ordinary data.
	FailsRarely
	// FailsByLaterArgs functions fail rarely if their arguments after the first are constant and not zero.
	FailsByLaterArgs
	// Matches functions test a pattern, and so are true for few rows. Mismatches are their negations.
	Matches
	Mismatches
	// FewValues functions, such as a date's month, have few distinct results.
	FewValues
	// Counts is the aggregate that counts its rows without a NULL, and so gives 0 for none.
	Counts
	// Rounds aggregates of floats depend on the order in which the values are combined.
	Rounds
	// SeesOrder aggregates show the order of their rows in the result.
	SeesOrder
	// Series generators give the numbers from their first argument to their second, by their third.
	Series
	// Picks functions give one of the values of their argument, and so keep its nanoseconds.
	Picks
	// Packs functions make a struct of their arguments.
	Packs
	// TakesElement functions give an element of their first argument, and Unnests generators give them all.
	TakesElement
	Unnests
	// SeesLength functions look at none of the elements of their first argument.
	SeesLength
	// TakesMember operators give the member of a JSON object or array that their second argument names.
	TakesMember
	// FindsElement is the test whether its first argument equals an element of its second.
	FindsElement
	// Costly functions take so long that their results are worth keeping for arguments that come again.
	Costly
	// Averages is the aggregate that divides the sum by the count.
	Averages
	// Coarsens functions round a time down to the unit that their first argument names, and TakesField functions give
	// that field of it.
	Coarsens
	TakesField
	// Ranks aggregates take their rows in order of the first argument, in the direction of WITHIN GROUP.
	Ranks
	// Least and Greatest aggregates give the first of their values in ascending or in descending order.
	Least
	Greatest
	// InOrder functions give a row what depends on the rows before it, so one task computes them for all.
	InOrder
	// SeesDraws functions tell what the InOrder functions of the same row have given.
	SeesDraws
	// IgnoresZone functions take or give a timestamptz without looking at the session's time zone.
	IgnoresZone
)

// Has reports whether any of some traits is among t.
func (t Traits) Has(some Traits) bool { return t&some != 0 }
