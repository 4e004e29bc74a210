package writer

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

const (
	defaultGroupRows = 122_880
	int32Digits      = 9
	intervalBytes    = 12
	wideBytes        = 16
)

// Options say how files are written.
type Options struct {
	// Codec is Uncompressed, Snappy, Gzip or Zstd.
	Codec meta.Codec
	// GroupRows, if not zero, is the most rows in a row group.
	GroupRows int
	// IsStored writes every value exactly, in forms that package parquet reads when the types are imposed.
	// Otherwise any reader can use the file, and the spare form of an interval is text.
	IsStored bool
	// Indexed are the columns that are searched for single values.
	Indexed []int
	// IDs, if not nil, are those of the columns and of the fields of their structs, depth first.
	IDs []int32
}

// Schema says how columns are stored. It is safe for concurrent use.
//
// Parquet's interval has no sign and no microseconds, and whether it will do is known only
// after the last row. So an interval column is written twice, the second time in a spare
// form that holds any value, and the footer names the standard form if every value fitted it.
type Schema struct {
	columns []storage.Column
	types   []types.Type
	options Options
	// nodes are the schema's elements, depth first. Each that is no group has one of the first leaves,
	// which the spare ones follow.
	nodes          []meta.Element
	leaves, spares []leaf
}

// leaf is one way to store some scalars of a column.
type leaf struct {
	meta.Element
	// primary is the leaf's own number or, for a spare one, that of the leaf which it stands in for.
	column, primary int
	// kind is the SQL kind of the values.
	kind                         types.Kind
	path                         []string
	steps                        []step
	maxDefinition, maxRepetition uint32
}

// NewSchema maps columns to Parquet's types.
func NewSchema(columns []storage.Column, options Options) *Schema {
	options.GroupRows = cmp.Or(options.GroupRows, defaultGroupRows)
	s := &Schema{columns: columns, types: storage.TypesOf(columns), options: options}
	for i, column := range columns {
		s.addField(leaf{column: i}, column.Name, column.Type)
	}
	s.leaves = append(s.leaves, s.spares...)
	return s
}

// enter adds a node below the way that l has come so far.
func (s *Schema) enter(l leaf, name string, e meta.Element, repetition meta.Repetition) leaf {
	e.Name, e.Repetition = name, repetition
	s.nodes, l.Element, l.path = append(s.nodes, e), e, append(slices.Clip(l.path), name)
	switch repetition {
	case meta.Optional:
		l = l.then(checkNull)
		l.maxDefinition++
	case meta.Repeated:
		l = l.then(toElements)
		l.maxDefinition, l.maxRepetition = l.maxDefinition+1, l.maxRepetition+1
	}
	return l
}

func (l leaf) then(next step) leaf {
	l.steps = append(slices.Clip(l.steps), next)
	return l
}

func group(children int, meaning meta.Meaning) meta.Element {
	return meta.Element{Physical: meta.Group, Children: int32(children), Logical: meta.Logical{Meaning: meaning}}
}

func (s *Schema) add(l leaf, name string, t types.Type, repetition meta.Repetition) {
	switch {
	case t.Kind == types.Struct:
		t = t.Storable()
		l = s.enter(l, name, group(len(t.Fields()), meta.Unannotated), repetition)
		for i, field := range t.Fields() {
			s.addField(l.then(step(i)), field.Name, field.Type)
		}
	case t.Kind == types.Map:
		l = s.enter(s.enter(l, name, group(1, meta.Map), repetition), "key_value",
			group(2, meta.Unannotated), meta.Repeated)
		key, value := t.KeyAndValue()
		s.add(l.then(0), "key", key, meta.Required)
		s.add(l.then(1), "value", value, meta.Optional)
	case t.Kind == types.Array && s.options.IsStored:
		l = s.enter(l, name, group(2, meta.Unannotated), meta.Required)
		s.addList(l, "elements", t, repetition)
		s.add(l.then(toShapes), meta.ShapeField, types.Of(types.Int8), meta.Optional)
	case t.Kind == types.Array:
		s.addList(l, name, t, repetition)
	case t.TravelsAsText() && !s.options.IsStored:
		s.add(l, name, types.Of(types.Text), repetition)
	default:
		l.kind, l.primary = t.Kind, len(s.leaves)
		l = s.enter(l, name, s.elementOf(t), repetition)
		if s.leaves = append(s.leaves, l); t.Kind != types.Interval {
			return
		}
		l.Element = fixed(wideBytes, meta.Logical{})
		if !s.options.IsStored {
			l.Element = s.elementOf(types.Of(types.Text))
		}
		l.Name, l.Repetition = name, repetition
		s.spares = append(s.spares, l)
	}
}

// addField adds a column or a struct's field, with the next ID if there are any.
func (s *Schema) addField(l leaf, name string, t types.Type) {
	node, ids := len(s.nodes), s.options.IDs
	s.options.IDs = ids[min(len(ids), 1):]
	if s.add(l, name, t, meta.Optional); len(ids) > 0 {
		s.nodes[node].ID, s.nodes[node].HasID = ids[0], true
	}
}

func (s *Schema) addList(l leaf, name string, t types.Type, repetition meta.Repetition) {
	l = s.enter(s.enter(l, name, group(1, meta.List), repetition), "list", group(1, meta.Unannotated), meta.Repeated)
	s.add(l, "element", t.Element(), meta.Optional)
}

func (s *Schema) elementOf(t types.Type) meta.Element {
	switch t.Kind {
	case types.Bool:
		return meta.Element{Physical: meta.Boolean}
	case types.Int2:
		return annotated(meta.Int32, meta.Logical{Meaning: meta.Integer, Bits: 16})
	case types.Int4:
		return meta.Element{Physical: meta.Int32}
	case types.Int8, types.OID, types.Enum, types.TimeTZ:
		return meta.Element{Physical: meta.Int64}
	case types.Float4:
		return meta.Element{Physical: meta.Float}
	case types.Float8:
		return meta.Element{Physical: meta.Double}
	case types.Numeric:
		if s.options.IsStored && t.Precision == 0 {
			return meta.Element{Physical: meta.ByteArray}
		}
		return decimalOf(t)
	case types.TimestampNanos, types.TimestampTZNanos:
		if s.options.IsStored {
			return decimalOf(types.Decimal(types.MaxPrecision, 0))
		}
		e := s.elementOf(t.InMicros())
		e.Unit = meta.Nanos
		return e
	case types.Date:
		return annotated(meta.Int32, meta.Logical{Meaning: meta.Date})
	case types.Time:
		return annotated(meta.Int64, meta.Logical{Meaning: meta.Time})
	case types.Timestamp, types.TimestampTZ:
		return annotated(meta.Int64, meta.Logical{Meaning: meta.Timestamp, UTC: t.Kind == types.TimestampTZ})
	case types.Interval:
		return fixed(intervalBytes, meta.Logical{Meaning: meta.Interval})
	case types.UUID:
		return fixed(wideBytes, meta.Logical{Meaning: meta.UUID})
	case types.Bytea, types.Inet, types.Cidr:
		return meta.Element{Physical: meta.ByteArray}
	case types.JSON, types.JSONB:
		return annotated(meta.ByteArray, meta.Logical{Meaning: meta.JSON})
	}
	return annotated(meta.ByteArray, meta.Logical{Meaning: meta.String})
}

func decimalOf(t types.Type) meta.Element {
	digits, scale := t.AsDecimal()
	logical := meta.Logical{Meaning: meta.Decimal, Precision: int32(digits), Scale: int32(scale)}
	switch {
	case digits > types.MaxPrecision:
		return fixed(2*wideBytes, logical)
	case t.Wide.Precision > 0:
	case digits <= int32Digits:
		return annotated(meta.Int32, logical)
	case digits <= types.NarrowPrecision:
		return annotated(meta.Int64, logical)
	}
	return fixed(wideBytes, logical)
}

func annotated(physical meta.Physical, logical meta.Logical) meta.Element {
	return meta.Element{Physical: physical, Logical: logical}
}

func fixed(length int32, logical meta.Logical) meta.Element {
	return meta.Element{Physical: meta.FixedByteArray, Length: length, Logical: logical}
}
