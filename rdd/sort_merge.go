package rdd

import (
	"slices"

	"github.com/stagecut/stagecut/rdd/lineage"
)

// mergeWidth is how many runs are read at a time, each with one block in memory.
const mergeWidth = 16

// mergeRuns emits sorted runs from disk in order. Of equal keys, an earlier run's come first.
func (s *rangeSort[K, V]) mergeRuns(task *lineage.Task, runs []spool[Pair[K, V]], emit func(Pair[K, V]) error) error {
	for len(runs) > mergeWidth {
		var longer []spool[Pair[K, V]]
		for some := range slices.Chunk(runs, mergeWidth) {
			merged := func(task *lineage.Task, _ int, emit func(Pair[K, V]) error) error {
				return s.mergeRuns(task, some, emit)
			}
			run, err := setAside(task, s.codec, merged, 0, 1, firstBucket)
			if err != nil {
				return err
			}
			longer = append(longer, run...)
		}
		runs = longer
	}
	var open []*cursor[Pair[K, V]]
	for _, run := range runs {
		c := &cursor[Pair[K, V]]{spool: run}
		if ok, err := c.next(task); err != nil {
			return err
		} else if ok {
			open = append(open, c)
		}
	}
	for len(open) > 0 {
		least := 0
		for i := 1; i < len(open); i++ {
			if s.compare(open[i].value.Key, open[least].value.Key) < 0 {
				least = i
			}
		}
		if err := emit(open[least].value); err != nil {
			return err
		}
		if ok, err := open[least].next(task); err != nil {
			return err
		} else if !ok {
			open = slices.Delete(open, least, least+1)
		}
	}
	return nil
}
