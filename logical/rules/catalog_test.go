package rules_test

import (
	"errors"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
)

// table has columns and statistics, but no rows.
type table struct {
	name       string
	columns    []storage.Column
	statistics storage.Statistics
}

func (t *table) Name() string                   { return t.name }
func (t *table) Columns() []storage.Column      { return t.columns }
func (t *table) Statistics() storage.Statistics { return t.statistics }

func (t *table) Scan(storage.ScanRequest) (storage.Scan, error) { return nil, errors.ErrUnsupported }

// with adds a column. Integers run from 1 to distinct, and a column named ..._id is NOT NULL.
func (t *table) with(name string, of types.Type, distinct int64) *table {
	t.columns = append(t.columns, storage.Column{Name: name, Type: of, NotNull: strings.HasSuffix(name, "_id")})
	t.statistics.Columns = append(t.statistics.Columns, storage.ColumnStatistics{
		Distinct: float64(distinct), HasRange: of.IsInteger(), Min: types.Value{Int: 1},
		Max: types.Value{Int: distinct},
	})
	return t
}

type catalog map[string]*table

func (c catalog) add(name string, rows float64) *table {
	c[name] = &table{name: name, statistics: storage.Statistics{Rows: rows}}
	return c[name]
}

func (c catalog) Relation(name ast.TableName) (bind.Relation, error) {
	if c[name.Name] == nil {
		return bind.Relation{}, nil
	}
	var keys [][]int
	if name.Name == "member" {
		keys = [][]int{{0}, {1}}
	}
	return bind.Relation{Table: c[name.Name], Keys: keys}, nil
}

func (c catalog) RelationNames(string) []string              { return nil }
func (c catalog) Files(bind.FileCall) (storage.Table, error) { return nil, errors.ErrUnsupported }

// shop is a small star schema, a log that is read by column, a table with two keys, and plain r, s and t.
func shop() catalog {
	integer, text := types.Of(types.Int4), types.Of(types.Text)
	c := catalog{}
	c.add("sale", 5_000_000).with("s_customer", integer, 100_000).with("s_item", integer, 20_000).
		with("s_shop", integer, 500).with("s_day", types.Of(types.Date), 2000).with("s_price",
		types.Decimal(10, 2), 9000)
	c.add("customer", 100_000).with("c_id", integer, 100_000).with("c_name", text, 100_000).with("c_city", integer, 200)
	c.add("item", 20_000).with("i_id", integer, 20_000).with("i_color", text, 100)
	c.add("stock", 400_000).with("k_item", integer, 20_000).with("k_shop", integer, 500).with("k_count", integer, 1000)
	c.add("city", 200).with("y_id", integer, 200).with("y_name", text, 200)
	c.add("visit", 1_000_000).with("v_page", integer, 300).with("v_at", types.Of(types.Timestamp), 900_000).
		with("v_zoned", types.Of(types.TimestampTZ), 900_000).statistics.Columnar = true
	c.add("member", 500).with("m_id", integer, 500).with("m_card", integer, 400).with("m_city", integer, 200)
	c.add("r", 3000).with("a", integer, 1000).with("b", integer, 100)
	c.add("s", 2000).with("c", integer, 1000).with("d", integer, 100)
	c.add("t", 1000).with("e", integer, 1000).with("f", text, 100)
	return c
}
