// Package system declares the functions that tell of the server and the running task, and those
// that take values of any type. It is an engine part, not supported API.
package system

import (
	"encoding/binary"
	"math/rand/v2"
	"runtime"
	"sync/atomic"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

type forms = []function.Form

// version begins as PostgreSQL's does, since drivers read the release from it.
const version = "PostgreSQL 15.0 (Stagecut) on " + runtime.GOARCH + "-" + runtime.GOOS

// Family returns the functions that tell of the server and the running task.
func Family() function.Family {
	return function.Family{Title: "System", Defs: []function.Def{
		{Name: "version", Traits: function.AboutServer,
			Doc:     "Names the release of PostgreSQL that Stagecut follows, and the platform.",
			Example: "left(version(), 13)", Gives: "PostgreSQL 15",
			Forms: forms{function.Of("-> text", constant(types.Value{Bytes: version})).Infallible()}},
		{Name: "current_setting", Traits: function.AboutServer,
			Doc:     "Gives a setting's value; with true, NULL if there is no such setting.",
			Example: "current_setting('TimeZone')", Gives: "UTC",
			Forms: function.Each(function.PerTask(currentSetting), "text -> text", "text, bool -> text")},
		{Name: "partition_id", Doc: "Gives the number of the partition in which a row is computed.",
			Example: "partition_id()", Gives: "0",
			Forms: forms{function.Of("-> int4", function.PerTask(partitionID)).Volatile().Infallible()}},
		{Name: "pg_typeof", Doc: "Names a value's type.", Example: "pg_typeof(1.5)", Gives: "numeric",
			Forms: function.SeeingNulls(function.Typed("any -> regtype", typeOf).Infallible())},
		{Name: "gen_random_uuid", Doc: "Gives a random UUID of version 4, not fit for secrets.",
			Example: "gen_random_uuid()",
			Forms:   forms{function.Typed("-> uuid", randomUUID).Volatile().Infallible()}},
	}}
}

func constant(value types.Value) function.Maker {
	return function.Stateless(func(out *vector.Vector, _ []*vector.Vector) error {
		out.Fill(value, out.Len)
		return nil
	})
}

func partitionID(env *function.Env) function.Maker {
	return constant(types.Value{Int: int64(env.Partition)})
}

// typeOf leaves a literal unknown, so that functions that differ in result differ in Args too.
func typeOf(f *function.Scalar, args []function.Arg) error {
	t := args[0].Type
	f.Args[0], f.New = t, constant(types.Value{Bytes: string(types.AppendReg(nil, t.OID(), t.Name()))})
	return nil
}

func currentSetting(env *function.Env) function.Maker {
	return function.TryRows(func(args []*vector.Vector, row int) (string, error) {
		name := args[0].Text(row)
		if env.Setting != nil {
			if value, found := env.Setting(name); found {
				return value, nil
			}
		}
		if len(args) > 1 && args[1].Bools()[row] {
			return "", function.ErrNull
		}
		return "", sqlerr.New(sqlerr.UndefinedObject, "unrecognized configuration parameter %q", name)
	})
}

// uuidCalls numbers the calls, so that two in one statement draw different values.
var uuidCalls atomic.Uint64

func randomUUID(f *function.Scalar, _ []function.Arg) error {
	call := uuidCalls.Add(1)
	f.New = function.PerTask(func(env *function.Env) function.Maker {
		var seed [32]byte
		for i, word := range [...]uint64{env.Seed, uint64(env.Partition), call, uint64(env.Now.UnixMicro())} {
			binary.LittleEndian.PutUint64(seed[8*i:], word)
		}
		source := rand.NewChaCha8(seed)
		return function.BuildRows(func(dst []byte, _ []*vector.Vector, _ int) ([]byte, error) {
			dst = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, source.Uint64()),
				source.Uint64())
			dst[6], dst[8] = dst[6]&0x0f|0x40, dst[8]&0x3f|0x80 // the version and the variant
			return dst, nil
		})
	})
	return nil
}
