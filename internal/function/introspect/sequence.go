package introspect

import (
	"strings"
	"sync/atomic"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Sequences returns the functions of sequences and of enums, which are what CREATE makes besides relations.
func Sequences() function.Family {
	const note = "to_regclass('no_such_sequence')"
	return function.Family{Title: "Sequences and enums", Traits: function.AboutServer, Defs: []function.Def{
		{Name: "nextval", Doc: "Gives a sequence's next number. Rows get theirs in order.", Traits: function.InOrder,
			Example: "nextval(" + note + ")", Gives: "NULL",
			Forms: forms{function.Typed("regclass -> int8", nextValue).Volatile()}},
		{Name: "currval", Doc: "Gives the number that the session last had of a sequence.",
			Example: "currval(" + note + ")", Gives: "NULL", Traits: function.SeesDraws,
			Forms: volatile(func(c *call) (int64, error) { return c.sequences().Current(c.oid()) },
				"regclass -> int8")},
		{Name: "lastval", Doc: "Gives the number that the session last had of any sequence.",
			Example: "CASE WHEN false THEN lastval() END", Gives: "NULL", Traits: function.SeesDraws,
			Forms: volatile(func(c *call) (int64, error) { return c.sequences().Current(0) }, "-> int8")},
		{Name: "setval", Doc: "Sets a sequence's last number or, with false, its next.",
			Example: "setval(" + note + ", 42)", Gives: "NULL",
			Forms: volatile(setValue, "regclass, int8 -> int8", "regclass, int8, bool -> int8")},
		{Name: "pg_sequence_last_value", Doc: "Gives the last number that anyone had of a sequence, or NULL.",
			Example: "pg_sequence_last_value(" + note + ")", Gives: "NULL",
			Forms: volatile(lastValue, "regclass -> int8")},
		{Name: "enum_first", Doc: "Gives the first label of its argument's type, here `ENUM ('sad', 'ok', 'happy')`.",
			Example: "enum_first(NULL::mood)", Gives: "sad",
			Forms: function.SeeingNulls(function.Typed("T -> T", endLabel(0)))},
		{Name: "enum_last", Doc: "Gives the last.", Example: "enum_last(NULL::mood)", Gives: "happy",
			Forms: function.SeeingNulls(function.Typed("T -> T", endLabel(1)))},
		{Name: "enum_range", Doc: "Lists all labels of its argument's type, or those from one to another.",
			Example: "enum_range(NULL::mood)", Gives: "{sad,ok,happy}",
			Forms: function.SeeingNulls(function.Typed("T -> T[]", labelRange),
				function.Typed("T, T -> T[]", labelRange))},
	}}
}

func volatile(answer func(*call) (int64, error), signatures ...string) forms {
	all := asking(answer, signatures...)
	for i := range all {
		all[i] = all[i].Volatile()
	}
	return all
}

func (c *call) sequences() function.Sequences { return c.Session().Sequences() }

func (c *call) oid() uint32 { return types.RegOID(c.args[0].Text(c.row)) }

func setValue(c *call) (int64, error) {
	return c.integer(1), c.sequences().Set(c.oid(), c.integer(1), len(c.args) == 2 || c.isTrue(2))
}

func (c *call) sequence(arg int) (function.Object, error) {
	sequence, err := c.object(types.RegClass, arg)
	if err == nil && sequence.Last == nil {
		err = sqlerr.New(sqlerr.WrongObjectType, "\"%s\" is not a sequence", sequence.Bare)
	}
	return sequence, err
}

func lastValue(c *call) (int64, error) {
	sequence, err := c.sequence(0)
	if err != nil {
		return 0, err
	}
	if held, _, _ := c.Privileges(c.CurrentRole(), function.RelationClass, c.oid()); !strings.ContainsAny(held, "rU") {
		return 0, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for sequence %s", sequence.Bare)
	}
	if last, isCalled := sequence.Last(); isCalled {
		return last, nil
	}
	return 0, function.ErrNull
}

var nextValueCalls atomic.Uint64

func nextValue(f *function.Scalar, _ []function.Arg) error {
	call := nextValueCalls.Add(1)
	f.New = func(env *function.Env) function.Kernel {
		sequences, stream, had := env.Catalog.Session().Sequences(),
			function.Stream{Call: call, Seed: env.Seed}, int64(0)
		return func(out *vector.Vector, args []*vector.Vector) error {
			for first, end := 0, 0; first < out.Len; first = end {
				oid := types.RegOID(args[0].Text(first))
				for end < out.Len && types.RegOID(args[0].Text(end)) == oid {
					end++
				}
				if err := sequences.Draw(oid, stream, had, out.Ints()[first:end]); err != nil {
					return err
				}
				had += int64(end - first)
			}
			return nil
		}
	}
	return nil
}

func labelsOf(f *function.Scalar) ([]types.Label, error) {
	if f.Args[0].Kind != types.Enum {
		return nil, sqlerr.New(sqlerr.UndefinedFunction, "function %s(%s) does not exist", f.Name, f.Args[0].Name())
	}
	return f.Args[0].Labels.All(), nil
}

// endLabel gives the first label for 0, and the last for 1.
func endLabel(end int) func(*function.Scalar, []function.Arg) error {
	return func(f *function.Scalar, _ []function.Arg) error {
		labels, err := labelsOf(f)
		f.New = function.TryRows(func([]*vector.Vector, int) (int64, error) {
			if len(labels) == 0 {
				return 0, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "enum %s contains no values", f.Result.Name())
			}
			return labels[end*(len(labels)-1)].Key, nil
		})
		return err
	}
}

func labelRange(f *function.Scalar, _ []function.Arg) error {
	labels, err := labelsOf(f)
	f.New = function.Stateless(func(out *vector.Vector, args []*vector.Vector) error {
		for row := range out.Len {
			var packed []byte
			for _, label := range labels {
				if len(args) == 1 || (args[0].IsNull(row) || label.Key >= args[0].Ints()[row]) &&
					(args[1].IsNull(row) || label.Key <= args[1].Ints()[row]) {
					packed = types.AppendElement(packed, f.Args[0], types.Value{Int: label.Key})
				}
			}
			out.SetValue(row, types.Value{Bytes: string(packed)})
		}
		return nil
	})
	return err
}
