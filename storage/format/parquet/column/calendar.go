package column

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// Spark before version 3, and later in its LEGACY mode, uses Java's hybrid calendar: Julian before the
// reform of 1582. SQL's is Gregorian throughout, so an earlier day number names another date there,
// and must be rebased to keep its year, month and day.
const (
	reformDay    = -141_427 // 1582-10-15
	reformMicros = reformDay * types.MicrosPerDay
	// Before 1900, Java's old and new libraries also disagree on the offsets of time zones.
	zonesAgreeMicros = -25_567 * types.MicrosPerDay
)

// hybridCalendar describes a leaf that was written in that calendar.
type hybridCalendar struct {
	// isUTC says that the writer's time zone is known to have been UTC.
	isUTC bool
	// isDeclared says that the file has the version from which Spark itself tells the calendar.
	isDeclared bool
}

// useSparkMetadata finds the leaves that are in the hybrid calendar.
func (s *Schema) useSparkMetadata(footer *meta.Footer) {
	const prefix = "org.apache.spark."
	has := func(key string) bool { return footer.Metadata[prefix+key] != nil }
	// The earliest versions do not name themselves.
	if !has("version") && (!has("sql.parquet.row.metadata") || !strings.HasPrefix(footer.Writer, "parquet-mr")) {
		return
	}
	version, zone := string(footer.Metadata[prefix+"version"]), string(footer.Metadata[prefix+"timeZone"])
	calendar := &hybridCalendar{
		isUTC:      slices.Contains([]string{"UTC", "Etc/UTC", "GMT", "Etc/GMT", "Z", "+00:00"}, zone),
		isDeclared: has("version"),
	}
	for _, l := range s.Leaves {
		kind := l.sqlType().Kind
		isInstant := kind == types.TimestampTZ && l.Unit != meta.Nanos
		if l.Physical == meta.Int96 && (isBefore(version, 3, 1) || has("legacyINT96")) ||
			(kind == types.Date || isInstant) && (isBefore(version, 3, 0) || has("legacyDateTime")) {
			l.hybrid = calendar
		}
	}
}

// isBefore compares a version such as 2.4.8 with a release. A part that is no number counts as 0.
func isBefore(version string, major, minor int) bool {
	numbers := make([]int, 2)
	for i, part := range strings.SplitN(version+".", ".", 3)[:2] {
		numbers[i], _ = strconv.Atoi(part)
	}
	return slices.Compare(numbers, []int{major, minor}) < 0
}

// rebase moves dates or timestamps to the Gregorian calendar.
func (h *hybridCalendar) rebase(values []int64, kind types.Kind) error {
	for i, x := range values {
		switch {
		case kind == types.Date:
			if x < reformDay && types.IsFiniteDate(x) {
				values[i] = fromJulian(x)
			}
		case x >= zonesAgreeMicros || !types.IsFiniteTimestamp(x):
		case !h.isUTC:
			return sqlerr.Unsupported("a timestamp before 1900 in Spark's legacy calendar").
				WithDetail("Its value depends on the writer's time zone, which the file does not give as UTC.").
				WithHint("Write the file again with Spark 3.1 or later, with the rebase modes set to CORRECTED.")
		case x < reformMicros:
			days, clock := types.SplitTimestamp(x)
			values[i] = fromJulian(days)*types.MicrosPerDay + clock
		}
	}
	return nil
}

// fromJulian returns the Gregorian date with the year, month and day that the Julian calendar gives a
// day. A leap day that only the Julian calendar has becomes the first of March, as it does in Spark.
func fromJulian(days int64) int64 {
	const (
		daysPerFourYears = 1461
		// Years are counted from March, which puts leap days last.
		marchOfYearZero = -719_470
	)
	year, quarters := types.FloorDiv(4*(days-marchOfYearZero)+3, daysPerFourYears)
	return types.DateOf(int(year), 3, 1) + quarters/4
}
