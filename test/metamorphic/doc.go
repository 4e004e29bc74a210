// Package metamorphic checks that skipping files, row groups and rows never changes an answer. It needs no other
// engine: the rows for which a random predicate is true, false and NULL, each found by a filter that a scan may prune
// by, must be those that the predicate gives when it is computed for every row, and so add up to the whole.
package metamorphic
