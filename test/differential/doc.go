// Package differential compares Stagecut with a real PostgreSQL on random queries, and on random scripts that define
// and change tables. It holds only tests:
//
//	go test ./test/differential                                       a few hundred queries, and some scripts
//	go test ./test/differential -run Against -seed 5000 -queries 2000  more queries, or one again
//	go test ./test/differential -run Writes -seed 5000 -scripts 2000   more scripts, or one again
//
// A seed decides the statements, their tables and the configuration in which they run.
package differential
