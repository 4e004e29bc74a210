package scalar

import (
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
)

// Fields of a date or a local timestamp, of the microseconds on a clock, and of an interval.
// Years before 1 AD count from -1.
var (
	calendarFields = map[string]string{
		"day": "day($1)", "week": "weekofyear($1)", "month": "month($1)", "quarter": "quarter($1)",
		"year": "IF(year($1) < 1, year($1) - 1, year($1))", "dow": "dayofweek($1) - 1", "isodow": "weekday($1) + 1",
		"doy":     "dayofyear($1)",
		"isoyear": "IF(extract(yearofweek FROM $1) < 1, -1, 0) + extract(yearofweek FROM $1)",
	}
	clockFields = map[types.Unit]string{
		types.Hours: "$1 div 3600000000L", types.Minutes: "$1 div 60000000 % 60",
		types.Seconds: "$1 % 60000000 * 0.000001BD", types.Milliseconds: "$1 % 60000000 * 0.001BD",
		types.Microseconds: "$1 % 60000000",
	}
	spanFields = map[string]string{
		"day": "$1.d", "month": "$1.m % 12", "year": "$1.m div 12",
		"epoch": "($1.m div 12 * 31557600L + $1.m % 12 * 2592000L + $1.d * 86400L) + $1.u * 0.000001BD",
	}
)

// extract writes extract and date_part, for a constant field.
func extract(c call) string {
	constant, known := c.constant(0)
	name, unit, kind := strings.ToLower(constant.Bytes), types.UnitNamed(constant.Bytes), c.Args[1].Kind
	if calendarUnits[unit] != "" {
		name = calendarUnits[unit]
	}
	field := c.field(name, unit, kind)
	if !known || field == "" {
		return ""
	}
	field = c.As(field, c.Result)
	if kind != types.Time && kind != types.Interval {
		infinite, result := infiniteStamp, "NULL"
		if kind == types.Date {
			infinite = infiniteDate
		}
		if name == "year" || name == "isoyear" || name == "epoch" {
			result = refuseRow("the " + name + " of an infinite date")
		}
		field = apply("IF", infinite, result, field)
	}
	return Fill(field, c.args[1])
}

// field returns a template, or "".
func (c call) field(name string, unit types.Unit, kind types.Kind) string {
	of := func(template, value string) string { return strings.ReplaceAll(template, "$1", value) }
	local := toLocal("$1", c.zoneOf(kind))
	switch {
	case kind == types.Interval:
		return spanFields[name] + of(clockFields[unit], "$1.u")
	case kind == types.Time:
		return clockFields[unit]
	case kind == types.Date && name == "epoch":
		return "unix_date($1) * 86400L"
	case kind == types.Date:
		return calendarFields[name]
	case name == "epoch":
		return "unix_micros($1) * 0.000001BD"
	}
	return of(calendarFields[name], local) + of(clockFields[unit], "pmod(unix_micros("+local+"), "+day+")")
}
