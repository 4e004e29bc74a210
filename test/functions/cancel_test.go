package functions_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/builtin"
	"github.com/stagecut/stagecut/internal/function/cast"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

var errCanceled = sqlerr.New(sqlerr.QueryCanceled, "canceled")

// canceledAt returns an environment whose nth checkpoint fails.
func canceledAt(n int) *function.Env {
	return &function.Env{Locale: types.Locale{Zone: time.UTC}, Checkpoint: func() error {
		if n--; n > 0 {
			return nil
		}
		return errCanceled
	}}
}

const (
	largeBytes = 1 << 20
	largeRows  = 4
)

var largeColumns = map[types.Type]*vector.Vector{}

// largeColumn returns rows that share one large value, or zeros if the type has no large values.
func largeColumn(t types.Type) *vector.Vector {
	if v, made := largeColumns[t]; made {
		return v
	}
	var value types.Value
	switch {
	case t.Kind == types.Array:
		element := types.AppendElement(nil, t.Element(), types.Value{Bytes: "1"})
		value.Bytes = strings.Repeat(string(element), largeBytes/len(element))
	case t.Kind == types.Struct:
		of := t.Fields()[0].Type
		value.Bytes = string(types.AppendElement(nil, of, largeColumn(of).Value(0)))
	case t.Layout() == types.Bytes:
		value.Bytes = strings.Repeat("1", largeBytes)
	}
	v := vector.New(t)
	v.Fill(value, largeRows)
	largeColumns[t] = v
	return v
}

func isUnbounded(t types.Type) bool {
	return t.Kind == types.Array ||
		slices.Contains([]types.Kind{types.Text, types.Bytea, types.JSON, types.JSONB}, t.Kind)
}

// call runs a function over one batch.
func call(f function.Resolved, env *function.Env) (err error) {
	defer sqlerr.Catch(&err)
	columns := func(of []types.Type) (args []*vector.Vector) {
		for _, t := range of {
			args = append(args, largeColumn(t))
		}
		return args
	}
	switch {
	case f.Generator != nil:
		_, err = f.Generator.New(env).Start(columns(f.Generator.Args), 0)
		return err
	case f.Aggregate != nil:
		accumulator := f.Aggregate.New(env)
		accumulator.Grow(1)
		if err := accumulator.Update(make([]int32, largeRows), columns(f.Aggregate.Args)); err != nil {
			return err
		}
		out := vector.New(f.Aggregate.Result)
		out.Reset(1)
		return accumulator.Final(out, 0)
	}
	out := vector.New(f.Scalar.Result)
	out.Reset(largeRows)
	return f.Scalar.New(env)(out, columns(f.Scalar.Args))
}

// The time of these does not grow with the size of values that they do not keep.
var readNoValues = []string{"count", "any_value", "pg_typeof", "array_get", "unnest", "cardinality",
	"map_keys", "map_values", "map_entries", "enum_first", "enum_last", "enum_range"}

// These fail at the first row whose text is no unit, or whose array is no list of dimensions, or at any.
var takeUnits = []string{"date_trunc", "date_part", "extract", "array_fill", "error"}

// isQuick reports whether a function takes no longer over a batch of large values than over one of them.
func isQuick(name string, params []types.Type) bool {
	if !slices.ContainsFunc(params, isUnbounded) {
		return true
	}
	countsBytes := name == "octet_length" || name == "length" && params[0].Kind == types.Bytea
	return countsBytes || slices.Contains(readNoValues, name) || slices.Contains(takeUnits, name)
}

func TestEveryFunctionOfLargeValuesNoticesCancel(t *testing.T) {
	checked := 0
	for _, wildcard := range []types.Type{types.Of(types.Text), types.Of(types.JSONB)} {
		for name, params := range builtin.Registry().Signatures(wildcard) {
			if isQuick(name, params) {
				continue
			}
			if strings.Contains(name, "_populate_") || name == "row_to_json" {
				params[0] = types.StructOf(types.Field{Name: "a", Type: wildcard})
			} else if name == "map" {
				params = []types.Type{types.ArrayOf(wildcard), types.ArrayOf(wildcard)}
			}
			f, err := builtin.Registry().Resolve(name, function.ArgsOf(params...)...)
			if err != nil {
				t.Errorf("%s%v: %v", name, params, err)
			} else if err := call(f, canceledAt(1)); !errors.Is(err, errCanceled) {
				t.Errorf("%s%v did not notice: %.100s", name, params, fmt.Sprint(err))
			}
			checked++
		}
	}
	if checked < 500 {
		t.Errorf("only %d signatures were checked", checked)
	}
}

func TestEveryCastOfLargeValuesNoticesCancel(t *testing.T) {
	var all []types.Type
	for _, kind := range []types.Kind{
		types.Bool, types.Int4, types.Float8, types.Numeric, types.Text, types.Char, types.Name,
		types.Bytea, types.UUID,
		types.JSON, types.JSONB, types.Date, types.Time, types.Timestamp, types.TimestampTZ, types.Interval,
	} {
		all = append(all, types.Of(kind), types.ArrayOf(types.Of(kind)))
	}
	for _, from := range all {
		for _, to := range all {
			f, found := cast.Find(from, to, function.Explicit)
			// A cast that runs over NULL rows only relabels its values.
			if !found || !isUnbounded(from) || f.Nulls == function.NullsIgnored ||
				from.Kind == types.JSONB && to.Kind == types.Bool {
				continue
			}
			if err := call(function.Resolved{Scalar: f}, canceledAt(1)); !errors.Is(err, errCanceled) {
				t.Errorf("%s to %s did not notice: %.100s", from, to, fmt.Sprint(err))
			}
		}
	}
}

// Each of these takes long over one row whose values are too small to reach many checkpoints.
func TestLongWorkOnOneRowNoticesCancel(t *testing.T) {
	const checkpoints = 20
	const (
		numbers = "('[' || repeat('1,', 20000) || '2]')::jsonb"
		nested  = "(repeat('[', 9000) || repeat(']', 9000))::jsonb"
		names   = "string_to_array(repeat('a,', 20000), ',')"
		path    = "string_to_array(repeat('0,', 8000) || '0', ',')"
		letters = "repeat('a', 100000)"
	)
	for _, query := range []string{
		numbers + " @> ('[' || repeat('2,', 20000) || '2]')::jsonb",
		numbers + " ?| " + names,
		numbers + " - " + names,
		nested + " #> " + path,
		nested + " <@ " + nested,
		"jsonb_set(" + nested + ", " + path + ", '1')",
		"jsonb_strip_nulls(" + nested + ")",
		"jsonb_pretty(" + nested + ")",
		letters + " LIKE '%' || repeat('a_', 5000) || 'b%'",
		letters + " LIKE ANY (" + names + ")",
		letters + " ~ (repeat('a?', 1500) || '[bc]')",
		"regexp_count(" + letters + ", 'a*b|a')",
		"regexp_replace(" + letters + ", 'a', repeat('\\9', 5000), 'g')",
		"translate(" + letters + ", repeat('b', 50000), '')",
		"btrim(" + letters + ", repeat('b', 50000) || 'a')",
		"format(repeat('%1$*2$s', 10000), '', repeat(' ', 50000) || '0')",
		"generate_series(TIMESTAMP '2000-01-01', TIMESTAMP '290000-01-01', INTERVAL '1 month')",
	} {
		if got := (runner{env: canceledAt(checkpoints)}).answer("SELECT " + query); got != "ERROR 57014" {
			t.Errorf("%s\ngave %.100s", query, got)
		}
	}
}
