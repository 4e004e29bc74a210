package types_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
)

// FuzzText checks that an accepted value prints as a text which reads back as the same. The types are those with a
// grammar of their own, and arrays of them.
func FuzzText(f *testing.F) {
	samples := []struct {
		kind types.Kind
		text string
	}{
		{types.Bool, "yes"}, {types.Int8, " -12"}, {types.Float4, "1e-40"}, {types.Float8, "-Infinity"},
		{types.Numeric, "1.50e3"}, {types.Text, `a \"b`}, {types.Bytea, `a\001`},
		{types.UUID, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"}, {types.JSON, `{"a": [1]}`},
		{types.JSONB, `{"b": 1.0e2, "a": ["\u00e9"]}`}, {types.Date, "January 8, 99 BC"}, {types.Time, "04:05:06.7 PM"},
		{types.Timestamp, "2024-02-29T23:59:60.5"}, {types.TimestampTZ, "1999-01-08 04:05:06 -8:00"},
		{types.TimestampNanos, "2024-01-01 00:00:00.123456789"}, {types.Interval, "1 year -2 mons 3.5 days 04:05 ago"},
		{types.Interval, "P1Y2M3DT4H5M6S"},
		{types.JSONPath, `strict $.a[1 to last].** ? (@.b like_regex "x" flag "i" && -@."c d" + 1.5e1 > $v).size()`},
	}
	for i, sample := range samples {
		f.Add(uint8(i), false, sample.text)
		f.Add(uint8(i), true, `{{`+strconv.Quote(sample.text)+`}, {NULL}}`)
	}
	utc := types.Locale{Zone: time.UTC}
	f.Fuzz(func(t *testing.T, choice uint8, isArray bool, text string) {
		of := types.Bare(samples[int(choice)%len(samples)].kind)
		if isArray {
			of = types.ArrayOf(of)
		}
		if types.CheckText(text) != nil {
			return
		}
		value, err := types.Parse(of, text, utc)
		if err != nil {
			return
		}
		printed := string(types.AppendText(nil, of, value, time.UTC))
		if value, err = types.Parse(of, printed, utc); err != nil {
			t.Fatalf("%s %q prints as %q: %v", of, text, printed, err)
		}
		if again := string(types.AppendText(nil, of, value, time.UTC)); again != printed {
			t.Errorf("%s %q prints as %q, and that as %q", of, text, printed, again)
		}
	})
}
