// Package regress replays PostgreSQL 15's regression tests against the built server, by `make test-regress`.
//
// The recordings of PostgreSQL's answers are not part of the project. Their folder also has regress.py, which replays
// them and judges each answer. testdata has how many must be the same, and which may be wrong.
package regress
