// Package filecases runs queries over small files as other programs and people write them.
//
// Each folder of testdata is a case. In a copy of it, query.sql must print expected.csv, or fail with
// a message that the regular expression in expected.err matches. Where both exist, either is right.
// A language model wrote the expected outcomes.
package filecases
