package randsql

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// Data is a few small tables, full of NULLs and duplicates.
type Data struct {
	Tables []Table
	// extreme is set if values reach the ends of their types, where arithmetic fails.
	extreme bool
	// large is set if the first table has hundreds of rows, so that a query may read it only once.
	large bool
}

// Table is a table whose first column, id, is unique and never NULL.
type Table struct {
	Name string
	// Columns are definitions such as "i bigint", and Rows hold SQL constants.
	Columns []string
	Rows    [][]string
	// Storage is a WITH clause that only Stagecut takes, and that must change no answer.
	Storage string
}

// Every table has these columns, each with one of its types.
var layout = []struct {
	name   string
	family family
	types  []string
}{
	{"id", integer, []string{"int"}},
	{"i", integer, []string{"int", "bigint"}},
	{"j", integer, []string{"smallint", "int", "bigint"}},
	{"n", "numeric", []string{"numeric(6,2)", "numeric(20,4)", "numeric"}},
	{"f", "float", []string{"float8", "float8", "real"}},
	{"s", "text", []string{"text", "text", "varchar(30)"}},
	{"c", "char", []string{"char(3)"}},
	{"b", boolean, []string{"bool"}},
	{"d", "date", []string{"date"}},
	{"ts", "timestamp", []string{"timestamp"}},
	{"tz", "zoned", []string{"timestamptz"}},
	{"tm", "time", []string{"time"}},
	{"iv", "interval", []string{"interval"}},
	{"a", array, []string{"int[]"}},
}

// bounds holds the magnitude that a narrow type cannot reach.
var bounds = map[string]float64{"smallint": 1 << 15, "int": 1 << 31, "numeric(6,2)": 1e4}

// NewData makes the tables of a seed. The first is never empty.
func NewData(seed uint64) Data {
	d := dice{rand.New(rand.NewPCG(seed, 1))}
	data := Data{extreme: d.chance(35), large: d.chance(10)}
	sizes := []int{5 + d.IntN(8), 4 + d.IntN(6), 3 + d.IntN(5), d.IntN(6)}
	if data.large {
		sizes[0] = 70 + d.IntN(200)
	}
	for n, rows := range sizes {
		table := Table{Name: fmt.Sprint("t", n+1), Columns: []string{"id int"}}
		if d.chance(25) {
			table.Storage = fmt.Sprintf(" WITH (bucket_by = '%s', buckets = %d)", pick(d, layout[:6]).name, 2+d.IntN(2))
		}
		for _, id := range d.Perm(rows) {
			table.Rows = append(table.Rows, []string{strconv.Itoa(id)})
		}
		for _, c := range layout[1:] {
			typeName, nulls := pick(d, c.types), pick(d, []int{0, 15, 15, 30, 30, 60})
			table.Columns = append(table.Columns, c.name+" "+typeName)
			for i := range table.Rows {
				value := d.value(c.family, data.extreme)
				if spread := c.family.rules("spread"); i > 12 && spread != nil {
					value = fmt.Sprintf(pick(d, spread), d.IntN(60))
				}
				if d.chance(nulls) || !fits(value, typeName) {
					value = "NULL"
				}
				table.Rows[i] = append(table.Rows[i], value)
			}
		}
		data.Tables = append(data.Tables, table)
	}
	return data
}

func fits(value, typeName string) bool {
	bound, narrow := bounds[typeName]
	x, _ := strconv.ParseFloat(strings.Trim(value, "()"), 64)
	return !narrow || -bound <= x && x < bound
}

// definitions are the types and functions that the grammar uses.
const definitions = `CREATE DOMAIN digit AS int CHECK (VALUE BETWEEN -9 AND 9);
CREATE TYPE tagged AS (n bigint, tag text);
CREATE FUNCTION clamp(x bigint, most bigint DEFAULT 2) RETURNS bigint STRICT IMMUTABLE
	RETURN least(greatest(x, 0), most);
CREATE FUNCTION tag_of(t tagged) RETURNS text IMMUTABLE RETURN CASE WHEN t.n > 1 THEN t.tag END;
CREATE FUNCTION up_to(n bigint) RETURNS SETOF int STABLE LANGUAGE sql
	AS 'SELECT i FROM generate_series(1, 3) i WHERE i <= n ORDER BY i';
`

// SQL returns statements that create the tables. Each takes several INSERTs, to have several parts.
func (d Data) SQL(withStorage bool) string {
	var sql strings.Builder
	sql.WriteString(definitions)
	for _, table := range d.Tables {
		if !withStorage {
			table.Storage = ""
		}
		fmt.Fprintf(&sql, "CREATE TABLE %s (%s)%s;\n", table.Name, list(table.Columns), table.Storage)
		for rows := range slices.Chunk(table.Rows, max(4, len(table.Rows)/3)) {
			fmt.Fprintf(&sql, "INSERT INTO %s VALUES %s;\n", table.Name, list(each(rows, tuple)))
		}
	}
	return sql.String()
}

func list(items []string) string { return strings.Join(items, ", ") }

func tuple(items []string) string { return "(" + list(items) + ")" }

func each[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}
