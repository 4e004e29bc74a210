package rdd

import (
	"unsafe"

	"github.com/stagecut/stagecut/rdd/lineage"
)

// bytesOf returns the size of a slice's array, without what its elements point to.
func bytesOf[T any](values []T) int64 {
	var value T
	return int64(cap(values)) * int64(unsafe.Sizeof(value))
}

// list is a slice whose array is reserved as it grows.
type list[T any] struct {
	values []T
	room   *room
}

func (l *list[T]) add(value T) error {
	if len(l.values) == cap(l.values) {
		if err := l.grow(max(len(l.values), 8)); err != nil {
			return err
		}
	}
	l.values = append(l.values, value)
	return nil
}

// grow makes room for more values in a list that is full.
func (l *list[T]) grow(more int) error {
	var value T
	if err := l.room.grow(int64(more) * int64(unsafe.Sizeof(value))); err != nil {
		return err
	}
	l.values = append(make([]T, 0, len(l.values)+more), l.values...)
	return nil
}

// gather returns a whole partition, reserved until the task ends.
func gather[T any](task *lineage.Task, r *lineage.RDD[T], partition int) ([]T, error) {
	gathered := list[T]{room: newRoom(task, "a whole partition", mustFit)}
	err := r.Compute(task, partition, gathered.add)
	return gathered.values, err
}
