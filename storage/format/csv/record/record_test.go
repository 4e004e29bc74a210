package record

import (
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

var dialects = map[string]Dialect{
	"common":    {Delimiter: ',', Quote: '"', Escape: '"', MaxBytes: 1 << 20},
	"backslash": {Delimiter: ',', Quote: '"', Escape: '\\', MaxBytes: 1 << 20},
	"copy csv":  {Syntax: CopyCSV, Delimiter: ',', Quote: '"', Escape: '"', MaxBytes: 1 << 20},
	"copy text": {Syntax: CopyText, Delimiter: ',', Escape: '\\', MaxBytes: 1 << 20},
}

func readAll(in io.Reader, d Dialect, width, most int) (rows [][]string, err error) {
	for r := NewReader(in, d); ; {
		block, err := r.Next(width, most)
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return rows, err
		}
		for cells := range slices.Chunk(block.Cells, width) {
			var row []string
			for _, cell := range cells {
				row = append(row, string(cell.In(block.Data)))
			}
			rows = append(rows, row)
		}
	}
}

// randomFile has values that look like rows themselves, which is what misleads a guess.
func randomFile(random *rand.Rand, d Dialect, width, count int) (text string, rows [][]string) {
	parts := []string{
		"a", "bc", "é", "0123456789", " ", ",", "\n", "\n" + strings.Repeat("x,", width-1) + "x\n", `"`, `\`, "\r",
	}
	parts = parts[:4+random.IntN(len(parts)-3)]
	ending := []string{"\n", "\r\n"}[random.IntN(2)]
	quote := strings.NewReplacer(`"`, string(d.Escape)+`"`, string(d.Escape), strings.Repeat(string(d.Escape), 2))
	escape := strings.NewReplacer(`\`, `\\`, ",", `\,`, "\n", "\\\n", "\r", `\r`)
	var file strings.Builder
	for range count {
		row := make([]string, width)
		for i := range row {
			for range random.IntN(4) {
				row[i] += parts[random.IntN(len(parts))]
			}
			switch {
			case d.Syntax == CopyText:
				file.WriteString(escape.Replace(row[i]))
			case d.Syntax == Common && !strings.ContainsAny(row[i], ",\r\n") && !strings.HasPrefix(row[i], `"`),
				!strings.ContainsAny(row[i], ",\r\n\"") && random.IntN(9) > 0:
				file.WriteString(row[i])
			default:
				file.WriteString(`"` + quote.Replace(row[i]) + `"`)
			}
			if i < width-1 {
				file.WriteByte(',')
			}
		}
		file.WriteString(ending)
		rows = append(rows, row)
	}
	return file.String(), rows
}

// readInRanges cuts text at random places and reads the ranges one by one.
func readInRanges(
	t *testing.T, random *rand.Rand, text string, d Dialect, width int,
) (rows [][]string, ranges int, err error) {
	size, start := int64(len(text)), int64(0)
	for from := 1 + random.Int64N(size/4+1); start < size; {
		limit := from + 1 + random.Int64N(size/4+1)
		end, found := size, true
		if from < size {
			if end, found, err = d.Boundary(strings.NewReader(text), size, from, min(limit, size), width); err != nil {
				t.Fatal(err)
			}
		}
		if from = limit; found {
			part, err := readAll(strings.NewReader(text[start:end]), d, width, 1+random.IntN(500))
			if rows, ranges, start = append(rows, part...), ranges+1, end; err != nil {
				return rows, ranges, err
			}
		}
	}
	return rows, ranges, nil
}

func TestRangesGiveTheRowsThatWereWritten(t *testing.T) {
	for name, d := range dialects {
		const files = 60
		total := 0
		for seed := range uint64(files) {
			random := rand.New(rand.NewPCG(seed, 1))
			width := 1 + random.IntN(5)
			text, want := randomFile(random, d, width, 1+random.IntN(1<<(4+seed%10)))
			got, ranges, err := readInRanges(t, random, text, d, width)
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%s, seed %d: %d rows of %d, error %v", name, seed, len(got), len(want), err)
			}
			total += ranges
		}
		if total < 4*files {
			t.Errorf("%s: only %d ranges in %d files", name, total, files)
		}
	}
}

func TestRangesNeverHideDamage(t *testing.T) {
	for name, d := range dialects {
		for seed := range uint64(400) {
			random := rand.New(rand.NewPCG(seed, 2))
			width := 1 + random.IntN(3)
			text, _ := randomFile(random, d, width, 40)
			// A scan learns the line end from the first line, before it cuts the file.
			first := NewReader(strings.NewReader(text), d)
			_, _ = first.Record()
			d := first.Dialect
			at := random.IntN(len(text))
			text = text[:at] + `"` + text[at:]
			want, wantErr := readAll(strings.NewReader(text), d, width, 100)
			got, _, err := readInRanges(t, random, text, d, width)
			if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(got, want) {
				t.Fatalf("%s, seed %d: error %v in ranges, but %v in one piece", name, seed, err, wantErr)
			}
		}
	}
}

func TestMarksAgreeWithAByteLoop(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	special := [5]byte{',', '"', '\\', '\n', '\r'}
	for range 500 {
		data, density := make([]byte, random.IntN(400)), 1+random.IntN(8)
		var want []uint32
		for i := range data {
			if data[i] = byte(random.Uint32()); random.IntN(density) == 0 {
				data[i] = special[random.IntN(len(special))]
			}
			if slices.Contains(special[:], data[i]) {
				want = append(want, uint32(7+i))
			}
		}
		for _, find := range []func([]uint32, []byte, int, *[5]byte) int{mark, markWords} {
			out := make([]uint32, len(data)+Slack)
			if got := out[:find(out, data, 7, &special)]; !slices.Equal(got, want) {
				t.Fatalf("%q: got %v, want %v", data, got, want)
			}
		}
	}
}

func TestLimits(t *testing.T) {
	d := dialects["common"]
	longest := strings.Repeat("é", d.MaxBytes/2-1)
	if rows, err := readAll(strings.NewReader("a\n"+longest+"\nb"), d, 1, 9); err != nil || len(rows) != 3 ||
		rows[1][0] != longest {
		t.Errorf("a row within the limit: %d rows, error %v", len(rows), err)
	}
	for text, code := range map[string]sqlerr.Code{
		"a\n" + longest + "xx\n":               sqlerr.ProgramLimitExceeded,
		"a\n\"" + strings.Repeat("b\n", 1<<22): sqlerr.ProgramLimitExceeded,
		"a\n" + strings.Repeat(",", MaxFields): sqlerr.TooManyColumns,
	} {
		in := strings.NewReader(text)
		_, err := readAll(in, d, 1, 9)
		if fault, ok := errors.AsType[*Fault](err); !ok || fault.Line != 2 || sqlerr.From(err).Code != code ||
			len(text)-in.Len() > 2*d.MaxBytes {
			t.Errorf("%.9q: error %v after %d bytes", text, err, len(text)-in.Len())
		}
	}
}

// FuzzReader compares the fast path with the parser alone, which is what Record uses.
func FuzzReader(f *testing.F) {
	for _, seed := range []string{
		"a,b\n1,2", "\"a\"\"\",\"\n\"\r\n,\r\n", "a,\\N\n\\x41,\\101\n\\.\n", "a,b\n\"c\"d,e\n", "a,\xff\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for name, d := range dialects {
			got, _ := readAll(iotest.OneByteReader(strings.NewReader(text)), d, 2, 3)
			var want [][]string
			for r := NewReader(strings.NewReader(text), d); ; {
				b, err := r.Record()
				if err == nil && b.Width == 2 {
					want = append(want, []string{string(b.Cells[0].In(b.Data)), string(b.Cells[1].In(b.Data))})
				} else if err != nil || !r.isLeftOut(2) {
					break
				}
			}
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("%s: got %q, want %q", name, got, want)
			}
		}
	})
}
