package textform

import (
	"testing"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

func TestRowsReadBack(t *testing.T) {
	zone, _ := types.LoadZone("Asia/Tokyo")
	for typ, texts := range map[types.Type][]string{
		types.Of(types.Bool):        {"t", "f"},
		types.Of(types.Int2):        {"-32768", "7"},
		types.Of(types.Float4):      {"0.1", "NaN"},
		types.Decimal(30, 2):        {"-0.05", "123456789012345678901.25"},
		types.Of(types.Date):        {"2024-02-29", "infinity"},
		types.Of(types.Time):        {"00:00:00", "23:59:59.5"},
		types.Of(types.Timestamp):   {"2024-02-29 01:02:03"},
		types.Of(types.TimestampTZ): {"2024-02-29 01:02:03+09"},
		types.Of(types.Interval):    {"1 day", "-00:00:01"},
		types.Of(types.UUID): {
			"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "00000000-0000-0000-0000-000000000000",
		},
		types.ArrayOf(types.Of(types.Int4)): {"{1,NULL,3}", "{}"},
		{Kind: types.Char, Length: 3}:       {"é  ", "abc"},
	} {
		flat, decode, encode := vector.New(typ), NewDecoder(typ, types.Locale{Zone: zone}), NewEncoder(typ, zone)
		flat.Reset(len(texts))
		for row, text := range texts {
			if err := decode(flat, row, text); err != nil {
				t.Fatal(err)
			}
		}
		v := flat
		if typ.Layout() == types.Bytes {
			v = vector.New(typ)
			v.Encode(flat, vector.Sequence(flat.Len))
		}
		for row, text := range texts {
			if got := string(encode(nil, v, row)); got != text {
				t.Errorf("%s %q reads back as %q", typ, text, got)
			}
		}
	}
}
