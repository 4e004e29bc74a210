package field

import (
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Layout is a declared format of dates or timestamps. The zero value matches nothing.
type Layout struct {
	// reference is the format as package time writes it.
	reference         string
	hasClock, hasZone bool
	order             Order
}

// directives pairs strftime's and to_char's spellings with package time's, longer ones first.
// Package time takes a fraction after the seconds without being told.
var directives = [][2]string{
	{"%Y", "2006"}, {"%y", "06"}, {"%m", "1"}, {"%-m", "1"}, {"%d", "2"}, {"%-d", "2"}, {"%e", "2"},
	{"%b", "Jan"}, {"%B", "January"}, {"%a", "Mon"}, {"%A", "Monday"}, {"%j", "002"},
	{"%H", "15"}, {"%-H", "15"}, {"%I", "3"}, {"%-I", "3"}, {"%M", "04"}, {"%S", "05"}, {"%p", "PM"},
	{".%f", ""}, {".%g", ""}, {"%z", "Z07:00"}, {"%F", "2006-1-2"}, {"%T", "15:04:05"},
	{"YYYY", "2006"}, {"YY", "06"}, {"MONTH", "January"}, {"MON", "Jan"}, {"MM", "1"}, {"DD", "2"},
	{"HH24", "15"}, {"HH12", "3"}, {"MI", "04"}, {"SS", "05"}, {"AM", "PM"}, {"PM", "PM"},
	{".US", ""}, {".MS", ""}, {"OF", "Z07:00"},
}

// ParseLayout reads a format such as %d/%m/%Y or DD/MM/YYYY.
func ParseLayout(format string) (Layout, error) {
	var l Layout
	for rest := format; rest != ""; {
		written, reference := cutDirective(rest)
		if written == "" {
			return l, sqlerr.New(sqlerr.InvalidParameterValue, "format %q is not understood at %q", format, rest).
				WithHint("Use %%Y %%y %%m %%b %%B %%d %%H %%I %%M %%S .%%f %%p %%z and punctuation, as in " +
					"'%%d/%%m/%%Y'.")
		}
		switch reference {
		case "15", "3", "15:04:05":
			l.hasClock = true
		case "Z07:00":
			l.hasZone = true
		case "1", "Jan", "January":
			l.orderFirst(MonthFirst)
		case "2":
			l.orderFirst(DayFirst)
		}
		l.reference, rest = l.reference+reference, rest[len(written):]
	}
	if !strings.Contains(l.reference, "06") {
		return l, sqlerr.New(sqlerr.InvalidParameterValue, "format %q has no year", format)
	}
	if strings.HasPrefix(l.reference, "2006") {
		l.order = UnknownOrder
	}
	return l, nil
}

func (l *Layout) orderFirst(order Order) {
	if l.order == UnknownOrder {
		l.order = order
	}
}

func cutDirective(s string) (written, reference string) {
	for _, d := range directives {
		if head := s[:min(len(d[0]), len(s))]; head == d[0] ||
			!strings.Contains(head, "%") && strings.EqualFold(head, d[0]) {
			return head, d[1]
		}
	}
	if strings.IndexByte(" -/.,:TZ", s[0]) >= 0 {
		return s[:1], s[:1]
	}
	return "", ""
}

// scan reads text into m if it has this layout.
func (l *Layout) scan(text string, m *moment) bool {
	if l.reference == "" {
		return false
	}
	t, err := time.Parse(l.reference, text)
	if err != nil && l.hasZone {
		t, err = time.Parse(strings.Replace(l.reference, "Z07:00", "Z0700", 1), text)
	}
	if err != nil || t.Nanosecond()%1000 != 0 {
		return false
	}
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	_, offset := t.Zone()
	*m = moment{
		hasDate: true, hasClock: l.hasClock, hasZone: l.hasZone, year: year, month: int(month), day: day,
		clock:  int64((hour*60+minute)*60+second)*types.MicrosPerSecond + int64(t.Nanosecond()/1000),
		offset: int64(offset) * types.MicrosPerSecond,
	}
	return true
}
