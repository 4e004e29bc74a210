package pgcatalog

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage/catalog"
)

// attribute is a row of pg_attribute.
type attribute struct {
	*catalog.Column
	table    uint32
	position int
}

func (a attribute) dataType() *dataType { return typeWithOID(a.Type.OID()) }

var attributeColumns = getters[attribute]{
	"attrelid":     func(a attribute) types.Value { return number(a.table) },
	"attname":      func(a attribute) types.Value { return text(validText(a.Name)) },
	"atttypid":     func(a attribute) types.Value { return number(a.Type.OID()) },
	"attlen":       func(a attribute) types.Value { return number(a.Type.WireLength()) },
	"attnum":       func(a attribute) types.Value { return number(a.position) },
	"attndims":     func(a attribute) types.Value { return number(either(a.Type.Kind == types.Array, 1, 0)) },
	"atttypmod":    func(a attribute) types.Value { return number(a.Type.Modifier()) },
	"attbyval":     func(a attribute) types.Value { return boolean(a.dataType().byValue()) },
	"attalign":     func(a attribute) types.Value { return text(a.dataType().alignment()) },
	"attstorage":   func(a attribute) types.Value { return text(a.dataType().storage()) },
	"attcollation": func(a attribute) types.Value { return number(a.dataType().collation()) },
	"attnotnull":   func(a attribute) types.Value { return boolean(a.NotNull) },
	"atthasdef":    func(a attribute) types.Value { return boolean(a.Default.Text != "") },
}

var attributeOwner = getters[*relation]{"attrelid": classColumns["oid"]}

// attributes asks only those relations for their columns that the query can be about.
func (s *Snapshot) attributes() rows {
	// A generous guess makes this the side of a join that the other narrows.
	const columnsPerTable = 100
	return rows{columnsPerTable * len(s.relations()), func(r *reading) error {
		wanted, err := attributeOwner.narrow(r, s.relations())
		if err != nil {
			return err
		}
		var all []attribute
		for _, table := range wanted {
			if err := r.Context.Err(); err != nil {
				return err
			}
			all = append(all, table.attributes()...)
		}
		return attributeColumns.emit(r, all)
	}}
}

func (r *relation) attributes() []attribute {
	columns := catalog.ColumnsOf(r.columns())
	if r.created != nil {
		columns = r.created.Columns
	}
	attributes := make([]attribute, len(columns))
	for i := range columns {
		attributes[i] = attribute{&columns[i], r.oid, i + 1}
	}
	return attributes
}

// columnDefault is a row of pg_attrdef.
type columnDefault struct {
	attribute
	oid uint32
}

var defaultColumns = getters[columnDefault]{
	"oid":     func(d columnDefault) types.Value { return number(d.oid) },
	"adrelid": func(d columnDefault) types.Value { return number(d.table) },
	"adnum":   func(d columnDefault) types.Value { return number(d.position) },
	"adbin": func(d columnDefault) types.Value {
		// PostgreSQL shows the type that it gave to a string.
		parsed, _ := parse.ParseExpr(d.Default.Text)
		if literal, ok := parsed.(*ast.Literal); ok && literal.Kind == ast.String {
			return text(parse.QuoteLiteral(literal.Text) + "::" +
				either(d.Type.Kind == types.Char, "bpchar", d.Type.Name()))
		}
		return text(d.Default.Text)
	},
}

func (s *Snapshot) defaults() (defaults []columnDefault) {
	for _, r := range s.relations() {
		if !r.isCreatedTable() {
			continue
		}
		for _, a := range r.attributes() {
			if a.Default.Text != "" {
				defaults = append(defaults, columnDefault{
					a, s.source.Numbers.oid(numbered{table: r.oid, column: uint32(a.position)}),
				})
			}
		}
	}
	return defaults
}
