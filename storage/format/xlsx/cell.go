package xlsx

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// showing is what a number format makes of a number.
type showing uint8

const (
	asNumber showing = iota
	asDate
	asClock
	asMoment
	asDuration
)

// builtinShowing knows the formats that a workbook names by number alone.
func builtinShowing(id int) showing {
	switch {
	case id == 22:
		return asMoment
	case id == 46:
		return asDuration
	case 18 <= id && id <= 21, id == 32, id == 33, id == 45, id == 47:
		return asClock
	case 14 <= id && id <= 17, 27 <= id && id <= 36, 50 <= id && id <= 58:
		return asDate
	}
	return asNumber
}

var (
	elapsed = regexp.MustCompile(`\[(h+|m+|s+)\]`)
	// decoration is whatever has letters that stand for no part of a date.
	decoration = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm`)
)

func customShowing(code string) showing {
	code = strings.ToLower(code)
	parts := decoration.ReplaceAllString(code, "")
	switch hasDate, hasClock := strings.ContainsAny(parts, "yd"), strings.ContainsAny(parts, "hs"); {
	case elapsed.MatchString(code):
		return asDuration
	case strings.Contains(parts, "#"), strings.Contains(parts, "0") && !strings.Contains(parts, "s.0"):
		return asNumber
	case hasDate && hasClock:
		return asMoment
	case hasClock:
		return asClock
	case hasDate, strings.Contains(parts, "m"):
		return asDate
	}
	return asNumber
}

// speller writes cells as text in which nothing is rounded or ambiguous, however the sheet shows them.
type speller struct {
	*workbook
	hasComma, is1904 bool
	showings         map[int]showing
}

func (s *speller) showing(style int) showing {
	shown, isKnown := s.showings[style]
	if !isKnown {
		switch found, err := s.GetStyle(style); {
		case err != nil: // Excel shows such a cell plainly too.
		case found.CustomNumFmt != nil:
			shown = customShowing(*found.CustomNumFmt)
		default:
			shown = builtinShowing(found.NumFmt)
		}
		s.showings[style] = shown
	}
	return shown
}

func (s *speller) spell(raw string, cell traits) string {
	if cell.kind == "b" && raw != "" {
		return strconv.FormatBool(raw == "1" || raw == "true")
	}
	if cell.kind != "" && cell.kind != "n" {
		return raw
	}
	number, err := strconv.ParseFloat(raw, 64)
	if err != nil {
		return raw
	}
	if text := s.spellTime(number, s.showing(cell.style)); text != "" {
		return text
	}
	// Excel writes 19.99 with 17 digits, and 0.001 with an exponent.
	if size := math.Abs(number); size != 0 && (size < 1e-15 || size >= 1e21) {
		raw = strconv.FormatFloat(number, 'e', -1, 64)
	} else if strings.ContainsAny(raw, ".eE") {
		raw = strconv.FormatFloat(number, 'f', -1, 64)
	}
	if s.hasComma {
		return strings.Replace(raw, ".", ",", 1)
	}
	return raw
}

const (
	millisPerDay = 24 * 60 * 60 * 1000
	// Days count from 30 December 1899, once Excel's calendar is past the 29 February that it gives to 1900.
	unixDay, firstTrueDay, lastDay = 25569, 61, 2958465
	// daysTo1904 is how much later the other calendar of Excel begins.
	daysTo1904 = 1462
)

// spellTime returns "" for a number that is no time. A spreadsheet keeps milliseconds.
func (s *speller) spellTime(days float64, shown showing) string {
	if shown == asNumber || !(days >= 0 && days < lastDay+1) {
		return ""
	}
	millis := int64(math.Round(days * millisPerDay))
	if shown == asDuration || millis < millisPerDay && (shown == asClock || !s.is1904) {
		const perHour = millisPerDay / 24
		return fmt.Sprintf("%02d", millis/perHour) + time.UnixMilli(millis).UTC().Format(":04:05.999")
	}
	if s.is1904 {
		millis += daysTo1904 * millisPerDay
	} else if days < firstTrueDay-1 {
		millis += millisPerDay
	}
	moment := time.UnixMilli(millis - unixDay*millisPerDay).UTC()
	if shown == asDate && millis%millisPerDay == 0 {
		return moment.Format(time.DateOnly)
	}
	return moment.Format(time.DateTime + ".999")
}
