package types

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // The binary must work on a machine without zone files.

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// ZoneOffset returns how many microseconds a zone is ahead of UTC at an instant. A nil zone is UTC.
func ZoneOffset(instant int64, zone *time.Location) int64 {
	if zone == nil || zone == time.UTC {
		return 0
	}
	_, seconds := time.UnixMicro(instant).In(zone).Zone()
	return int64(seconds) * MicrosPerSecond
}

// ToLocal returns what a zone's clocks show at an instant. Infinities carry over.
func ToLocal(instant int64, zone *time.Location) int64 {
	if !IsFiniteTimestamp(instant) {
		return instant
	}
	return instant + ZoneOffset(instant, zone)
}

// FromLocal returns the instant at which a zone's clocks show a timestamp. As in PostgreSQL,
// a repeated time is the later one, and a skipped one has the offset from before the change.
func FromLocal(local int64, zone *time.Location) int64 {
	if local == InfiniteTimestamp || local == -InfiniteTimestamp {
		return local
	}
	before, after := ZoneOffset(local-MicrosPerDay, zone), ZoneOffset(local+MicrosPerDay, zone)
	if before == after || ZoneOffset(local-after, zone) == after {
		return local - after
	}
	if zone == moscowStandard() {
		// An abbreviation means what it does at that instant.
		return local - ZoneOffset(local-before, zone)
	}
	return local - before
}

// ZoneAbbreviation returns what a zone's time is called at an instant.
func ZoneAbbreviation(instant int64, zone *time.Location) string {
	name, _ := time.UnixMicro(instant).In(cmp.Or(zone, time.UTC)).Zone()
	return name
}

func isFixedZone(zone *time.Location) bool {
	start, end := time.Unix(0, 0).In(zone).ZoneBounds()
	return start.IsZero() && end.IsZero()
}

// The parts of a POSIX zone, such as CET-1CEST,M3.5.0,M10.5.0/3.
const (
	posixName   = `(<[^>]*>|[a-z_/.:]*)`
	posixOffset = `[+-]?\d{1,3}(?::[0-5]?\d){0,2}`
	posixChange = `,(?:m(?:0?[1-9]|1[0-2])\.[1-5]\.[0-6]|j?(?:[12]?\d?\d|3[0-5]\d|36[0-5]))(?:/` + posixOffset + `)?`
)

var (
	// loadedZones holds the zone database's entries by lower-case name.
	loadedZones sync.Map
	posixZone   = regexp.MustCompile(`^` + posixName + `(` + posixOffset + `)(?:(<[^>]*>|[a-z_/]+)((?:` + posixOffset +
		`)?(?:` + posixChange + posixChange + `)?))?$`)
	zoneWord = regexp.MustCompile(`[a-z]+`)
	// oddZoneWords are the words of zone names that are not simply capitalized.
	oddZoneWords = map[string]string{
		"us": "US", "gb": "GB", "nz": "NZ", "gmt": "GMT", "utc": "UTC", "uct": "UCT", "act": "ACT", "nsw": "NSW",
		"of": "of", "es": "es", "au": "au", "mcmurdo": "McMurdo", "dumontdurville": "DumontDUrville",
	}
)

// LoadZone finds a zone as AT TIME ZONE does: by abbreviation, by name in any case, or as
// a POSIX zone such as UTC+3, which counts hours to the west.
func LoadZone(name string) (*time.Location, error) {
	lower := strings.ToLower(name)
	if zone := abbreviatedZone(lower); zone != nil {
		return zone, nil
	}
	if zone := zoneInFull(lower); zone != nil {
		return zone, nil
	}
	return nil, errUnknownZone(name)
}

func errUnknownZone(name string) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "time zone \"%s\" not recognized", name)
}

// zoneInFull finds a zone that has a name, or is spelled out in POSIX's way.
func zoneInFull(lower string) *time.Location {
	if zone := namedZone(lower); zone != nil {
		return zone
	}
	parts := posixZone.FindStringSubmatch(lower)
	if parts == nil {
		return nil
	}
	isEast, offset := cutSign(parts[2])
	clock, _ := readClock(offset+":0:0"[2*strings.Count(offset, ":"):], false)
	seconds := int64(clock.length().Lo) / MicrosPerSecond
	if seconds >= maxZoneSeconds {
		return nil
	}
	if !isEast {
		seconds = -seconds
	}
	standard, rule := strings.Trim(parts[1], "<>"), ""
	if parts[3] != "" {
		rule = "<" + standard + ">" + parts[2] + "<" + strings.Trim(parts[3], "<>") + ">" + parts[4]
	}
	return madeZone(strings.ToUpper(lower), strings.ToUpper(standard), strings.ToUpper(rule), []int64{seconds})
}

const maxZoneSeconds = 168 * 3600

// ZoneSetting finds the zone for a value of the TimeZone setting. There a name comes
// before an abbreviation, and a plain number counts hours to the east.
func ZoneSetting(value string) (*time.Location, error) {
	if hours, err := strconv.ParseFloat(value, 64); err == nil && math.Abs(hours*3600) < maxZoneSeconds {
		east := int64(hours*3600) * MicrosPerSecond
		name := "<" + string(AppendOffset(nil, east)) + ">" + string(AppendOffset(nil, -east))
		return madeZone(name, string(AppendOffset(nil, east)), "", []int64{east / MicrosPerSecond}), nil
	}
	if zone := namedZone(strings.ToLower(value)); zone != nil {
		return zone, nil
	}
	if zone, err := LoadZone(value); err == nil {
		return zone, nil
	}
	return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid value for parameter \"TimeZone\": \"%s\"", value)
}

func namedZone(lower string) *time.Location {
	if zone, found := loadedZones.Load(lower); found {
		return zone.(*time.Location)
	}
	// Package time takes these two for UTC and for the machine's own zone.
	if lower == "" || lower == "local" {
		return nil
	}
	capitalized := zoneWord.ReplaceAllStringFunc(lower, func(word string) string {
		if odd, found := oddZoneWords[word]; found {
			return odd
		}
		return strings.ToUpper(word[:1]) + word[1:]
	})
	for _, spelling := range []string{capitalized, strings.ToUpper(lower)} {
		if zone, err := time.LoadLocation(spelling); err == nil {
			loadedZones.Store(strings.Clone(lower), zone)
			return zone
		}
	}
	return nil
}
