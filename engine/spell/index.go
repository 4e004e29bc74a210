package spell

import (
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// Key is a column or an expression of an index, under the name that it has as the index's column.
type Key struct {
	storage.Column
	// Expr is empty for a column. Text is the key as CREATE INDEX takes it.
	Expr, Text string
}

// Key describes one.
func (d Describer) Key(table *catalog.Definition, key catalog.IndexKey) Key {
	if key.Field != "" {
		column := table.Columns[table.Position(key.Field)]
		return Key{Column: storage.Column{Name: column.Name, Type: column.Type}, Text: Column(table, key.Field)}
	}
	e := d.expression(d.SQL(key.Expr, table), table, types.Of(types.Text))
	shown := Key{storage.Column{Name: "expr", Type: e.of}, e.text, "(" + e.text + ")"}
	if e.node != nil {
		shown.Name = strings.Replace(bind.ColumnName(e.node), "?column?", shown.Name, 1)
	}
	if _, isCall := e.node.(*ast.Call); isCall {
		shown.Text = e.text
	}
	return shown
}

// DefaultClass names the operator class that PostgreSQL gives a key which names none, and the type that it is for.
func DefaultClass(method string, key types.Type) (name string, of types.Type) {
	switch name, of = key.Kind.CatalogName(), key; key.Kind {
	case types.Varchar:
		name, of = "text", types.Of(types.Text)
	case types.Enum, types.Array:
		name = strings.TrimPrefix(name, "any")
	}
	if method == "brin" {
		name += "_minmax"
	}
	return name + "_ops", of
}

// Index returns the statement that creates one.
func (d Describer) Index(table *catalog.Relation, index *catalog.Index) string {
	keys := make([]string, len(index.Keys))
	for i, key := range index.Keys {
		shown := d.Key(table.Definition, key)
		class, _ := DefaultClass(index.Method, shown.Type)
		keys[i] = shown.Text + when(key.Class != "" && key.Class != class, " "+parse.QuoteIdent(key.Class)) +
			when(key.Descending, " DESC") + when(key.Descending && !key.NullsFirst, " NULLS LAST") +
			when(!key.Descending && key.NullsFirst, " NULLS FIRST")
	}
	names := d.Speller
	if !d.Pretty {
		names.IsVisible = nil
	}
	text := "CREATE " + when(index.Unique, "UNIQUE ") + "INDEX " + parse.QuoteIdent(index.Name) + " ON " +
		names.Name(table) + " USING " + index.Method + " " + enclosed(keys) + included(table.Definition, index) +
		when(index.NullsNotDistinct, " NULLS NOT DISTINCT") + when(len(index.Options) > 0, " WITH "+options(index))
	if index.Where.Text != "" {
		text += " WHERE " + d.Condition(table.Definition, index.Where)
	}
	return text
}

func included(table *catalog.Definition, index *catalog.Index) string {
	return when(len(index.Include) > 0, " INCLUDE "+enclosed(Columns(table, index.Include)))
}

func options(index *catalog.Index) string {
	texts := make([]string, len(index.Options))
	for i, option := range index.Options {
		name, value, _ := strings.Cut(option, "=")
		if parse.QuoteIdent(value) != value {
			value = parse.QuoteLiteral(value)
		}
		texts[i] = parse.QuoteIdent(name) + "=" + value
	}
	return enclosed(texts)
}

func enclosed(items []string) string { return "(" + strings.Join(items, ", ") + ")" }

func when(applies bool, text string) string {
	if applies {
		return text
	}
	return ""
}
