// Package differential compares Stagecut with a real PostgreSQL on random queries. It holds only tests:
//
//	go test ./test/differential                            a few hundred queries
//	go test ./test/differential -seed 5000 -queries 20000  more, or one again
//
// A seed decides the query, its tables and the configuration in which it runs.
package differential
