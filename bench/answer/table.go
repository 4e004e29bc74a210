// Package answer decides whether a query's rows are right, given a reference
// engine's. It is a part of the benchmark, not supported API.
package answer

import (
	"math"
	"strconv"
	"strings"
)

// Null is the cell that stands for SQL's NULL. PostgreSQL text cannot hold a
// zero byte, so no value collides with it.
const Null = "\x00"

// Kind says how a column's cells are compared.
type Kind int

const (
	// Text cells are equal byte for byte. Dates and booleans are compared so.
	Text Kind = iota
	// Exact cells are the same number, whatever their trailing zeros.
	Exact
	// Float cells agree to within rounding.
	Float
	// Quotient cells are Exact, unless one has the 16 decimals of a rounded quotient. Then they are Float.
	Quotient
)

const (
	relativeTolerance = 1e-9
	// A quotient printed with 16 decimals is off by this much however small it is.
	absoluteTolerance = 1e-16
)

// Row holds cells in PostgreSQL's text form.
type Row []string

func (r Row) String() string {
	cells := make([]string, len(r))
	for i, cell := range r {
		cells[i] = strconv.Quote(cell)
		if cell == Null {
			cells[i] = "NULL"
		}
	}
	return "(" + strings.Join(cells, ", ") + ")"
}

// Table is a query's result. A source that knows no types calls every column Text.
type Table struct {
	Kinds []Kind
	Rows  []Row
}

// columns compares rows by their columns' kinds.
type columns []Kind

func (c columns) equal(a, b Row) bool {
	for i, kind := range c {
		if !kind.equal(a[i], b[i]) {
			return false
		}
	}
	return true
}

// key is the same for rows that are equal, so that only these need comparing.
func (c columns) key(row Row) string {
	cells := make(Row, len(c))
	for i, kind := range c {
		switch kind {
		case Text:
			cells[i] = row[i]
		case Exact:
			cells[i] = trimFraction(row[i])
		}
	}
	return cells.String()
}

func (k Kind) equal(a, b string) bool {
	switch {
	case a == b:
		return true
	case k == Exact, k == Quotient && max(decimals(a), decimals(b)) < 16:
		return trimFraction(a) == trimFraction(b)
	case k == Float, k == Quotient:
		return near(a, b)
	}
	return false
}

func decimals(number string) int {
	_, fraction, _ := strings.Cut(number, ".")
	return len(fraction)
}

func trimFraction(number string) string {
	if !strings.Contains(number, ".") {
		return number
	}
	return strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
}

func near(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	if errX != nil || errY != nil {
		return false
	}
	return x == y || math.Abs(x-y) <= relativeTolerance*min(math.Abs(x), math.Abs(y))+absoluteTolerance
}
