package aggregate

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Analysts returns the aggregates that PostgreSQL lacks, in DuckDB's spelling.
func Analysts() function.Family {
	var quantiles []string
	for _, t := range []string{
		"int2", "int4", "int8", "float4", "float8", "numeric", "date", "timestamp", "timestamptz",
	} {
		quantiles = append(quantiles, t+", float8 -> "+t)
	}
	return function.Family{Title: "Aggregates for exploring", Defs: []function.Def{
		{Name: "arg_min", Aliases: []string{"argmin", "min_by"},
			Doc: "Gives the first argument of the row with the least second, among the rows in which neither is " +
				"NULL.",
			Example: "arg_min(y, x)" + overPairs, Gives: "3", Forms: each(least.argument, "T, any -> T")},
		{Name: "arg_max", Aliases: []string{"argmax", "max_by"}, Doc: "Is arg_min for the greatest.",
			Example: "arg_max(y, x)" + overPairs, Gives: "7", Forms: each(greatest.argument, "T, any -> T")},
		{Name: "count_if", Aliases: []string{"countif"},
			Doc:     "Counts the values that are true. It gives NULL if all are NULL.",
			Example: "count_if(x > 1)" + overNumbers, Gives: "2", Forms: each(countIf.complete, "bool -> int8")},
		{Name: "approx_quantile", Doc: "Estimates a quantile in one pass and little memory.",
			Example: "approx_quantile(x, 0.5)" + overNumbers, Gives: "2", Forms: each(approxQuantile, quantiles...)},
	}}
}

var countIf = fold[best[int64]]{
	add: func(state *best[int64], args []*vector.Vector, row int) {
		*state = best[int64]{state.value + int64(vector.Count(args[0].Bools()[row])), true}
	},
	merge: func(state, other *best[int64]) {
		*state = best[int64]{state.value + other.value, state.seen || other.seen}
	},
	final: func(state *best[int64], _ *function.Aggregate) (types.Value, error) {
		return types.Value{Int: state.value, Null: !state.seen}, nil
	},
}

// argument completes arg_min or arg_max, whose partial result is a row of arguments like any other.
func (d direction) argument(f *function.Aggregate) {
	f.State = f.Args
	f.New = func(env *function.Env) function.Accumulator {
		a := &bestRows{direction: d, held: vector.NewBatch(f.Args), meter: function.Meter{Env: env}}
		a.Reset()
		return a
	}
}

// bestRows keeps each group's best row so far. A state is a row of held, in which row 0 is NULL.
type bestRows struct {
	slots[bestRow]
	direction direction
	held      *vector.Batch
	meter     function.Meter
	rows      []int32
}

type bestRow struct {
	held int32
	// rival is one more than the group's best row in the batch at hand, or 0.
	rival int32
}

func (a *bestRows) Reset() {
	a.slots.Reset()
	for _, v := range a.held.Columns {
		v.Reset(1)
		v.SetNull(0)
	}
	a.held.Len = 1
}

func (a *bestRows) Size() int64 { return a.slots.Size() + a.held.Size() }

func (a *bestRows) beats(keys *vector.Vector, row int32, others *vector.Vector, other int32) bool {
	return vector.CompareRows(keys, int(row), others, int(other))*int(a.direction) > 0
}

func (a *bestRows) Update(groups []int32, args []*vector.Vector) (err error) {
	defer sqlerr.Catch(&err)
	a.meter.Begin(args...)
	keys, winners := args[1], a.rows[:0]
	for row, group := range groups {
		a.meter.Row(row)
		state := &a.states[group]
		if !function.AnyNull(args, row) && (state.rival == 0 || a.beats(keys, int32(row), keys, state.rival-1)) {
			state.rival = int32(row) + 1
		}
	}
	for row, group := range groups {
		if state := &a.states[group]; state.rival == int32(row)+1 {
			if state.rival = 0; state.held == 0 || a.beats(keys, int32(row), a.held.Columns[1], state.held) {
				state.held, winners = int32(a.held.Len+len(winners)), append(winners, int32(row))
			}
		}
	}
	if a.rows = winners; len(winners) > 0 {
		a.held.Append(&vector.Batch{Columns: args, Len: len(groups), Sel: winners})
	}
	if a.held.Len > 2*len(a.states)+len(groups) {
		a.compact()
	}
	return nil
}

// compact drops the rows that have been beaten.
func (a *bestRows) compact() {
	a.rows = append(a.rows[:0], 0)
	for i, state := range a.states {
		if state.held != 0 {
			a.states[i].held, a.rows = int32(len(a.rows)), append(a.rows, state.held)
		}
	}
	kept := vector.NewBatch(a.held.Types())
	kept.Append(&vector.Batch{Columns: a.held.Columns, Len: a.held.Len, Sel: a.rows})
	a.held = kept
}

func (a *bestRows) Merge(groups []int32, state []*vector.Vector) error {
	return a.Update(groups, state)
}

func (a *bestRows) State(out []*vector.Vector, first int) {
	a.rows = a.rows[:0]
	for _, state := range a.states[first:][:out[0].Len] {
		a.rows = append(a.rows, state.held)
	}
	for i := 0; i < len(out) && len(a.rows) > 0; i++ {
		out[i].Reset(0)
		out[i].Append(a.held.Columns[i], a.rows)
	}
}

func (a *bestRows) Final(out *vector.Vector, first int) error {
	a.State([]*vector.Vector{out}, first)
	return nil
}
