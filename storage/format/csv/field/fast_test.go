package field

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/format/csv/record"
)

// nearMiss returns a number or a date, now and then with one byte changed.
func nearMiss(random *rand.Rand) string {
	text := []byte(fmt.Sprint(random.Int64() >> random.IntN(64)))
	switch random.IntN(4) {
	case 0:
		text = fmt.Appendf(text, ".%02d", random.IntN(120))
	case 1:
		text = fmt.Appendf(nil, "%04d-%02d-%02d", random.IntN(2500), random.IntN(14), random.IntN(33))
	}
	if random.IntN(3) == 0 {
		text[random.IntN(len(text))] = "0-.,+ e:/"[random.IntN(9)]
	}
	return string(text)
}

func TestFastLoopsChangeNoResult(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	columnTypes := []types.Type{
		types.Of(types.Int2), types.Of(types.Int4), types.Of(types.Int8), types.Of(types.Float8), types.Of(types.Date),
		types.Decimal(4, 2), types.Decimal(8, 2), types.Decimal(18, 3), types.Decimal(0, 2), types.Of(types.Text),
		{Kind: types.Varchar, Length: 13},
	}
	for range 3000 {
		text := nearMiss(random)
		block, err := record.NewReader(strings.NewReader(text+"|12345678"),
			record.Dialect{Delimiter: '|', MaxBytes: 99}).Record()
		if err != nil {
			t.Fatal(err)
		}
		for _, as := range columnTypes {
			for _, rules := range []Rules{Inferred, Declared, Input} {
				c := NewConverter(Reading{Conventions: &Conventions{}, Type: as, Rules: rules,
					Numbers: Notation{Decimal: '.'}}, types.Locale{Zone: time.UTC})
				fast, slow := vector.New(as), vector.New(as)
				_, fastErr := c.Convert(fast, &block, 0)
				c.fast = nil
				_, slowErr := c.Convert(slow, &block, 0)
				if (fastErr == nil) != (slowErr == nil) || fastErr == nil && !vector.SameKey(fast, 0, slow, 0) {
					t.Fatalf("%q as %s, rules %d: %v (%v) but slowly %v (%v)", text, as, rules, fast.Value(0), fastErr,
						slow.Value(0), slowErr)
				}
			}
		}
	}
}
