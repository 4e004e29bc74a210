package types

import (
	"strings"
)

// Unit is a unit of time. Larger units compare greater.
type Unit uint8

// The units.
const (
	NoUnit Unit = iota
	Microseconds
	Milliseconds
	Seconds
	Minutes
	Hours
	Days
	Weeks
	Months
	Quarters
	Years
	Decades
	Centuries
	Millennia
)

var units = [...]struct {
	size  IntervalValue
	names string
}{
	Microseconds: {IntervalValue{Micros: 1}, "microsecon us usec usecs usecond useconds"},
	Milliseconds: {IntervalValue{Micros: 1000}, "millisecon ms msec msecs msecond mseconds"},
	Seconds:      {IntervalValue{Micros: MicrosPerSecond}, "second seconds s sec secs"},
	Minutes:      {IntervalValue{Micros: MicrosPerMinute}, "minute minutes m min mins"},
	Hours:        {IntervalValue{Micros: MicrosPerHour}, "hour hours h hr hrs"},
	Days:         {IntervalValue{Days: 1}, "day days d"},
	Weeks:        {IntervalValue{Days: 7}, "week weeks w"},
	Months:       {IntervalValue{Months: 1}, "month months mon mons"},
	Quarters:     {IntervalValue{Months: 3}, "quarter qtr"},
	Years:        {IntervalValue{Months: 12}, "year years y yr yrs"},
	Decades:      {IntervalValue{Months: 120}, "decade decades dec decs"},
	Centuries:    {IntervalValue{Months: 1200}, "century centuries c cent"},
	Millennia:    {IntervalValue{Months: 12000}, "millennium millennia mil mils"},
}

var unitsByName = func() map[string]Unit {
	byName := map[string]Unit{}
	for unit, entry := range units {
		for name := range strings.FieldsSeq(entry.names) {
			byName[name] = Unit(unit)
		}
	}
	return byName
}()

// UnitNamed returns the unit with a name or abbreviation in any case, or NoUnit.
func UnitNamed(name string) Unit {
	return unitsByName[strings.ToLower(name[:min(len(name), UnitNameBytes)])]
}

// UnitNameBytes is as much of a unit's name as PostgreSQL looks at.
const UnitNameBytes = 10

// Size returns one of the unit. Only one of its fields is not 0.
func (u Unit) Size() IntervalValue { return units[u].size }

// Truncate drops the parts of s that are smaller than a unit other than Weeks.
func (s IntervalValue) Truncate(u Unit) IntervalValue {
	switch size := u.Size(); {
	case size.Months != 0:
		return IntervalValue{Months: s.Months - s.Months%size.Months}
	case size.Days != 0:
		s.Micros = 0
	default:
		s.Micros -= s.Micros % size.Micros
	}
	return s
}

// SpanOf returns the span with these fields, and whether they fit one.
func SpanOf(months, days int64, micros Int128) (IntervalValue, bool) {
	return IntervalValue{Months: int32(months), Days: int32(days), Micros: int64(micros.Lo)},
		Int4.Holds(months) && Int4.Holds(days) && micros.IsNarrow()
}
