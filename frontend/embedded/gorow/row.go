// Package gorow turns Go values into the parameters of a statement, and the batches of a query into
// Go values. Reflection matches columns to fields once; a batch is then copied a column at a time,
// by offset. It is an engine part, not supported API.
package gorow

import (
	"reflect"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// Convert returns the rows of batches as values of T, which share no memory with them.
func Convert[T any](
	batches *lineage.RDD[*vector.Batch], columns []engine.Column, zone *time.Location,
) (*lineage.RDD[T], error) {
	row := reflect.TypeFor[T]()
	fields, err := match(row, columns)
	if err != nil {
		return nil, err
	}
	fillers := make([]filler, len(columns))
	for i, column := range columns {
		if fillers[i] = newFiller(fields[i].of, column, zone); fillers[i] == nil {
			return nil, mismatch("column %q of type %v cannot be read into %s", column.Name, column.Type, fields[i])
		}
	}
	node := lineage.Node{Name: "QueryRDD", Partitions: batches.Partitions,
		Dependencies: []lineage.Dependency{lineage.OneToOne{Of: batches.Node}}}
	return lineage.New(node, func(task *lineage.Task, partition int, emit func(T) error) error {
		var values []T
		var dense *vector.Batch
		return computeAlone(batches, task, partition, func(batch *vector.Batch) error {
			if batch.Count() == 0 {
				return nil
			}
			if batch.Sel != nil {
				if dense == nil {
					dense = vector.NewBatch(batch.Types())
				}
				dense.Gather(batch, batch.Sel)
				batch = dense
			}
			values = vector.Resize(values, batch.Len)
			clear(values)
			all := places{unsafe.Pointer(&values[0]), row.Size()}
			for i, fill := range fillers {
				if err := fill(batch.Columns[i], all.field(fields[i].offset)); err != nil {
					return err
				}
			}
			return emitAll(task, values, emit)
		})
	}), nil
}

// computeAlone computes a partition as if its RDD ended the stage. random() and partition_id()
// follow the task's partition, and must not change with what is built on the query.
func computeAlone(batches *lineage.RDD[*vector.Batch], task *lineage.Task, partition int, emit vector.Emit) error {
	outer := task.Partition
	task.Partition = partition
	defer func() { task.Partition = outer }()
	return batches.Compute(task, partition, func(batch *vector.Batch) error {
		task.Partition = outer
		defer func() { task.Partition = partition }()
		return emit(batch)
	})
}

// emitAll has checkpoints of its own, since a user's function can take long over one batch.
func emitAll[T any](task *lineage.Task, values []T, emit func(T) error) error {
	const checkpointEvery = 32
	for i, value := range values {
		if i%checkpointEvery == 0 {
			if err := task.Checkpoint(); err != nil {
				return err
			}
		}
		if err := emit(value); err != nil {
			return err
		}
	}
	return nil
}

// field is where one column goes in a row. That of a row which is no struct has no name.
type field struct {
	name, tag string
	of        reflect.Type
	offset    uintptr
}

func (f field) String() string {
	if f.name == "" {
		return f.of.String()
	}
	return "field " + f.name + " of type " + f.of.String()
}

func (f field) takes(column string) bool {
	if f.tag != "" {
		return f.tag == column
	}
	return strings.EqualFold(strings.ReplaceAll(f.name, "_", ""), strings.ReplaceAll(column, "_", ""))
}

// match returns each column's field.
func match(row reflect.Type, columns []engine.Column) ([]field, error) {
	if !isRecord(row) {
		if len(columns) != 1 {
			return nil, mismatch("%v holds one column, but the query has %d", row, len(columns))
		}
		return []field{{of: row}}, nil
	}
	all := fieldsOf(row, 0)
	var matched []field
	for _, column := range columns {
		takers := slices.DeleteFunc(slices.Clone(all), func(f field) bool { return !f.takes(column.Name) })
		switch {
		case len(takers) == 0:
			return nil, mismatch("%v has no field for column %q", row, column.Name)
		case len(takers) > 1:
			return nil, mismatch("column %q fits both %s and %s in %v", column.Name, takers[0].name,
				takers[1].name, row)
		case slices.Contains(matched, takers[0]):
			return nil, mismatch("more than one column fits field %s of %v", takers[0].name, row)
		}
		matched = append(matched, takers[0])
	}
	for _, f := range all {
		if !slices.Contains(matched, f) {
			return nil, mismatch("the query has no column for field %s of %v", f.name, row)
		}
	}
	return matched, nil
}

func fieldsOf(record reflect.Type, base uintptr) (fields []field) {
	for f := range record.Fields() {
		switch tag := f.Tag.Get("db"); {
		case tag == "-":
		case f.Anonymous && tag == "" && isRecord(f.Type):
			fields = append(fields, fieldsOf(f.Type, base+f.Offset)...)
		case f.IsExported():
			fields = append(fields, field{f.Name, tag, f.Type, base + f.Offset})
		}
	}
	return fields
}

// isRecord reports whether t is a struct that stands for several columns.
func isRecord(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t != timeType && !isNullable(t)
}

func mismatch(format string, args ...any) error {
	return sqlerr.New(sqlerr.DatatypeMismatch, format, args...)
}
