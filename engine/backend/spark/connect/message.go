package connect

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is an encoded protocol buffer. Its field numbers are those of Spark's base.proto,
// relations.proto, expressions.proto and commands.proto.
type message []byte

func (m message) with(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) text(field protowire.Number, values ...string) message {
	for _, value := range values {
		m = m.with(field, []byte(value))
	}
	return m
}

func (m message) number(field protowire.Number, value uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), value)
}

func (m message) pairs(field protowire.Number, values map[string]string) message {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		m = m.with(field, message{}.text(1, key).text(2, values[key]))
	}
	return m
}

// field returns a field that holds bytes or a message, or nil if there is none.
func (m message) field(wanted protowire.Number) message {
	for len(m) > 0 {
		number, kind, size := protowire.ConsumeField(m)
		if size < 0 {
			return nil
		}
		if number == wanted && kind == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(m[protowire.SizeTag(number):])
			return value
		}
		m = m[size:]
	}
	return nil
}

// Relation is a plan that gives rows.
type Relation message

func relation(kind protowire.Number, body message) Relation {
	return Relation(message{}.with(kind, body))
}

// SQL returns a query that can read the given relations by their names.
func SQL(text string, named map[string]Relation) Relation {
	const sql, subqueryAlias, withRelations = 10, 16, 41
	query := relation(sql, message{}.text(1, text))
	if len(named) == 0 {
		return query
	}
	body := message{}.with(1, query)
	for _, name := range slices.Sorted(maps.Keys(named)) {
		body = body.with(2, relation(subqueryAlias, message{}.with(1, named[name]).text(2, name)))
	}
	return relation(withRelations, body)
}

// Parquet returns the rows of files. The schema is in Spark's JSON form, or empty to have it inferred.
func Parquet(paths []string, schema string, options map[string]string) Relation {
	const read, dataSource = 2, 2
	source := message{}.text(1, "parquet").pairs(3, options).text(4, paths...)
	if schema != "" {
		source = source.text(2, schema)
	}
	return relation(read, message{}.with(dataSource, source))
}

// Local returns the rows of an Arrow IPC stream.
func Local(stream []byte) Relation {
	const localRelation = 11
	return relation(localRelation, message{}.with(1, stream))
}

// Empty returns r's columns without its rows.
func (r Relation) Empty() Relation {
	const limit = 8
	return relation(limit, message{}.with(1, r))
}

// Rename gives all of r's columns new names.
func (r Relation) Rename(names []string) Relation {
	const toDF = 18
	return relation(toDF, message{}.with(1, r).text(2, names...))
}

// Plan is what a server executes.
type Plan message

// Query returns the plan that sends r's rows back.
func (r Relation) Query() Plan { return Plan(message{}.with(1, r)) }

// WriteParquet returns the plan that writes r's rows to a folder, and fails if that exists.
func (r Relation) WriteParquet(folder string, partitionBy []string, options map[string]string) Plan {
	const command, writeOperation, errorIfExists = 2, 2, 3
	write := message{}.with(1, r).text(2, "parquet").text(3, folder).number(5, errorIfExists).text(7, partitionBy...).pairs(9, options)
	return Plan(message{}.with(command, message{}.with(writeOperation, write)))
}
