package gorow

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// lists fills slices from arrays, and maps from maps.
func lists(t reflect.Type, column engine.Column, zone *time.Location) filler {
	element := t.Elem()
	if t.Kind() == reflect.Map {
		element = reflect.StructOf([]reflect.StructField{{Name: "Key", Type: t.Key()}, {Name: "Value", Type: t.Elem()}})
	}
	column.Type = column.Type.Element()
	fill := newFiller(element, column, zone)
	if fill == nil {
		return nil
	}
	return func(v *vector.Vector, to places) error {
		rows, elements := []int32{}, vector.New(column.Type)
		for row, r := range v.Ranges() {
			if !v.IsNull(row) && r.Shape != 0 {
				return types.ErrSeveralDimensions
			} else if !v.IsNull(row) {
				rows = r.Rows(rows)
			}
		}
		elements.Gather(v.Elements(), rows)
		all, next := reflect.MakeSlice(reflect.SliceOf(element), len(rows), len(rows)), 0
		if err := fill(elements, places{all.UnsafePointer(), element.Size()}); err != nil {
			return err
		}
		for row, r := range v.Ranges() {
			if v.IsNull(row) {
				continue
			}
			own := all.Slice3(next, next+int(r.Len), next+int(r.Len))
			if next += int(r.Len); t.Kind() == reflect.Map {
				own = mapOf(t, own)
			}
			reflect.NewAt(t, to.at(row)).Elem().Set(own)
		}
		return nil
	}
}

func mapOf(t reflect.Type, entries reflect.Value) reflect.Value {
	m := reflect.MakeMapWithSize(t, entries.Len())
	for _, entry := range entries.Seq2() {
		m.SetMapIndex(entry.Field(0), entry.Field(1))
	}
	return m
}

// structs fills each exported field from the one of its name. It returns nil if one has none.
func structs(t reflect.Type, column engine.Column, zone *time.Location) filler {
	type part struct {
		index  int
		offset uintptr
		fill   filler
	}
	var parts []part
	for field := range t.Fields() {
		name := cmp.Or(field.Tag.Get("db"), field.Name)
		if !field.IsExported() || name == "-" {
			continue
		}
		index := slices.IndexFunc(column.Type.Fields(), func(f types.Field) bool {
			return strings.EqualFold(f.Name, name) || strings.EqualFold(strings.ReplaceAll(f.Name, "_", ""), name)
		})
		if index < 0 {
			return nil
		}
		member := column.Type.Fields()[index]
		fill := newFiller(field.Type, engine.Column{Name: column.Name + "." + member.Name, Type: member.Type}, zone)
		if parts = append(parts, part{index, field.Offset, fill}); fill == nil {
			return nil
		}
	}
	if parts == nil {
		return nil
	}
	return func(v *vector.Vector, to places) error {
		// The fields of NULL structs are left out, since a Go field need not be able to hold NULL.
		rows := vector.SelectValid(make([]int32, v.Len), v, vector.Sequence(v.Len))
		filled := reflect.MakeSlice(reflect.SliceOf(t), len(rows), len(rows))
		for _, p := range parts {
			field := vector.New(column.Type.Fields()[p.index].Type)
			field.Gather(v.Children()[p.index], rows)
			if err := p.fill(field, places{filled.UnsafePointer(), t.Size()}.field(p.offset)); err != nil {
				return err
			}
		}
		for i, row := range rows {
			reflect.NewAt(t, to.at(int(row))).Elem().Set(filled.Index(i))
		}
		return nil
	}
}
