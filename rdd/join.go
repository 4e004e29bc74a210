package rdd

import (
	"fmt"

	"github.com/stagecut/stagecut/rdd/lineage"
)

// Joined is what the two sides of a join or a [Cogroup] have for one key.
type Joined[L, R any] struct {
	Left  L
	Right R
}

// String formats the sides as (left,right).
func (j Joined[L, R]) String() string { return fmt.Sprintf("(%v,%v)", j.Left, j.Right) }

// Optional is a side of an outer join, which is not Valid where it had no match.
type Optional[T any] struct {
	Value T
	Valid bool
}

// String formats the value, or gives "-" if there is none.
func (o Optional[T]) String() string {
	if !o.Valid {
		return "-"
	}
	return fmt.Sprint(o.Value)
}

// Join pairs each value of left with each value of right that has the same key.
// A side that is already partitioned as the result will be is not shuffled.
func Join[K comparable, L, R any](
	left *RDD[Pair[K, L]], right *RDD[Pair[K, R]], options ...Option,
) *RDD[Pair[K, Joined[L, R]]] {
	return join("Join", left, right, options, false, false, func(l Optional[L], r Optional[R]) Joined[L, R] {
		return Joined[L, R]{l.Value, r.Value}
	})
}

// LeftOuterJoin is [Join] with the pairs of left that have no match.
func LeftOuterJoin[K comparable, L, R any](
	left *RDD[Pair[K, L]], right *RDD[Pair[K, R]], options ...Option,
) *RDD[Pair[K, Joined[L, Optional[R]]]] {
	return join("LeftOuterJoin", left, right, options, true, false,
		func(l Optional[L], r Optional[R]) Joined[L, Optional[R]] {
			return Joined[L, Optional[R]]{l.Value, r}
		})
}

// RightOuterJoin is [Join] with the pairs of right that have no match.
func RightOuterJoin[K comparable, L, R any](
	left *RDD[Pair[K, L]], right *RDD[Pair[K, R]], options ...Option,
) *RDD[Pair[K, Joined[Optional[L], R]]] {
	return join("RightOuterJoin", left, right, options, false, true,
		func(l Optional[L], r Optional[R]) Joined[Optional[L], R] {
			return Joined[Optional[L], R]{l, r.Value}
		})
}

// FullOuterJoin is [Join] with the pairs of either side that have no match.
func FullOuterJoin[K comparable, L, R any](
	left *RDD[Pair[K, L]], right *RDD[Pair[K, R]], options ...Option,
) *RDD[Pair[K, Joined[Optional[L], Optional[R]]]] {
	return join("FullOuterJoin", left, right, options, true, true,
		func(l Optional[L], r Optional[R]) Joined[Optional[L], Optional[R]] {
			return Joined[Optional[L], Optional[R]]{l, r}
		})
}

func join[K comparable, L, R, O any](name string, left *RDD[Pair[K, L]], right *RDD[Pair[K, R]], options []Option,
	outerLeft, outerRight bool, pair func(Optional[L], Optional[R]) O,
) *RDD[Pair[K, O]] {
	return binary(name, left, right, options,
		func(task *lineage.Task, partition int, room *room, in sides[K, L, R], emit func(Pair[K, O]) error) error {
			// Build the smaller side or, if only one's size is known, that one.
			lefts, leftKnown := in.left.rows(partition)
			rights, rightKnown := in.right.rows(partition)
			if leftKnown && (!rightKnown || lefts < rights) {
				swapped := func(r Optional[R], l Optional[L]) O { return pair(l, r) }
				return hashJoin[K, R, L, O]{room, in.right, in.leftSpiller.weighed(room, in.left),
					outerRight, outerLeft,
					swapped}.run(task, partition, emit)
			}
			return hashJoin[K, L, R, O]{room, in.left, in.rightSpiller.weighed(room, in.right), outerLeft, outerRight,
				pair}.run(task, partition, emit)
		})
}

// hashJoin holds one side of a partition in a table and streams the other past it.
type hashJoin[K comparable, P, B, O any] struct {
	room                   *room
	probe                  input[Pair[K, P]]
	build                  input[Pair[K, B]]
	outerProbe, outerBuild bool
	pair                   func(Optional[P], Optional[B]) O
}

func (j hashJoin[K, P, B, O]) run(task *lineage.Task, partition int, emit func(Pair[K, O]) error) error {
	keys := newTable[K, struct{}](j.room)
	built, err := group(task, keys, j.build, partition)
	if err != nil {
		return err
	}
	emit = paced(task, emit)
	emitMatches := func(key K, probed Optional[P], matches []B) error {
		for _, value := range matches {
			if err := emit(Pair[K, O]{key, j.pair(probed, Optional[B]{value, true})}); err != nil {
				return err
			}
		}
		return nil
	}

	var matched []bool
	if j.outerBuild {
		matched = make([]bool, len(keys.entries))
	}
	firsts, rests := make([]Optional[B], lookupRows), make([][]B, lookupRows)
	err = lookUp(task, j.probe.compute, partition, keys, markMissing,
		func(pairs []Pair[K, P], indexes []int) (err error) {
			built.fetch(indexes, firsts, rests)
			for i := 0; err == nil && i < len(pairs); i++ {
				probed := Optional[P]{pairs[i].Value, true}
				if firsts[i].Valid && j.outerBuild {
					matched[indexes[i]] = true
				}
				if firsts[i].Valid || j.outerProbe {
					err = emit(Pair[K, O]{pairs[i].Key, j.pair(probed, firsts[i])})
				}
				if err == nil && len(rests[i]) > 0 {
					err = emitMatches(pairs[i].Key, probed, rests[i])
				}
			}
			return err
		})
	for index := 0; err == nil && index < len(matched); index++ {
		if !matched[index] {
			err = emitMatches(keys.entries[index].Key, Optional[P]{}, built.of(index))
		}
	}
	return err
}

// fetch finds the first and the other values of a batch of keys, or none for an
// index of -1. Doing so before any is emitted lets their cache misses overlap.
func (g *groups[V]) fetch(indexes []int, firsts []Optional[V], rests [][]V) {
	for i, index := range indexes {
		firsts[i], rests[i] = Optional[V]{}, nil
		if index >= 0 {
			values := g.of(index)
			firsts[i], rests[i] = Optional[V]{values[0], true}, values[1:]
		}
	}
}
