package vector

import "github.com/stagecut/stagecut/internal/column/simd"

var sequence = countUp(1 << 16)

func countUp(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// Sequence returns the rows 0 to n-1. The result must not be changed.
func Sequence(n int) []int32 {
	if n > len(sequence) {
		return countUp(n)
	}
	return sequence[:n:n]
}

// Resize returns a scratch slice of n undefined elements, reusing s if it is
// large enough. It is never nil, so an empty selection is not taken for all rows.
func Resize[T any](s []T, n int) []T {
	if n > cap(s) || s == nil {
		return make([]T, n, max(n, 2*cap(s)))
	}
	return s[:n]
}

// Count converts a condition to 0 or 1 without a branch. Selection loops store
// every row and advance by Count, since a filter's outcome is hard to predict.
func Count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// SelectValid writes to out those of rows that are not NULL in v. Out may be rows.
func SelectValid(out []int32, v *Vector, rows []int32) []int32 {
	if v.Valid == nil {
		return out[:copy(out[:len(rows)], rows)]
	}
	return simd.Select(out, rows, v.Valid)
}

// Subtract writes to out those of rows that are not in taken, a subset of them.
// Both are in one order. Out may be rows.
func Subtract(out, rows, taken []int32) []int32 {
	out = out[:len(rows)]
	n, next := 0, 0
	for i, row := range rows {
		if next == len(taken) {
			return out[:n+copy(out[n:], rows[i:])]
		}
		isTaken := Count(taken[next] == row)
		out[n] = row
		n += 1 - isTaken
		next += isTaken
	}
	return out[:n]
}
