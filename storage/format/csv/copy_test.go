package csv

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage"
)

func columnsOf(columnTypes ...types.Type) (columns []storage.Column) {
	for i, t := range columnTypes {
		columns = append(columns, storage.Column{Name: string(rune('a' + i)), Type: t})
	}
	return columns
}

func load(t *testing.T, columns []storage.Column, options, text string) (rows []string, err error) {
	t.Helper()
	rules, err := NewCopy(columns, named(options), true, types.Locale{Zone: time.UTC})
	if err != nil {
		return nil, err
	}
	table, err := rules.Table(t.Context(), memoryFile("t", text))
	if err != nil {
		return nil, err
	}
	return scanRows(t, table, everything(table))
}

func TestCopyFrom(t *testing.T) {
	columns := columnsOf(types.Of(types.Int4), types.Of(types.Text))
	for _, e := range []example{
		{"1\t\\N\n\\N\t\\\\N\n007\t\n", "", "1|∅ / ∅|\\N / 7|"},
		{"1\t\\x41\\101\\t\\q\\\n\\xg\r\n", "", "1|AA\tq\nxg"},
		{"1\tx\n\\.\n\xff" + strings.Repeat("2\ty\n", 999), "", "1|x"},
		{"1,\n2,\"\"\n3,a\"b,\"c\n4,\"\n\\.\n\"", "format=csv", "1|∅ / 2| / 3|ab,c / 4|\n\\.\n"},
		{"1,\"\"\n2,\n", "format=csv & force_null=b", "1|∅ / 2|∅"},
		{"1,\"\"\n2,\n", "format=csv & force_not_null=b", "1| / 2|"},
		{"a;b\n-;'\\'\\\\'\n1;\n",
			"format=csv & header=match & delimiter=; & null=- & quote=' & escape=\\", `∅|'\ / 1|`},
		{"1\t\xe9\n", "encoding=LATIN1", "1|é"},
		{"", "header", ""},

		{"1\tx\n2\n", "", `!22P04 missing data for column "b" (COPY t, line 2)`},
		{"1\tx\n\n", "", "!22P04…line 2"},
		{"1\tx\ty\n", "", "!22P04 extra data…line 1"},
		{"1\tx\n1.5\ty\n", "", `!22P02…line 2, column "a"`},
		{"\tx\n", "", "!22P02"},
		{"3000000000\tx\n", "", "!22003"},
		{"1\tx\n2\t\\377\n", "", "!22021…line 2"},
		{"1\tx\\.y\n", "", "!22P04 end-of-copy marker corrupt"},
		{"1\tx\n2\ty\r\n", "", "!22P04 literal carriage return…line 2"},
		{strings.Repeat("1,x\r\n", 999) + "2,y\n", "format=csv", "!22P04 unquoted newline…line 1000"},
		{"1,\"x\n", "format=csv", "!22P04 unterminated"},
		{"a,c\n", "format=csv & header=match", `!22P04…field 2: got "c", expected "b"`},
		{"", "quote='", "!0A000…only in CSV mode"},
		{"", "format=csv & force_quote=*", "!0A000…COPY TO"},
		{"", "format=csv & force_null=z", "!42P10"},
		{"", "delimiter=a", "!22023"},
	} {
		rows, err := load(t, columns, e.options, e.text)
		check(t, e.text+" "+e.options, strings.Join(rows, " / "), err, e.want)
	}
}

func TestCopyTo(t *testing.T) {
	batch := vector.NewBatch([]types.Type{types.Of(types.Int8), types.Of(types.Text)})
	for i, value := range []types.Value{types.Null, {}, {Bytes: "=é\t\"\\"}} {
		batch.Columns[0].AppendValue(types.Value{Int: int64(i - 1)})
		batch.Columns[1].AppendValue(value)
		batch.Len++
	}
	for options, want := range map[string]string{
		"":                             "-1\t\\N\n0\t\n1\t=é\\t\"\\\\\n",
		"format=csv & header":          "a,b\n-1,\n0,\"\"\n1,\"=é\t\"\"\\\"\n",
		"format=csv & force_quote=*":   "\"-1\",\n\"0\",\"\"\n\"1\",\"=é\t\"\"\\\"\n",
		"format=csv & escape_formulas": "-1,\n0,\"\"\n1,\"'=é\t\"\"\\\"\n",
		"encoding=latin1 & null=":      "-1\t\n0\t\n1\t=\xe9\\t\"\\\\\n",
		"encoding=koi8r":               "!22P05",
	} {
		text, err := unload(t, batch, options)
		check(t, options, text, err, want)
	}
}

func unload(t *testing.T, batch *vector.Batch, options string) (string, error) {
	t.Helper()
	format, err := NewCopy(columnsOf(batch.Types()...), named(options), false, types.Locale{Zone: time.UTC})
	if err != nil {
		t.Fatal(err)
	}
	encoder := format.NewEncoder()
	text, err := encoder.AppendHeader(nil)
	if err == nil {
		text, err = encoder.AppendBatch(text, batch)
	}
	return string(text), err
}

func randomValue(random *rand.Rand, t types.Type) (v types.Value) {
	number := random.Int64() >> random.IntN(64) * int64(1-2*random.IntN(2))
	switch t.Kind {
	case types.Numeric:
		v.Numeric = types.Widen(number % types.NarrowPow10(min(t.Digits(), 18)))
	case types.Float8:
		v.Float = float64(number) / 1000
	case types.Date:
		v.Int = random.Int64N(4_000_000) - 800_000
	case types.Text:
		for range random.IntN(9) {
			v.Bytes += []string{"abc", "é", ",", "\t", "\n", "\r", `"`, `\`, "N", " "}[random.IntN(10)]
		}
	default:
		v.Int = number
	}
	v.Null = random.IntN(10) == 0
	return v
}

func TestCopyRoundTrip(t *testing.T) {
	all := []types.Type{
		types.Of(types.Text), types.Of(types.Int8), types.Of(types.Float8), types.Of(types.Date),
		types.Decimal(15, 2), types.Decimal(4, 4), types.Decimal(8, 6), types.Decimal(30, 9), types.Of(types.Text),
	}
	formats := []string{"", "header & delimiter=, & null=nil", "format=csv", `format=csv & header & escape=\ & null=N`}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		batch, options := vector.NewBatch(all[:1+seed%9]), formats[seed%4]
		for batch.Len = 0; batch.Len < 1500; batch.Len++ {
			for _, v := range batch.Columns {
				v.AppendValue(randomValue(random, v.Type))
			}
		}
		var want []string
		text, err := unload(t, batch, options)
		if err != nil || collect(&want)(batch) != nil {
			t.Fatal(err)
		}
		if got, err := load(t, columnsOf(batch.Types()...), options, text); err != nil || !slices.Equal(got, want) {
			t.Fatalf("seed %d: %d rows, error %v", seed, len(got), err)
		}
	}
}
