package connect

import (
	"maps"
	"slices"

	"github.com/stagecut/stagecut/engine/backend/spark/connect/sparkpb"
)

// Relation is a plan that gives rows.
type Relation struct{ message *sparkpb.Relation }

// SQL returns a query that can read the given relations by their names.
func SQL(text string, named map[string]Relation) Relation {
	query := &sparkpb.Relation{Sql: &sparkpb.Sql{Query: text}}
	if len(named) == 0 {
		return Relation{query}
	}
	with := &sparkpb.With{Root: query}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		alias := &sparkpb.Alias{Input: named[name].message, Name: name}
		with.References = append(with.References, &sparkpb.Relation{Alias: alias})
	}
	return Relation{&sparkpb.Relation{With: with}}
}

// Parquet returns the rows of files. The schema is in Spark's JSON form, or empty to have it inferred.
func Parquet(paths []string, schema string, options map[string]string) Relation {
	source := &sparkpb.DataSource{Format: "parquet", Schema: schema, Options: options, Paths: paths}
	return Relation{&sparkpb.Relation{Read: &sparkpb.Read{Source: source}}}
}

// Local returns the rows of an Arrow IPC stream.
func Local(stream []byte) Relation {
	return Relation{&sparkpb.Relation{Local: &sparkpb.LocalRelation{ArrowStream: stream}}}
}

// Empty returns r's columns without its rows.
func (r Relation) Empty() Relation {
	return Relation{&sparkpb.Relation{Limit: &sparkpb.Limit{Input: r.message}}}
}

// Rename gives all of r's columns new names.
func (r Relation) Rename(names []string) Relation {
	return Relation{&sparkpb.Relation{Rename: &sparkpb.Rename{Input: r.message, Names: names}}}
}

// Plan is what a server executes.
type Plan = *sparkpb.Plan

// Query returns the plan that sends r's rows back.
func (r Relation) Query() Plan { return &sparkpb.Plan{Root: r.message} }

// WriteParquet returns the plan that writes r's rows to a folder, and fails if that exists.
func (r Relation) WriteParquet(folder string, partitionBy []string, options map[string]string) Plan {
	return &sparkpb.Plan{Command: &sparkpb.Command{Write: &sparkpb.Write{
		Input: r.message, Format: "parquet", Path: folder, Mode: sparkpb.Write_MODE_ERROR_IF_EXISTS,
		PartitionBy: partitionBy, Options: options,
	}}}
}
