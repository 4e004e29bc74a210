package history

// Advice is a change that would make a query cheaper.
type Advice struct {
	// Stage is the one that it concerns, by the number that EXPLAIN and the page show.
	Stage int
	// Why is the reason, and SQL carries the advice out. SQL is empty if only another query would.
	Why, SQL   string
	SavesBytes int64
}
