package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// shape is a random type. Its values are drawn as the JSON that to_json must give for them.
type shape struct {
	name string
	draw func() string
}

func randomShape(r *rand.Rand, depth int) shape {
	several := func(n int, open, end string, part func(i int) string) string {
		parts := make([]string, n)
		for i := range parts {
			parts[i] = part(i)
		}
		return open + strings.Join(parts, ",") + end
	}
	oneOf := func(name string, values ...string) shape {
		return shape{name, func() string { return values[r.IntN(len(values))] }}
	}
	var s shape
	switch kind := r.IntN(3); {
	case depth == 0:
		s = []shape{
			oneOf("bigint", "0", "-7", "9223372036854775807"), oneOf("boolean", "true", "false"),
			oneOf("text", `""`, `"a\"b\\"`, `"longer than a view holds, é"`), oneOf("float8", "1.5", "-1e+300"),
			oneOf("numeric(30, 2)", "0.00", "-1234567890123456789012.50"), oneOf("date", `"2024-02-29"`),
			oneOf("timestamp_ns", `"1969-12-31T23:59:59.999999999"`, `"2024-01-01T00:00:00"`),
		}[r.IntN(7)]
	case kind == 0:
		element := randomShape(r, depth-1)
		s = shape{"list(" + element.name + ")", func() string {
			return several(r.IntN(4), "[", "]", func(int) string { return element.draw() })
		}}
	case kind == 1:
		value := randomShape(r, depth-1)
		s = shape{"map(text, " + value.name + ")", func() string {
			return several(r.IntN(3), "{", "}", func(i int) string { return fmt.Sprintf(`"k%d":%s`, i, value.draw()) })
		}}
	default:
		a, b := randomShape(r, depth-1), randomShape(r, r.IntN(depth))
		s = shape{"struct(a " + a.name + ", b " + b.name + ")", func() string {
			return `{"a":` + a.draw() + `,"b":` + b.draw() + "}"
		}}
	}
	return shape{s.name, func() string {
		if r.IntN(6) == 0 {
			return "null"
		}
		return s.draw()
	}}
}

func TestNestedValuesSurviveEveryTrip(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := randomShape(rand.New(rand.NewPCG(16, seed)), 1+int(seed%4))
			f := openFolder(t, engine.Config{DBDir: t.TempDir(), Threads: 2, MemoryLimit: 24 << 20})
			rows := make([]string, 200)
			for i := range rows {
				rows[i] = fmt.Sprintf("(%d, '%s')", i, s.draw())
			}
			f.do("create table texts (id int, want text); insert into texts values " + strings.Join(rows, ","))
			f.do(`create table t as select id, want, (('{"v":' || want || '}')::json::struct(v ` + s.name +
				")).v from texts")
			const wrong = "count(*) filter (where coalesce(to_json(v)::text, 'null') <> want)"
			check := func(from string, count int) {
				t.Helper()
				f.expect("select count(*), "+wrong+" from "+from, fmt.Sprint(count, "|0"))
			}
			check("t", 200)
			f.do("create table back as select * from t")
			for _, file := range []string{"'x.parquet'", "'x.arrow'", "'x.jsonl'", "'x.json.gz'", "'x.csv'"} {
				f.do("truncate back; copy t to " + file + "; copy back from " + file)
				check("back", 200)
			}
			check("'x.parquet'", 200)
			check("'x.arrow'", 200)
			check("(select v, min(want) as want, unnest(array_agg(id)) from t group by v)", 200)
			check("(select a.want, b.v from t a full join t b on a.v is not distinct from b.v and a.id = b.id)", 200)
			if seed%6 == 0 {
				const sorted = "(select want, v, row_number() over (order by md5(n::text), v) as n " +
					"from t, generate_series(1, 1500) n) where n > 0"
				check(sorted, 300_000)
				if plan := f.do("explain analyze select " + wrong + " from " +
					sorted); !strings.Contains(plan, "spill") {
					t.Errorf("nothing spilled: %s", plan)
				}
			}
		})
	}
}

func TestJSONReadsTheSameHoweverSaved(t *testing.T) {
	const a, b = `{"id": 1, "s": {"a": [1.50, 2]}}`, `{"s": {"a": [], "b": "é"}, "id": 12345678901234567890}`
	indent := strings.NewReplacer("{", "{\n  ", ", ", ",\n  ", "}", "\n}").Replace
	for name, text := range map[string]string{
		"lines": a + "\n" + b + "\n", "no last newline": a + "\n" + b, "CRLF": a + "\r\n" + b + "\r\n",
		"blank lines": "\n" + a + "\n\n \n" + b + "\n\n", "BOM": "\ufeff" + a + "\n" + b,
		"indented": indent(a) + "\n" + indent(b), "array": "[" + a + "," + b + "]",
		"indented array": "\ufeff[\r\n" + indent(a) + ",\r\n" + indent(b) + "\r\n]\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			f := openFolder(t, engine.Config{})
			f.write("t.json", text)
			f.expect("select id, s.a, s.b from t", "1|{1.50,2}|NULL 12345678901234567890|{}|é")
		})
	}
	f := openFolder(t, engine.Config{})
	f.write("t.json", a+"\n"+b[:20])
	f.refuses("table t", sqlerr.InvalidTextRepresentation)
}
