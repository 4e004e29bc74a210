package scalar

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Spark knows no infinite dates. They travel as the largest values, and each form tests for them.
var (
	infiniteDate  = fmt.Sprintf("abs(unix_date($1)) = %d", types.InfiniteDate)
	infiniteStamp = "abs(unix_micros($1)) = " + long(types.InfiniteTimestamp)
	day           = long(types.MicrosPerDay)
)

var timeForms = map[string]form{
	"+(date, int)": moveDate("+"), "-(date, int)": moveDate("-"), "+(int, date)": swapped(moveDate("+")),
	"-(date, date)": is(fmt.Sprintf("IF(greatest(abs(unix_date($1)), abs(unix_date($2))) = %d AND $1 IS NOT NULL AND "+
		"$2 IS NOT NULL, %s, datediff($1, $2))",
		types.InfiniteDate, Fail(sqlerr.DatetimeFieldOverflow, "cannot subtract infinite dates"))),

	"+(date, interval)": move, "+(timestamp, interval)": move, "+(timestamptz, interval)": move,
	"-(date, interval)": move, "-(timestamp, interval)": move, "-(timestamptz, interval)": move,
	"+(interval, date)": swapped(move), "+(interval, timestamp)": swapped(move),
	"+(interval, timestamptz)": swapped(move),

	"+(date, time)": atTime, "+(time, date)": swapped(atTime),

	"-(timestamp, timestamp)": distance, "-(timestamptz, timestamptz)": distance,

	"+(interval, interval)": is(Interval("$1.m + $2.m", "$1.d + $2.d", "$1.u + $2.u", "$1 IS NULL OR $2 IS NULL")),
	"-(interval, interval)": is(Interval("$1.m - $2.m", "$1.d - $2.d", "$1.u - $2.u", "$1 IS NULL OR $2 IS NULL")),
	"-(interval)":           is(Interval("- $1.m", "- $1.d", "- $1.u", "$1 IS NULL")),
	"*(interval, float)":    multiplySpan, "*(float, interval)": swapped(multiplySpan),

	"+(time, interval)": is("pmod($1 + $2.u % " + day + ", " + day + ")"),
	"-(time, interval)": is("pmod($1 - $2.u % " + day + ", " + day + ")"),
	"-(time, time)":     is(Interval("0", "0", "$1 - $2", "$1 IS NULL OR $2 IS NULL")),

	"isfinite(date)": is("(NOT " + infiniteDate + ")"), "isfinite(timestamp)": is("(NOT " + infiniteStamp + ")"),
	"isfinite(timestamptz)": is("(NOT " + infiniteStamp + ")"),

	"make_date(int, int, int)": is("IF($1 < 1 OR $1 > 5874897, " + refuseRow("make_date with a year before 1") +
		", make_date($1, $2, $3))"),

	"timezone(text, timestamp)": atZone, "timezone(text, timestamptz)": atZone,
	"date_trunc(text, timestamp)": truncateStamp, "date_trunc(text, timestamptz)": truncateStamp,
	"date_bin": bin, "to_char(timestamp, text)": formatStamp, "to_char(timestamptz, text)": formatStamp,
	"extract": extract, "date_part": extract,
}

// Interval makes an interval of months, days and microseconds.
func Interval(months, days, micros, isNull string) string {
	return fmt.Sprintf("IF(%s, NULL, named_struct('m', int(%s), 'd', int(%s), 'u', bigint(%s)))", isNull,
		months, days, micros)
}

func swapped(write form) form {
	return func(c call) string {
		f := *c.Scalar
		f.Args = []types.Type{c.Args[1], c.Args[0]}
		c.Scalar, c.args, c.exprs = &f, []string{c.args[1], c.args[0]}, append(c.exprs[1:2:2], c.exprs[0])
		return write(c)
	}
}

func moveDate(sign string) form {
	days := "unix_date($1) " + sign + " bigint($2)"
	return is(fmt.Sprintf("CASE WHEN $2 IS NOT NULL AND %s THEN $1 WHEN %[2]s < %d OR %[2]s > %[4]d THEN %s ELSE "+
		"date_from_unix_date(int(%[2]s)) END",
		infiniteDate, days, types.MinDate, types.MaxDate, outOfRange(types.Of(types.Date))))
}

// unlessInfinite changes a finite timestamp, and checks the range of the result.
func unlessInfinite(stamp string, change func(string) string) string {
	return Let(stamp, func(stamp string) string {
		checked := Fill(fmt.Sprintf("IF(unix_micros($1) < %s OR unix_micros($1) > %s, %s, $1)",
			long(types.MinTimestamp), long(types.MaxTimestamp), outOfRange(types.Of(types.Timestamp))), change(stamp))
		return apply("IF", Fill(infiniteStamp, stamp), stamp, checked)
	})
}

// Micros returns the microseconds since 1970 of a date or a timestamp, and refuses an infinite one.
func (w *Writer) Micros(value string, kind types.Kind, construct string) string {
	if kind == types.Date {
		value = w.betweenTimes(value, kind, types.Timestamp)
	}
	return Fill("IF("+infiniteStamp+", "+refuseRow(construct+" with an infinite date")+", unix_micros($1))", value)
}

func plusMicros(stamp, micros string) string {
	return "timestamp_micros(unix_micros(" + stamp + ") + " + micros + ")"
}

// zoneOf returns the zone whose calendar applies to a kind of timestamp.
func (w *Writer) zoneOf(kind types.Kind) *time.Location {
	if kind == types.TimestampTZ {
		return w.zone
	}
	return time.UTC
}

// FixedOffset returns how many microseconds a zone is ahead of UTC, if that never changes.
func FixedOffset(zone *time.Location) (micros int64, isFixed bool) {
	start, end := time.Unix(0, 0).In(zone).ZoneBounds()
	return types.ZoneOffset(0, zone), start.IsZero() && end.IsZero()
}

// isNameable reports whether a zone is an offset, or else has a name in the zone database, as MSK has not.
func isNameable(zone *time.Location) bool {
	_, isFixed := FixedOffset(zone)
	_, err := time.LoadLocation(zone.String())
	return isFixed || err == nil
}

func toLocal(instant string, zone *time.Location) string {
	switch offset, isFixed := FixedOffset(zone); {
	case !isFixed:
		return apply("from_utc_timestamp", instant, Text(zone.String()))
	case offset != 0:
		return plusMicros(instant, long(offset))
	}
	return instant
}

// fromLocal follows [types.FromLocal], because Spark takes a repeated time to be the earlier one.
func fromLocal(local string, zone *time.Location) string {
	switch offset, isFixed := FixedOffset(zone); {
	case isFixed && offset == 0:
		return local
	case isFixed:
		return plusMicros(local, long(-offset))
	}
	return Let(local, func(local string) string {
		// Each guess takes off the offset that holds a day later, or a day earlier.
		guess := func(shift string) string {
			return Fill("timestamp_micros(2 * unix_micros($1) + $2 - unix_micros("+toLocal(plusMicros("$1", "$2"),
				zone)+"))", local, shift)
		}
		return Fill("IF("+toLocal("$1", zone)+" = $2, $1, $3)", guess(day), local, guess(long(-types.MicrosPerDay)))
	})
}

func atZone(c call) string {
	name, known := c.constant(0)
	zone, err := types.LoadZone(name.Bytes)
	if !known || err != nil || !isNameable(zone) {
		return ""
	}
	convert := toLocal
	if c.Result.Kind == types.TimestampTZ {
		convert = fromLocal
	}
	return unlessInfinite(c.args[1], func(stamp string) string { return convert(stamp, zone) })
}

func (w *Writer) betweenTimes(value string, from, to types.Kind) string {
	isStamp := func(kind types.Kind) bool { return kind == types.Timestamp || kind == types.TimestampTZ }
	switch {
	case from == types.Date && to == types.Timestamp:
		return Fill(fmt.Sprintf("CASE WHEN %s THEN timestamp_micros(bigint(signum(unix_date($1))) * %s) WHEN "+
			"unix_date($1) > %d THEN %s ELSE timestamp($1) END",
			infiniteDate, long(types.InfiniteTimestamp), types.MaxTimestamp/types.MicrosPerDay,
			Fail(sqlerr.DatetimeFieldOverflow, "date out of range for timestamp")), value)
	case from == types.Date && to == types.TimestampTZ:
		return w.betweenTimes(w.betweenTimes(value, from, types.Timestamp), types.Timestamp, to)
	case isStamp(from) && to == types.Date:
		return Fill(fmt.Sprintf("IF(%s, date_from_unix_date(int(signum(unix_micros($1))) * %d), date(%s))",
			infiniteStamp, types.InfiniteDate, toLocal("$1", w.zoneOf(from))), value)
	case isStamp(from) && to == types.Time:
		return Fill("IF("+infiniteStamp+", NULL, pmod(unix_micros("+toLocal("$1", w.zoneOf(from))+"), "+day+"))", value)
	case isStamp(from) && isStamp(to) && w.zone == time.UTC:
		return value
	case isStamp(from) && isStamp(to):
		return unlessInfinite(value, func(stamp string) string {
			return fromLocal(toLocal(stamp, w.zoneOf(from)), w.zoneOf(to))
		})
	case from == types.Time && to == types.Interval:
		return Fill(Interval("0", "0", "$1", "$1 IS NULL"), value)
	}
	return ""
}

// move adds the months and then the days on the zone's calendar, and then the rest as elapsed time.
func move(c call) string {
	start, zone := c.args[0], c.zoneOf(c.Result.Kind)
	if c.Args[0].Kind == types.Date {
		start = c.betweenTimes(start, types.Date, types.Timestamp)
	}
	constant, known := c.constant(1)
	return Let(c.args[1], func(span string) string {
		part := func(name string) string { return "(" + c.Name + " " + span + "." + name + ")" }
		onCalendar := func(stamp, template, amount string) string {
			if _, isFixed := FixedOffset(zone); isFixed {
				return fromLocal(Fill(template, toLocal(stamp, zone), amount), zone)
			}
			return Let(stamp, func(stamp string) string {
				return apply("IF", amount+" = 0", stamp, fromLocal(Fill(template, toLocal(stamp, zone), amount), zone))
			})
		}
		moved := unlessInfinite(start, func(stamp string) string {
			if !known || constant.Interval.Months != 0 {
				stamp = onCalendar(stamp, "($1 + make_ym_interval(0, $2))", part("m"))
			}
			if !known || constant.Interval.Days != 0 {
				stamp = onCalendar(stamp, plusMicros("$1", "$2 * "+day), part("d"))
			}
			return plusMicros(stamp, part("u"))
		})
		return apply("IF", span+" IS NULL", "NULL", moved)
	})
}

func atTime(c call) string {
	return Let(c.args[1], func(micros string) string {
		midnight := c.betweenTimes(c.args[0], types.Date, types.Timestamp)
		return apply("IF", micros+" IS NULL", "NULL", unlessInfinite(midnight, func(stamp string) string {
			return plusMicros(stamp, micros)
		}))
	})
}

func distance(c call) string {
	const construct = "subtraction"
	micros := "(" + c.Micros(c.args[0], types.Timestamp, construct) + " - " +
		c.Micros(c.args[1], types.Timestamp, construct) + ")"
	return Fill(Interval("0", "$1 div "+day, "$1 % "+day, "$1 IS NULL"), micros)
}

// multiplySpan takes only whole factors, which hand no fraction down from one field to the next.
func multiplySpan(c call) string {
	return c.fill("IF(rint($2) <> $2, " + refuseRow("multiplying an interval by a fraction") + ", " +
		Interval("$1.m * $2", "$1.d * $2", "$1.u * $2", "$1 IS NULL OR $2 IS NULL") + ")")
}

var calendarUnits = map[types.Unit]string{
	types.Days: "day", types.Weeks: "week", types.Months: "month", types.Quarters: "quarter", types.Years: "year",
}

func truncateStamp(c call) string {
	name, known := c.constant(0)
	unit, zone := types.UnitNamed(name.Bytes), c.zoneOf(c.Result.Kind)
	if !known || unit == types.NoUnit || unit > types.Years {
		return ""
	}
	return unlessInfinite(c.args[1], func(stamp string) string {
		if unit < types.Days {
			// The offset stays, so that a repeated hour remains two hours.
			return plusMicros(stamp, "- pmod(unix_micros("+toLocal(stamp, zone)+"), "+long(unit.Size().Micros)+")")
		}
		return fromLocal(apply("date_trunc", Text(calendarUnits[unit]), toLocal(stamp, zone)), zone)
	})
}

func bin(c call) string {
	stride, knownStride := c.constant(0)
	origin, knownOrigin := c.constant(2)
	length := stride.Interval.Length()
	if !knownStride || !knownOrigin || stride.Interval.Months != 0 || length.Sign() <= 0 || !length.IsNarrow() ||
		!types.IsFiniteTimestamp(origin.Int) {
		return ""
	}
	return unlessInfinite(c.args[1], func(stamp string) string {
		return plusMicros(stamp, "- pmod(unix_micros("+stamp+") - "+long(origin.Int)+", "+long(int64(length.Lo))+")")
	})
}

var (
	numericTemplate = regexp.MustCompile(`^(?:(?:YYYY|MM|DD|HH24|MI|SS)[-/:. ]*)+$`)
	javaTemplate    = strings.NewReplacer("YYYY", "yyyy", "DD", "dd", "HH24", "HH", "MI", "mm", "SS", "ss")
)

// formatStamp is to_char for templates such as YYYY-MM-DD HH24:MI:SS. A field that repeats may spell another, as in
// SSSS.
func formatStamp(c call) string {
	constant, _ := c.constant(1)
	template := constant.Bytes
	repeats := func(field string) bool { return strings.Count(template, field) > 1 }
	if !numericTemplate.MatchString(template) ||
		slices.ContainsFunc([]string{"YYYY", "MM", "DD", "HH", "MI", "SS"}, repeats) {
		return ""
	}
	// A zone can move an instant by up to a week.
	return Fill(inCommonYears(apply("date_format", toLocal("$1", c.zoneOf(c.Args[0].Kind)),
		Text(javaTemplate.Replace(template))),
		"0001-01-09", "9999-12-23"), c.args[0])
}

// inCommonYears guards a template that prints $1, which must lie between two days.
func inCommonYears(template, first, end string) string {
	return fmt.Sprintf("IF($1 < DATE '%s' OR $1 >= DATE '%s', %s, %s)", first, end,
		refuseRow("the text of a date near or past the years 1 and 9999"), template)
}
