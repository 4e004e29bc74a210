package function

import (
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Env is what a function may know beside its arguments.
type Env struct {
	types.Locale
	// Now is when the transaction began, and Began when the statement did.
	Now, Began time.Time
	// Partition is the partition that the running task computes.
	Partition int
	// Seed differs from statement to statement. Random values derive from it and
	// from Partition, so that a recomputed partition gets the same ones.
	Seed uint64
	// Setting looks up a setting's text by name.
	Setting func(name string) (value string, found bool)
	// Catalog is what regclass and the functions of the system catalog consult.
	Catalog Catalog
	// Memory is charged for the vectors and buffers that values are computed in. It may be nil.
	Memory *memory.Allocator
	// Checkpoint, if not nil, says why the work is to stop. During planning it is the statement's.
	// In a task it is the task's, and also lets a waiting job take its turn.
	Checkpoint func() error
}

// Err returns what Checkpoint does. The Env may be nil.
func (e *Env) Err() error {
	if e == nil || e.Checkpoint == nil {
		return nil
	}
	return e.Checkpoint()
}

// Allocator returns Memory. The Env may be nil.
func (e *Env) Allocator() *memory.Allocator {
	if e == nil {
		return nil
	}
	return e.Memory
}

// Poll raises the reason why the work is to stop, if there is one. See [sqlerr.Catch].
func (e *Env) Poll() {
	if err := e.Err(); err != nil {
		sqlerr.Raise(err)
	}
}

// Kernel computes a scalar function for a batch. The arguments are flat, without
// dictionaries, and out has been Reset to their length. The kernel sets every
// row of out, to a value or to NULL, and changes no argument. If its time depends
// on the size of a value it keeps a [Meter], so its caller defers [sqlerr.Catch].
type Kernel func(out *vector.Vector, args []*vector.Vector) error

// Nulls says how a kernel wants NULL arguments handled.
type Nulls uint8

const (
	// NullsRemoved kernels see only the rows in which no argument is NULL. The other rows give NULL.
	NullsRemoved Nulls = iota
	// NullsIgnored kernels give the same results, but are cheap enough to run over whatever
	// NULL rows hold. If one fails, it is run again without those rows.
	NullsIgnored
	// NullsSeen kernels look at NULLs themselves.
	NullsSeen
)

// Notation says how a call is written.
type Notation uint8

// The notations.
const (
	CallNotation     Notation = iota // name(a, b)
	OperatorNotation                 // a name b, or name a
	CastNotation                     // a::type
	FieldNotation                    // a.name
	WholeNotation                    // (name WITH a, b), where the name is all that is computed of them
)

// Scalar is a function, operator or cast, resolved for exact argument types.
// Two with the same Name, Args and Result compute the same.
type Scalar struct {
	Name string
	Traits
	Notation Notation
	// Field is the number of the field that a function in FieldNotation takes.
	Field  int
	Args   []types.Type
	Result types.Type
	Nulls  Nulls
	// Volatile functions can differ between calls with equal arguments, and are never folded.
	Volatile bool
	// Infallible functions raise no error, so they may be run on rows that a filter would remove.
	Infallible bool
	// New makes a kernel for one task. It may keep state, such as a compiled pattern.
	New func(env *Env) Kernel
}

// Aggregate is an aggregate function, resolved for exact argument types.
type Aggregate struct {
	Name string
	Traits
	Args   []types.Type
	Result types.Type
	// State lists the columns of a partial result. It is nil if partial results cannot be
	// merged: then one accumulator gets all of a group's rows.
	State []types.Type
	// CombinedBy is [Def.CombinedBy].
	CombinedBy string
	// Collects says that an accumulator keeps every row, since they all show in the result.
	Collects bool
	// Ascending says that the rows must come in order of the first argument, whatever order the call names.
	Ascending bool
	// New makes an accumulator for one task.
	New func(env *Env) Accumulator
}

// Accumulator keeps one aggregate's state for groups numbered from 0. The
// vectors given to it are flat and may have NULLs; row i belongs to groups[i].
type Accumulator interface {
	// Grow adds empty groups until there are n.
	Grow(n int)
	// Update adds rows of arguments, in order.
	Update(groups []int32, args []*vector.Vector) error
	// Merge adds rows of partial results.
	Merge(groups []int32, state []*vector.Vector) error
	// State writes partial results, from group first on, to vectors that have been Reset.
	State(out []*vector.Vector, first int)
	// Final writes results, from group first on, to a vector that has been Reset. The
	// groups can still be updated afterwards.
	Final(out *vector.Vector, first int) error
	// Reset forgets all groups and keeps the memory.
	Reset()
	// Size returns the bytes held, in constant time.
	Size() int64
}

// Generator is a set-returning function, resolved for exact argument types.
type Generator struct {
	Name string
	Traits
	Args []types.Type
	// Columns are the names of the results, and Results their types.
	Columns []string
	Results []types.Type
	// New makes a cursor for one task.
	New func(env *Env) Cursor
}

// Cursor yields the rows of one call of a Generator after another. It may keep a [Meter].
type Cursor interface {
	// Start begins the call whose arguments are in one row of flat vectors, which stay
	// valid until the next Start. It returns how many rows the call gives.
	Start(args []*vector.Vector, row int) (rows int64, err error)
	// Append adds n of the call's rows to out, from row first on. Calls ask for ascending
	// ranges, and may skip rows that another partition yields.
	Append(out []*vector.Vector, first int64, n int) error
}

// Ranking is an [Accumulator] that picks rows by their place in a group. If Count
// has been shown all rows before Update is, it keeps only those that it picks.
type Ranking interface {
	Count(groups []int32, args []*vector.Vector) error
	// Ranks appends, ascending, the ranks that are needed of a group of total values, of which there is at least
	// one. Its other arguments are in the first row of args.
	Ranks(ranks []int64, total int64, args []*vector.Vector) []int64
	// Pick stands for Count and Update. It takes a group's rows at those ranks.
	Pick(group int32, args []*vector.Vector, ranks []int64, total int64) error
}
