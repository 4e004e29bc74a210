package types

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestCalendarAgreesWithPackageTime(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range int64(200_000) {
		for _, days := range []int64{i - 100_000, MinDate + r.Int64N(MaxDate-MinDate)} {
			want := time.Unix(days*86400, 0).UTC()
			year, month, day := Civil(days)
			if year != want.Year() || month != int(want.Month()) || day != want.Day() || Year(days) != year ||
				Weekday(days) != int(want.Weekday()) || DateOf(year, month, day) != days || !IsCivil(year, month, day) {
				t.Fatalf("day %d is %d-%d-%d, want %v", days, year, month, day, want)
			}
		}
	}
	if MinDate != DateOf(-4713, 11, 24) || MaxDate != DateOf(5874897, 12, 31) ||
		MaxTimestamp+1 != DateOf(294247, 1, 1)*MicrosPerDay {
		t.Error("the limits are not the documented days")
	}
}

var samples = map[Type][]string{
	Of(Bool):        {"f", "t"},
	Of(Int8):        {"-9223372036854775808", "-1", "0", "256"},
	Of(Float4):      {"-Infinity", "-1.5", "0", "1e-05", "0.0001", "3.3554448e+07", "NaN"},
	Of(Float8):      {"-2", "-1e-300", "0.1", "9.999999999999999e+22", "Infinity", "NaN"},
	Decimal(38, 20): {"-100000000000000000.00000000000000000001", "0.00000000000000000000", "0.10000000000000000000"},
	BareNumeric():   {"-0.5", "0", "100"},
	Of(Text):        {"", "\x01", "\x01\x01", "\x02", "NULL", "a", "a \"b\"", "a,\\"},
	Of(Bytea):       {`\x`, `\x00`, `\x0000`, `\x0001`, `\x01`, `\xff`},
	Of(Date):        {"-infinity", "4714-11-24 BC", "1969-12-31", "5874897-12-31", "infinity"},
	Of(Time):        {"00:00:00", "12:00:00.5", "24:00:00"},
	Of(TimestampTZ): {"0001-01-01 00:00:00+00 BC", "1969-12-31 23:59:59.999999+00", "infinity"},
	Of(Interval):    {"-1 years +3 days", "-00:00:01", "1 mon -29 days", "25:00:00"},
}

func TestArraysKeepTextAndOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for element, ascending := range samples {
		values := make([]Value, len(ascending), len(ascending)+1)
		for i, text := range ascending {
			var err error
			values[i], err = Parse(element, text, Locale{})
			if err != nil || string(AppendText(nil, element, values[i], nil)) != text {
				t.Fatalf("%s %q does not read back: %v", element, text, err)
			}
		}
		values = append(values, Null)
		random := func() (ranks []int, array []byte) {
			for range r.IntN(4) {
				ranks = append(ranks, r.IntN(len(values)))
				array = AppendElement(array, element, values[ranks[len(ranks)-1]])
			}
			return ranks, array
		}
		for range 500 {
			ranksA, a := random()
			ranksB, b := random()
			text := string(AppendText(nil, ArrayOf(element), Value{Bytes: string(a)}, nil))
			parsed, err := Parse(ArrayOf(element), text, Locale{})
			if err != nil || parsed.Bytes != string(a) {
				t.Fatalf("%s does not read back: %v", text, err)
			}
			of, x, y := ArrayOf(element), Value{Bytes: string(a)}, Value{Bytes: string(b)}
			if want := slices.Compare(ranksA, ranksB); Compare(of, x, y) != want ||
				bytes.Compare(AppendKey(nil, of, x), AppendKey(nil, of, y)) != want {
				t.Fatalf("arrays of %s with ranks %v and %v are misordered", element, ranksA, ranksB)
			}
		}
	}
	zero, negativeZero := Value{}, Value{Float: math.Copysign(0, -1)}
	key := func(v Value) []byte {
		return AppendKey(nil, ArrayOf(Of(Float8)), Value{Bytes: string(AppendElement(nil, Of(Float8), v))})
	}
	if !bytes.Equal(key(zero), key(negativeZero)) {
		t.Error("the two zeros make different keys")
	}
}

func TestCommonFormsAllocateNothing(t *testing.T) {
	buffer := make([]byte, 0, 100)
	for typ, text := range map[Type]string{
		Of(Bool): "true", Of(Int4): "-12", Of(Float8): "0.0", Decimal(15, 2): "1234.5", Of(Date): "2024-02-29",
		Of(Timestamp): "2024-02-29 01:02:03.5", Of(TimestampTZ): "2024-02-29T01:02:03Z", Of(Text): "é",
	} {
		if n := testing.AllocsPerRun(10, func() {
			v, _ := Parse(typ, text, Locale{Zone: time.UTC})
			buffer = AppendText(buffer[:0], typ, v, time.UTC)
		}); n != 0 {
			t.Errorf("%s allocates %v times", typ, n)
		}
	}
}

func TestLookup(t *testing.T) {
	for _, c := range []struct {
		name      string
		modifiers []int
		want      string
		oid       uint32
		modifier  int32
	}{
		{"int", nil, "integer", 23, -1},
		{"char", nil, "character(1)", 1042, 5},
		{"character varying", []int{8}, "character varying(8)", 1043, 12},
		{"decimal", []int{10, 2}, "numeric(10,2)", 1700, 655366},
		{"float", []int{24}, "real", 700, -1},
		{"timestamptz", []int{6}, "timestamp with time zone", 1184, -1},
	} {
		got, err := Lookup(c.name, c.modifiers...)
		if back, _ := ByOID(c.oid); err != nil || got.String() != c.want || got.OID() != c.oid ||
			got.Modifier() != c.modifier || back.Kind != got.Kind {
			t.Errorf("%s%v is %s, error %v", c.name, c.modifiers, got, err)
		}
	}
	for name, modifiers := range map[string][]int{
		"nothing": nil, "numeric": {1001}, "varchar": {0}, "int": {4}, "money": nil,
	} {
		if got, err := Lookup(name, modifiers...); err == nil {
			t.Errorf("%s%v is %s, want an error", name, modifiers, got)
		}
	}
}

func TestZoneSetting(t *testing.T) {
	for value, want := range map[string]string{
		"utc": "+00", "asia/kolkata": "+05:30", "US/Pacific": "-08", "Etc/GMT+3": "-03", "UTC+3": "-03", "-7": "-07",
		"Africa/Dar_es_Salaam": "+03", "EST5EDT": "-05", "Local": "", "": "", "Mars/Base": "",
	} {
		got := ""
		if zone, err := ZoneSetting(value); err == nil {
			got = string(AppendOffset(nil, ZoneOffset(0, zone)))
		}
		if got != want {
			t.Errorf("zone %q has offset %q, want %q", value, got, want)
		}
	}
}

// Damaged text gets an error or a value that prints and reads back as itself, and never a panic.
func TestDamagedText(t *testing.T) {
	const alphabet = "0019-+:./ ,TZPe{}\"\\udMm"
	r := rand.New(rand.NewPCG(5, 6))
	seeds := []string{
		"2024-02-29 13:05:06.5+02:30", "Feb 29, 24 1:05 pm BC", "1-2 3 -4:05:06 ago", "P1Y2.5MT3S", "-12.50e-3",
		`{"a\"",NULL, b}`, `{"k": ["\ud83d\ude00", 1e2]}`, `\x00ff`, "20240229T1305", "1 day 2 hours", "",
	}
	for range 6000 {
		text := []byte(seeds[r.IntN(len(seeds))])
		for range r.IntN(4) {
			at := r.IntN(len(text) + 1)
			text = slices.Replace(text, at, min(at+r.IntN(4), len(text)), alphabet[r.IntN(len(alphabet))])
		}
		for kind := Bool; kind <= Array; kind++ {
			typ := Bare(kind)
			if kind == Array {
				typ = ArrayOf(Of(Text))
			}
			if v, err := Parse(typ, string(text), Locale{}); err == nil {
				printed := string(AppendText(nil, typ, v, nil))
				if again, err := Parse(typ, printed, Locale{}); err != nil || again != v {
					t.Fatalf("%s %q prints as %q, which does not read back: %v", typ, text, printed, err)
				}
			}
		}
	}
}
