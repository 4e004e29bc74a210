package types

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// given is a set of the things that the text of a date or a time says. None may be said twice.
type given uint16

const (
	hasYear given = 1 << iota
	hasMonth
	hasDay
	hasHour
	hasMinute
	hasSecond
	hasZone
	hasSummer
	hasWeekday
	hasMeridiem
	hasEra
	hasSpecial

	hasDate  = hasYear | hasMonth | hasDay
	hasClock = hasHour | hasMinute | hasSecond
)

// momentReader gathers the fields of a date, a time or a timestamp by PostgreSQL's rules. What a field means
// depends on those before it.
type momentReader struct {
	moment
	order  DateOrder
	isTime bool

	given                       given
	year, month, day, dayOfYear int
	parts                       clockParts
	label, meridiem, special    int
	zoneName                    string
	// needsDate says that the zone's offset depends on the date, and today's will not do.
	needsDate, isSummer                                  bool
	isMonthNamed, isYearShort, isYearExact, beforeChrist bool
}

func (r *momentReader) has(all given) bool { return r.given&all == all }

func (r *momentReader) add(more given) fault {
	isNew := r.given&more == 0
	r.given |= more
	return badSyntax.unless(isNew)
}

func (r *momentReader) read(text string) fault {
	var space [maxTimeFields]timeField
	fields, failed := splitTimeFields(space[:0], strings.ToLower(text))
	for i := 0; i < len(fields) && failed == noFault; i++ {
		f, endsInZone := fields[i], i == 0 && len(fields) > 1 && fields[len(fields)-1].form == dateField
		switch f.form {
		case dateField:
			failed = r.readCompound(f.text, endsInZone || i == 0 && len(fields) > 1 && fields[1].form == clockField)
		case clockField:
			failed = r.readClock(f.text)
		case signedField:
			failed = r.readOffset(f.sign, f.text)
		case numberField:
			failed = r.readNumber(f.text, endsInZone)
		case wordField:
			failed = r.readWord(f, fields[i+1:])
		}
	}
	if failed != noFault {
		return failed
	}
	return r.finish()
}

// readCompound reads a date, a zone's name, or a number with an offset. Only before more fields can a time have a date.
func (r *momentReader) readCompound(s string, mayBeDate bool) fault {
	isDate := r.label == noLabel && !r.has(hasMonth|hasDay)
	if r.isTime {
		isDate = mayBeDate
	}
	number, offset, hasOffset := strings.Cut(s, "-")
	switch isLabelled := r.label != noLabel && !r.isTime; {
	case isDate:
		return r.readDate(s)
	case !isLabelled && !isDigit(s[0]):
		return cmp.Or(unknownZone.unless(r.setZone(s)), r.add(hasZone))
	case isLabelled && r.label == julianLabel:
		day, rest, failed := cutInt(number)
		r.label = noLabel
		return cmp.Or(failed, badSyntax.unless(hasOffset && rest == ""), r.readOffset('-', offset),
			r.setDate(int64(day)+MinDate), r.add(hasClock))
	case isLabelled && r.label != clockLabel, r.has(hasClock), !hasOffset:
		return badSyntax
	}
	if !r.isTime {
		r.label = noLabel
	}
	return cmp.Or(r.readOffset('-', offset), r.readRun(number, r.isTime))
}

// readDate reads the parts of a date that marks join, its month's name first.
func (r *momentReader) readDate(s string) fault {
	var space [4]string
	numbers, isMonthNamed := space[:0], false
	for s != "" {
		for s != "" && !isAlphanumeric(s[0]) {
			s = s[1:]
		}
		n := runOf(s, 0, isDigit, "")
		if n > 0 {
			numbers = append(numbers, s[:n])
		} else {
			n = runOf(s, 0, isLetter, "")
			word := timeWords[s[:n]]
			if r.month, isMonthNamed = word.value, true; word.role != monthRole || r.add(hasMonth) != noFault {
				return badSyntax
			}
		}
		s = s[min(n+1, len(s)):]
	}
	for _, number := range numbers {
		if failed := r.readDatePart(number, isMonthNamed); failed != noFault {
			return failed
		}
	}
	return badSyntax.unless(r.given&^hasZone == hasDate)
}

func (r *momentReader) readClock(s string) (failed fault) {
	if !r.isTime && r.label != noLabel {
		if r.label != clockLabel {
			return badSyntax
		}
		r.label = noLabel
	}
	r.parts, failed = readClock(s, false)
	return cmp.Or(failed, fieldOverflow.unless(r.isTime || r.parts.isTimeOfDay()), r.add(hasClock))
}

func (r *momentReader) readOffset(sign byte, s string) (failed fault) {
	r.zone = nil
	r.offset, failed = readOffset(sign, s)
	return cmp.Or(failed, r.add(hasZone))
}

func (r *momentReader) readNumber(s string, endsInZone bool) fault {
	switch point := strings.IndexByte(s, '.'); {
	case r.label != noLabel:
		return r.readLabelled(s)
	case point >= 0 && (r.isTime && endsInZone || !r.isTime && r.given&hasDate == 0):
		return r.readDate(s)
	case r.isTime && point >= 0 && point <= 2:
		return badSyntax
	case r.isTime, point > 2, len(s) >= 6 && (r.given&hasDate == 0 || r.given&hasClock == 0):
		return r.readRun(s, r.isTime)
	}
	return r.readDatePart(s, r.isMonthNamed)
}

// readDatePart takes a number for the part of a date that comes next.
func (r *momentReader) readDatePart(s string, isMonthNamed bool) fault {
	n, rest, failed := cutInt(s)
	if failed = cmp.Or(failed, badSyntax.unless(rest != s)); failed != noFault {
		return failed
	}
	if rest != "" {
		failed = r.setFraction(rest)
	}
	isYear := len(s) > 2 || r.order == YMD
	switch known := r.given & hasDate; {
	case failed != noFault:
		return failed
	case known == hasDate:
		return r.readRun(s, true)
	case known == hasYear && len(s) == 3 && n >= 1 && n <= 366:
		r.dayOfYear, r.month, r.day = n, 1, 1
		return r.add(hasMonth | hasDay)
	case known == hasMonth|hasDay, isYear && (known == 0 || known == hasMonth && isMonthNamed):
		r.year, r.isYearShort = n, len(s) <= 2
		return r.add(hasYear)
	case known == hasYear|hasMonth && isMonthNamed && len(s) > 2 && r.isYearShort:
		// The first number was the day after all.
		r.day, r.year, r.isYearShort = r.year, n, false
		return r.add(hasDay)
	case known&hasMonth != 0, known == 0 && r.order == DMY:
		r.day = n
		return r.add(hasDay)
	default:
		r.month = n
		return cmp.Or(badSyntax.unless(known != hasYear|hasDay), r.add(hasMonth))
	}
}

func (r *momentReader) setFraction(s string) fault {
	fraction, failed := fractionOf(s)
	r.parts.micros = roundToEven(fraction * MicrosPerSecond)
	return failed
}

// readRun reads a date or a time whose parts run together.
func (r *momentReader) readRun(s string, isClock bool) fault {
	digits, fraction := cutDigits(s)
	n := len(digits)
	if fraction != "" && r.setFraction(fraction) != noFault {
		return badSyntax
	}
	switch {
	case fraction == "" && !isClock && !r.has(hasDate) && n >= 6:
		r.year, r.month, r.day = smallNumber(s[:n-4]), smallNumber(s[n-4:n-2]), smallNumber(s[n-2:])
		r.isYearShort = r.isYearShort || n == 6
		return r.add(hasDate)
	case n == 4 || n == 6:
		r.parts.hour, r.parts.minute = int64(smallNumber(digits[:2])), smallNumber(digits[2:4])
		r.parts.second = smallNumber(digits[4:])
		return r.add(hasClock)
	}
	return badSyntax
}

func (r *momentReader) readLabelled(s string) fault {
	n, fraction, failed := cutInt(s)
	label := r.label
	if r.label, r.special = noLabel, 0; label == monthLabel && r.has(hasMonth|hasHour) {
		label = minuteLabel
	}
	switch {
	case failed != noFault:
		return failed
	case label == clockLabel:
		return r.readRun(s, true)
	case label == julianLabel:
		part, _ := fractionOf(fraction)
		if fraction != "" {
			r.parts, failed = clockParts{micros: int64(part * MicrosPerDay)}.carried(), r.add(hasClock)
		}
		return cmp.Or(failed, r.setDate(int64(n)+MinDate))
	case label == secondLabel:
		r.parts.second = n
		return cmp.Or(r.setFraction(fraction), r.add(hasSecond))
	case fraction != "", label == uselessLabel:
		return badSyntax
	case label == hourLabel:
		r.parts.hour = int64(n)
	default:
		*[...]*int{yearLabel: &r.year, monthLabel: &r.month, dayLabel: &r.day, minuteLabel: &r.parts.minute}[label] = n
	}
	return r.add(hasYear << (label - yearLabel))
}

// carried returns a time that is all in microseconds as its parts.
func (c clockParts) carried() clockParts {
	seconds := int(c.micros / MicrosPerSecond)
	return clockParts{int64(seconds / 3600), seconds / 60 % 60, seconds % 60, c.micros % MicrosPerSecond}
}

func (r *momentReader) setDate(days int64) fault {
	r.year, r.month, r.day = Civil(days)
	r.isYearExact = true
	return r.add(hasDate)
}

// setZone takes a zone's name. It leaves no zone if there is none of that name.
func (r *momentReader) setZone(name string) bool {
	r.zone, r.zoneName = zoneInFull(name), name
	r.needsDate = r.zone != nil && !isFixedZone(r.zone)
	return r.zone != nil
}

func (r *momentReader) readWord(f timeField, following []timeField) fault {
	word := timeWords[f.text]
	switch {
	case f.sign != 0 && f.text != "infinity":
		return badSyntax
	case f.sign == '-':
		word.value = -word.value
	case word.role == noRole:
		return r.readZoneWord(f.text, following)
	}
	switch word.role {
	case meridiemRole:
		r.meridiem = word.value
		return r.add(hasMeridiem)
	case eraRole:
		r.beforeChrist = word.value == 1
		return r.add(hasEra)
	case summerRole:
		r.offset, r.isSummer = r.offset+MicrosPerHour, true
		return r.add(hasSummer)
	case labelRole:
		r.label = word.value
		return badSyntax.unless(r.label != clockLabel ||
			(r.isTime || r.has(hasDate)) && len(following) > 0 && following[0].form < signedField)
	case nowRole:
		days, clock := r.now()
		if r.parts = (clockParts{micros: clock}).carried(); r.isTime {
			return r.add(hasClock)
		}
		return cmp.Or(r.setDate(days), r.add(hasClock|hasZone))
	case midnightRole:
		r.zone, r.special = nil, 0
		return r.add(hasClock | hasZone)
	case fillerRole:
		return noFault
	}
	return cmp.Or(badSyntax.unless(!r.isTime), r.readDateWord(word))
}

func (r *momentReader) now() (days, clock int64) {
	return SplitTimestamp(ToLocal(time.Now().UnixMicro(), r.zone))
}

func (r *momentReader) readDateWord(word timeWord) fault {
	switch word.role {
	case weekdayRole:
		return r.add(hasWeekday)
	case relativeDayRole:
		days, _ := r.now()
		return r.setDate(days + int64(word.value))
	case specialRole:
		r.special = word.value
		return r.add(hasSpecial)
	}
	named := hasMonth
	if r.given&(hasMonth|hasDay) == hasMonth && !r.isMonthNamed && r.month >= 1 && r.month <= 31 {
		// The number before it was the day.
		r.day, named = r.month, hasDay
	}
	r.month, r.isMonthNamed = word.value, true
	return r.add(named)
}

func (r *momentReader) readZoneWord(word string, following []timeField) fault {
	if fixed, found := fixedAbbreviations()[word]; found {
		if r.zone, r.offset = nil, int64(fixed.minutes)*MicrosPerMinute; fixed.isSummer {
			return r.add(hasZone | hasSummer)
		}
		return r.add(hasZone)
	}
	// Looking for a zone is slow, and most text that is no date fails here.
	isLikely := r.given != 0 || slices.ContainsFunc(following, func(f timeField) bool {
		return f.form != wordField || timeWords[f.text].role != noRole
	})
	if r.zone = abbreviatedZone(word); r.zone == nil && (!isLikely || !r.setZone(word)) {
		return badSyntax
	}
	return r.add(hasZone)
}

func (r *momentReader) finish() fault {
	failed := r.finishDate()
	if r.has(hasMeridiem) {
		failed = cmp.Or(failed, fieldOverflow.unless(r.parts.hour <= 12))
		r.parts.hour = r.parts.hour%12 + int64(r.meridiem)
	}
	r.clock = int64(r.parts.length().Lo)
	switch {
	case failed != noFault:
		return failed
	case r.special != 0:
		r.moment = moment{infinity: int64(r.special % epochWord)}
		return noFault
	case r.isTime && !r.parts.isTimeOfDay():
		return fieldOverflow
	case r.isSummer && (r.zone != nil || !r.has(hasZone)), r.isTime && !r.has(hasClock):
		return badSyntax
	case r.isTime && r.given&hasDate == 0 && !r.needsDate:
		r.days, _ = r.now()
		return noFault
	}
	return badSyntax.unless(r.has(hasDate) || r.isTime && r.has(hasZone) && r.zone == nil)
}

func (r *momentReader) finishDate() fault {
	switch {
	case !r.has(hasYear), r.isYearExact:
	case r.isYearShort && !r.beforeChrist:
		r.year = 1970 + (r.year+30)%100
	case r.year < 1:
		return fieldOverflow
	case r.beforeChrist:
		r.year = 1 - r.year
	}
	const farYear = 6_000_000
	if r.has(hasMonth) && (r.month < 1 || r.month > 12) || r.has(hasDay) && (r.day < 1 || r.day > 31) ||
		r.has(hasDate) && !IsCivil(r.year, r.month, r.day) {
		return fieldOverflow
	}
	r.days = DateOf(min(max(r.year, -farYear), farYear), r.month, max(r.day, r.dayOfYear))
	return noFault
}
