package datetime

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// slot is a number that a template can give.
type slot uint8

const (
	ignored slot = iota
	yearSlot
	centurySlot
	monthSlot
	daySlot
	dayOfYearSlot
	weekdaySlot
	weekSlot
	weekOfMonthSlot
	julianSlot
	hourSlot
	minuteSlot
	secondSlot
	secondOfDaySlot
	milliSlot
	microSlot
	zoneHourSlot
	zoneMinuteSlot
	afternoonSlot
	eraSlot
	slots
)

// numberPatterns has each pattern's slot and its digits.
var numberPatterns = map[string]struct {
	slot  slot
	width int
}{
	"YYYY": {yearSlot, 4}, "YYY": {yearSlot, 3}, "YY": {yearSlot, 2}, "Y": {yearSlot, 1},
	"IYYY": {yearSlot, 4}, "IYY": {yearSlot, 3}, "IY": {yearSlot, 2}, "I": {yearSlot, 1},
	"CC": {centurySlot, 2}, "MM": {monthSlot, 2}, "DD": {daySlot, 2}, "DDD": {dayOfYearSlot, 3},
	"IDDD": {dayOfYearSlot, 3},
	"D":    {weekdaySlot, 1}, "Y,YYY": {yearSlot, 0}, "ID": {weekdaySlot, 1}, "WW": {weekSlot, 2}, "IW": {weekSlot, 2},
	"W": {weekOfMonthSlot, 1},
	"Q": {ignored, 1}, "J": {julianSlot, 1}, "HH": {hourSlot, 2}, "HH12": {hourSlot, 2}, "HH24": {hourSlot, 2},
	"MI": {minuteSlot, 2}, "SS": {secondSlot, 2}, "SSSS": {secondOfDaySlot, 4}, "SSSSS": {secondOfDaySlot, 5},
	"MS": {milliSlot, 3}, "US": {microSlot, 6}, "FF1": {microSlot, 1}, "FF2": {microSlot, 2}, "FF3": {microSlot, 3},
	"FF4": {microSlot, 4}, "FF5": {microSlot, 5}, "FF6": {microSlot, 6}, "TZH": {zoneHourSlot, 2},
	"TZM": {zoneMinuteSlot, 2},
}

// scan is the state of to_date or to_timestamp in one text.
type scan struct {
	text, rest string
	values     [slots]int
	// skipped counts the blanks passed over beyond those of the template.
	skipped                  int
	exact, twelveHour        bool
	isoWeeks, gregorian      bool
	shortYear, hasZone, west bool
	precision                int
}

func fromChar(finish func(*scan) (int64, error)) function.Maker {
	return function.PerTask(func(*function.Env) function.Maker {
		compile := remember(compileTemplate)
		var s scan
		return function.Try2(func(text, template string) (int64, error) {
			pieces, err := compile(template)
			s = scan{text: text, rest: text, precision: 6}
			for i := 0; i < len(pieces) && s.rest != "" && err == nil; i++ {
				err = s.read(&pieces[i], pieces[i+1:], i == 0)
			}
			if err != nil {
				return 0, err
			}
			return finish(&s)
		})
	})
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func isSeparator(c byte) bool { return c < 0x7f && !isDigit(c) && (c|0x20)-'a' >= 26 }

func (s *scan) skipBlanks() {
	if !s.exact {
		trimmed := strings.TrimLeft(s.rest, " \t\r\n")
		s.rest, s.skipped = trimmed, s.skipped+len(s.rest)-len(trimmed)
	}
}

func (s *scan) skipCharacter() {
	_, size := utf8.DecodeRuneInString(s.rest)
	s.rest = s.rest[size:]
}

func (s *scan) read(p *piece, following []piece, isFirst bool) error {
	if p.pattern == "FX" {
		s.exact = true
		return nil
	}
	if p.pattern != "" || isFirst {
		s.skipBlanks()
	}
	if p.pattern == "" {
		s.passLiteral(p)
		return nil
	}
	s.isoWeeks = s.isoWeeks || p.pattern[0] == 'I'
	s.gregorian = s.gregorian || p.pattern[0] == 'Y' || slices.Contains(gregorianPatterns, p.pattern)
	var err error
	_, isNumber := numberPatterns[p.pattern]
	switch {
	case s.isoWeeks && s.gregorian:
		return invalidFormat("invalid combination of date conventions").
			WithHint("Do not mix Gregorian and ISO week date conventions in a formatting template.")
	case p.pattern == "Y,YYY":
		err = s.readGroupedYear(p)
	case isNumber:
		err = s.readNumber(p, following)
	default:
		err = s.readWord(p)
	}
	if p.ordinal != "" && isNumber && !strings.HasPrefix(p.pattern, "TZ") {
		s.skipCharacter()
		s.skipCharacter()
	}
	s.skipped = 0
	s.skipBlanks()
	return err
}

var gregorianPatterns = strings.Fields("D DD DDD MM MON MONTH RM W WW")

var groupedYear = regexp.MustCompile(`^([-+]?\d{1,6}),(\d{1,3})`)

func (s *scan) readGroupedYear(p *piece) error {
	parts := groupedYear.FindStringSubmatch(s.rest)
	if parts == nil {
		return invalidFormat(`invalid input string for "Y,YYY"`)
	}
	thousands, _ := strconv.Atoi(parts[1])
	years, _ := strconv.Atoi(parts[2])
	s.rest, s.shortYear = s.rest[len(parts[0]):], false
	return s.set(yearSlot, 1000*thousands+years, p)
}

// passLiteral lets a separator match any separator or none, and any other character match any at all.
func (s *scan) passLiteral(p *piece) {
	for _, c := range p.text {
		switch {
		case s.exact:
			s.skipCharacter()
		case !p.quoted && c < utf8.RuneSelf && isSeparator(byte(c)):
			if s.skipped--; s.rest != "" && isSeparator(s.rest[0]) {
				s.rest, s.skipped = s.rest[1:], s.skipped+1
			}
		case s.skipped > 0:
			s.skipped--
		default:
			s.skipCharacter()
		}
	}
}

func invalidFormat(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidDatetimeFormat, format, args...)
}

func (s *scan) set(at slot, value int, p *piece) error {
	if old := s.values[at]; at != ignored && old != 0 && old != value {
		return invalidFormat("conflicting values for \"%s\" field in formatting string", p.text)
	}
	s.values[at] = value
	return nil
}

// runsIntoNumber reports whether digits follow a pattern at once, so that it must keep to its width.
func runsIntoNumber(p *piece, following []piece) bool {
	if p.fill || p.ordinal != "" || len(following) == 0 {
		return false
	}
	next := following[0]
	_, isNumber := numberPatterns[next.pattern]
	return isNumber && next.pattern != "TZH" || next.pattern == "" && next.text != "" && isDigit(next.text[0])
}

func (s *scan) readNumber(p *piece, following []piece) error {
	pattern := numberPatterns[p.pattern]
	if p.pattern == "TZH" {
		// A minus sign may have been taken for a separator.
		s.hasZone, s.west = true, s.skipped > 0 && strings.HasSuffix(s.text[:len(s.text)-len(s.rest)], "-")
		if s.rest != "" && strings.IndexByte("+- ", s.rest[0]) >= 0 {
			s.west, s.rest = s.rest[0] == '-', s.rest[1:]
		}
	}
	s.hasZone = s.hasZone || p.pattern == "TZM"
	s.rest = strings.TrimLeft(s.rest, " \t\r\n")
	field, fixed := s.rest, runsIntoNumber(p, following)
	if fixed && len(field) < pattern.width {
		return invalidFormat("source string too short for \"%s\" formatting field", p.text)
	} else if fixed {
		field = field[:pattern.width]
	}
	end := 0
	for end < len(field) && (isDigit(field[end]) || end == 0 && (field[0] == '-' || field[0] == '+')) {
		end++
	}
	n, err := strconv.ParseInt(field[:end], 10, 32)
	switch {
	case err != nil && end > 1:
		return sqlerr.New(sqlerr.DatetimeFieldOverflow, "value for \"%s\" in source string is out of range", p.text)
	case err != nil || fixed && end < len(field):
		return invalidFormat("invalid value \"%.*s\" for \"%s\"", pattern.width, field, p.text)
	}
	s.rest = s.rest[end:]
	if err := s.set(pattern.slot, int(n), p); err != nil {
		return err
	}
	s.values[pattern.slot] = s.interpret(p.pattern, pattern.slot, int(n), end)
	return nil
}

// interpret returns what a number of some digits means, and notes what its pattern implies.
func (s *scan) interpret(pattern string, at slot, n, digits int) int {
	if at == yearSlot {
		s.shortYear = len(pattern) <= 2
	}
	s.twelveHour = s.twelveHour || pattern == "HH" || pattern == "HH12"
	switch {
	case isFraction(pattern):
		wanted := 6
		if at == milliSlot {
			wanted = 3
		} else {
			s.precision = fractionDigits(pattern)
		}
		return n * int(types.NarrowPow10(max(wanted-digits, 0)))
	case pattern == "ID":
		return min(n, 7)%7 + 1
	case at != yearSlot || len(pattern) == 4 || digits >= 4:
		return n
	}
	// A short year is the one nearest to 2020.
	if n < 70 || n >= 100 && n < 520 {
		return n + 2000
	} else if n < 100 {
		return n + 1900
	}
	return n + 1000
}

var (
	meridiems, dottedMeridiems = []string{"AM", "PM"}, []string{"A.M.", "P.M."}
	eras, dottedEras           = []string{"AD", "BC"}, []string{"A.D.", "B.C."}
)

func (s *scan) readWord(p *piece) error {
	var words []string
	at, first, length := monthSlot, 1, len("September")
	switch p.pattern {
	case "MONTH", "MON":
		words = types.MonthNames
	case "DAY", "DY":
		words, at = types.DayNames, weekdaySlot
	case "RM":
		words = romanMonths
	case "AM", "PM":
		words, at, first, s.twelveHour = meridiems, afternoonSlot, 0, true
	case "A.M.", "P.M.":
		words, at, first, s.twelveHour = dottedMeridiems, afternoonSlot, 0, true
	case "AD", "BC":
		words, at, first = eras, eraSlot, 0
	case "A.D.", "B.C.":
		words, at, first = dottedEras, eraSlot, 0
	default:
		return sqlerr.New(sqlerr.FeatureNotSupported, "formatting field \"%s\" is only supported in to_char", p.text)
	}
	if p.pattern == "MON" || p.pattern == "DY" {
		length = 3
	}
	found, longest := 0, 0
	for i, word := range words {
		if n := min(len(word), length); n > longest && len(s.rest) >= n && strings.EqualFold(s.rest[:n], word[:n]) {
			found, longest = i, n
		}
	}
	if longest == 0 {
		word, _, _ := strings.Cut(s.rest, " ")
		return invalidFormat("invalid value \"%s\" for \"%s\"", word, p.text)
	}
	s.rest = s.rest[longest:]
	return s.set(at, first+found, p)
}

func (s *scan) outOfRange() error {
	return sqlerr.New(sqlerr.DatetimeFieldOverflow, "date/time field value out of range: \"%s\"", s.text)
}

// year counts 1 BC as 0, which is also the year of a text without one.
func (s *scan) year() int {
	year, century := s.values[yearSlot], s.values[centurySlot]
	if s.values[eraSlot] == 1 {
		year, century = -year, -century
	}
	ofCentury := cmp.Or(s.values[yearSlot]%100, 100)
	switch {
	case century == 0, year != 0 && !s.shortYear:
		return year + vector.Count(year < 0)
	case year == 0:
		return (century-vector.Count(century > 0))*100 + 1
	case century > 0:
		return (century-1)*100 + ofCentury
	}
	return (century+1)*100 - ofCentury + 1
}

// date lets the fields that PostgreSQL looks at later override the others.
func (s *scan) date() (int64, error) {
	if _, err := s.clock(); err != nil {
		return 0, err
	}
	v := &s.values
	year, month, day, ofYear := s.year(), 1, 1, v[dayOfYearSlot]
	if year < -maxYear || year > maxYear {
		return 0, s.outOfRange()
	}
	if v[julianSlot] != 0 {
		year, month, day = types.Civil(int64(v[julianSlot]) - julianEpoch)
	}
	if weeks := v[weekSlot]; weeks != 0 && s.isoWeeks {
		sinceMonday := cmp.Or(v[weekdaySlot], 2) - 2 + 7*vector.Count(v[weekdaySlot] == 1)
		year, month, day = types.Civil(isoYearStart(year) + int64(int32(7*weeks-7+sinceMonday)))
	} else if weeks != 0 {
		ofYear = 7*weeks - 6
	}
	if month, day = cmp.Or(v[monthSlot], month), cmp.Or(v[daySlot], day); v[weekOfMonthSlot] != 0 {
		day = 7*v[weekOfMonthSlot] - 6
	}
	switch {
	case ofYear == 0 || month > 1 && day > 1:
	case year == 0 && v[eraSlot] == 0:
		return 0, invalidFormat("cannot calculate day of year without year information")
	case s.isoWeeks:
		year, month, day = types.Civil(isoYearStart(year) + int64(ofYear-1))
	default:
		month, day = withDayOfYear(year, month, day, ofYear)
	}
	if !types.IsCivil(year, month, day) || !types.IsFiniteDate(types.DateOf(year, month, day)) {
		return 0, s.outOfRange()
	}
	return types.DateOf(year, month, day), s.checkZone()
}

// withDayOfYear fills in a month and a day that are still the first.
func withDayOfYear(year, month, day, ofYear int) (int, int) {
	of := 1
	for ; of <= 12 && ofYear > types.DaysInMonth(year, of); of++ {
		ofYear -= types.DaysInMonth(year, of)
	}
	if month <= 1 {
		month = of
	}
	if day <= 1 {
		day = ofYear
	}
	return month, day
}

func (s *scan) checkZone() error {
	if uint(s.values[zoneHourSlot]) > 15 || uint(s.values[zoneMinuteSlot]) > 59 {
		return sqlerr.New(sqlerr.InvalidTimeZoneDisplacement, "time zone displacement out of range: \"%s\"", s.text)
	}
	return nil
}

func (s *scan) clock() (int64, error) {
	v := &s.values
	ofDay := v[secondOfDaySlot]
	hour, minute, second := cmp.Or(v[hourSlot], ofDay/3600), cmp.Or(v[minuteSlot], ofDay/60%60),
		cmp.Or(v[secondSlot], ofDay%60)
	if s.twelveHour {
		if hour < 1 || hour > 12 {
			return 0, invalidFormat("hour \"%d\" is invalid for the 12-hour clock", hour).
				WithHint("Use the 24-hour clock, or give an hour between 1 and 12.")
		}
		hour = hour%12 + 12*v[afternoonSlot]
	}
	micros := int64(v[milliSlot]*1000 + v[microSlot])
	if uint(hour) > 23 || uint(minute) > 59 || uint(second) > 59 || uint64(micros) >= types.MicrosPerSecond {
		return 0, s.outOfRange()
	}
	unit := types.NarrowPow10(6 - s.precision)
	return int64((hour*60+minute)*60+second)*types.MicrosPerSecond + (micros+unit/2)/unit*unit, nil
}

func (s *scan) instant(zone *time.Location) (int64, error) {
	days, err := s.date()
	if err != nil {
		return 0, err
	}
	clock, err := s.clock()
	if err != nil {
		return 0, err
	}
	if s.hasZone {
		offset := int64(s.values[zoneHourSlot]*60+s.values[zoneMinuteSlot]) * types.MicrosPerMinute
		if s.west {
			offset = -offset
		}
		clock, zone = clock-offset, nil
	}
	return instantAt(days, clock, zone)
}
