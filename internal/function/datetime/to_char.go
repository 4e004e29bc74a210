package datetime

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/number"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func formatting() []function.Def {
	return []function.Def{
		{Name: "to_char", Doc: "Formats a timestamp or an interval by one of PostgreSQL's templates.",
			Example: "to_char(TIMESTAMP '2024-02-29 13:05', 'Dy DD Mon YYYY HH24:MI')",
			Gives:   "Thu 29 Feb 2024 13:05", Forms: forms(
				function.Of("timestamp, text -> text", toChar(func(x int64) (shown, bool) {
					return showStamp(x, nil)
				})),
				function.Of("timestamptz, text -> text", function.PerTask(func(env *function.Env) function.Maker {
					zone := cmp.Or(env.Zone, time.UTC)
					return toChar(func(x int64) (shown, bool) { return showStamp(x, zone) })
				})),
				function.Of("interval, text -> text", toChar(showSpan)))},
		{Name: "to_date", Doc: "Reads a date by a template.", Example: "to_date('29.02.2024', 'DD.MM.YYYY')",
			Gives: "2024-02-29",
			Forms: forms(function.Of("text, text -> date", fromChar((*scan).date)))},
		{Name: "to_timestamp", Doc: "Reads an instant by a template.",
			Example: "to_timestamp('5 Dec 2024 3:07 PM', 'DD Mon YYYY HH:MI AM')", Gives: "2024-12-05 15:07:00+00",
			Forms: forms(function.Of("text, text -> timestamptz", zoned(func(zone *time.Location) function.Maker {
				return fromChar(func(s *scan) (int64, error) { return s.instant(zone) })
			})))},
	}
}

// shown is a timestamp or an interval, taken apart for a template.
type shown struct {
	isSpan           bool
	year, month, day int64
	days, clock      int64
	instant, offset  int64
	zone             *time.Location
}

func showStamp(instant int64, zone *time.Location) (_ shown, finite bool) {
	if !types.IsFiniteTimestamp(instant) {
		return shown{}, false
	}
	v := shown{instant: instant, offset: types.ZoneOffset(instant, zone), zone: zone}
	v.days, v.clock = types.SplitTimestamp(instant + v.offset)
	year, month, day := types.Civil(v.days)
	v.year, v.month, v.day = int64(year), int64(month), int64(day)
	return v, true
}

func showSpan(s types.IntervalValue) (_ shown, finite bool) {
	return shown{
		isSpan: true, year: int64(s.Months / 12), month: int64(s.Months % 12), day: int64(s.Days), clock: s.Micros,
	}, true
}

func toChar[T function.Datum](show func(T) (shown, bool)) function.Maker {
	return function.PerTask(func(*function.Env) function.Maker {
		compile := remember(compileTemplate)
		return function.Build2(func(dst []byte, x T, template string) ([]byte, error) {
			v, finite := show(x)
			if !finite || template == "" {
				return nil, function.ErrNull
			}
			pieces, err := compile(template)
			for i := range pieces {
				p := &pieces[i]
				if v.isSpan && slices.Contains(calendarPatterns, p.pattern) {
					return nil, sqlerr.New(sqlerr.InvalidDatetimeFormat,
						"invalid format specification for an interval value").
						WithHint("Intervals are not tied to specific calendar dates.")
				}
				dst = v.append(dst, p)
			}
			return dst, err
		})
	})
}

var calendarPatterns = strings.Fields("A.D. AD B.C. BC DAY DY D ID IDDD IW IYYY IYY IY I J MONTH MON OF TZ TZH TZM")

func (v *shown) append(dst []byte, p *piece) []byte {
	if p.pattern == "" {
		return append(dst, p.text...)
	}
	n, width, isNumber := v.clockNumber(p.pattern)
	if !isNumber {
		n, width, isNumber = v.dateNumber(p.pattern)
	}
	if !isNumber {
		return v.appendWord(dst, p)
	}
	if p.fill && !isFraction(p.pattern) && p.pattern != "TZM" {
		width = 0
	}
	if n < 0 {
		// For some of an interval's fields the sign takes the place of a digit.
		dst = append(dst, '-')
		width -= vector.Count(isFraction(p.pattern) || p.pattern[0] == 'D' || p.pattern == "WW")
	}
	size := uint64(max(n, -n))
	if p.pattern == "Y,YYY" {
		dst = types.AppendPadded(append(types.AppendPadded(dst, size/1000, 0), ','), size%1000, 3)
	} else {
		dst = types.AppendPadded(dst, size, width)
	}
	if p.ordinal != "" && p.pattern != "TZM" {
		dst = number.AppendOrdinalSuffix(dst, size, p.ordinal == "TH")
	}
	return dst
}

func isFraction(pattern string) bool {
	return pattern == "MS" || pattern == "US" || strings.HasPrefix(pattern, "FF")
}

// fractionDigits returns how many digits of a second a pattern for which isFraction holds stands for.
func fractionDigits(pattern string) int {
	switch pattern {
	case "MS":
		return 3
	case "US":
		return 6
	}
	return int(pattern[2] - '0')
}

func (v *shown) clockNumber(pattern string) (n int64, width int, found bool) {
	seconds := v.clock / types.MicrosPerSecond
	switch pattern {
	case "HH24":
		return seconds / 3600, 2, true
	case "HH", "HH12":
		return cmp.Or(seconds/3600%12, 12), 2, true
	case "MI":
		return seconds / 60 % 60, 2, true
	case "SS":
		return seconds % 60, 2, true
	case "SSSS", "SSSSS":
		return seconds, 0, true
	case "TZM":
		return max(v.offset, -v.offset) / types.MicrosPerMinute % 60, 2, true
	case "MS", "US", "FF1", "FF2", "FF3", "FF4", "FF5", "FF6":
		digits := fractionDigits(pattern)
		return v.clock % types.MicrosPerSecond / types.NarrowPow10(6-digits), digits, true
	}
	return 0, 0, false
}

func (v *shown) dateNumber(pattern string) (n int64, width int, found bool) {
	switch pattern {
	case "YYYY", "YYY", "YY", "Y", "Y,YYY":
		return v.lastDigits(v.year, len(pattern)), len(pattern), true
	case "IYYY", "IYY", "IY", "I":
		return v.lastDigits(int64(isoYear(v.days)), len(pattern)), len(pattern), true
	case "MM":
		return v.month, 2, true
	case "DD":
		return v.day, 2, true
	case "DDD":
		return v.dayOfYear(), 3, true
	case "IDDD":
		return v.days - isoYearStart(isoYear(v.days)) + 1, 3, true
	case "D":
		return int64(types.Weekday(v.days)) + 1, 1, true
	case "ID":
		return isoWeekday(v.days), 1, true
	case "W":
		return (v.day-1)/7 + 1, 1, true
	case "WW":
		return (v.dayOfYear()-1)/7 + 1, 2, true
	case "IW":
		return isoWeek(v.days), 2, true
	case "Q":
		return (v.month-1)/3 + 1, 1, v.month != 0
	case "J":
		return v.days + julianEpoch, 0, true
	case "CC":
		if v.isSpan {
			return v.year / 100, 2, true
		}
		return century(v.days), 2, true
	}
	return 0, 0, false
}

func (v *shown) dayOfYear() int64 {
	if v.isSpan {
		return (v.year*12+v.month)*types.DaysPerMonth + v.day
	}
	return dayOfYear(v.days)
}

// lastDigits shortens a year to fewer than four digits. A year BC counts up from 1.
func (v *shown) lastDigits(year int64, digits int) int64 {
	if year < 1 && !v.isSpan {
		year = 1 - year
	}
	if digits < 4 {
		return year % types.NarrowPow10(digits)
	}
	return year
}

var romanMonths = strings.Fields("I II III IV V VI VII VIII IX X XI XII")

func (v *shown) appendWord(dst []byte, p *piece) []byte {
	const longestName, longestNumeral = 9, 4
	either := func(second bool, a, b string) string {
		if second {
			return b
		}
		return a
	}
	var word string
	width := 0
	switch afternoon := v.clock%types.MicrosPerDay >= 12*types.MicrosPerHour; p.pattern {
	case "MONTH":
		word, width = types.MonthNames[v.month-1], longestName
	case "MON":
		word = types.MonthNames[v.month-1][:3]
	case "DAY":
		word, width = types.DayNames[types.Weekday(v.days)], longestName
	case "DY":
		word = types.DayNames[types.Weekday(v.days)][:3]
	case "RM":
		if months := cmp.Or(v.month, v.year); months != 0 {
			word, width = romanMonths[(v.month+11+int64(vector.Count(months < 0)))%12], longestNumeral
		}
	case "AM", "PM":
		word = either(afternoon, "AM", "PM")
	case "A.M.", "P.M.":
		word = either(afternoon, "A.M.", "P.M.")
	case "AD", "BC":
		word = either(v.year < 1, "AD", "BC")
	case "A.D.", "B.C.":
		word = either(v.year < 1, "A.D.", "B.C.")
	case "TZ":
		if v.zone != nil {
			word = types.ZoneAbbreviation(v.instant, v.zone)
		}
	case "OF":
		hours := len(dst) + len("+")
		if dst = types.AppendOffset(dst, v.offset-v.offset%types.MicrosPerMinute); p.fill && dst[hours] == '0' {
			return slices.Delete(dst, hours, hours+1)
		}
		return dst
	case "TZH":
		return types.AppendOffset(dst, v.offset)[:len(dst)+len("+00")]
	}
	return appendInCase(dst, word, width, p)
}

// appendInCase writes a word in the case of its pattern, padded to a width.
func appendInCase(dst []byte, word string, width int, p *piece) []byte {
	for i := range len(word) {
		c := word[i]
		if lower := c | 0x20; lower >= 'a' && lower <= 'z' {
			if c = lower; p.text == p.pattern || i == 0 && p.text[0] < 'a' {
				c -= 0x20
			}
		}
		dst = append(dst, c)
	}
	for i := len(word); i < width && !p.fill; i++ {
		dst = append(dst, ' ')
	}
	return dst
}
