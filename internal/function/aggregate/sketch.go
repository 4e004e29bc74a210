package aggregate

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// A sketch has a standard error of 1.04/√registerCount, or 1.6%.
const (
	registerBits  = 12
	registerCount = 1 << registerBits
	// maxListed hashes take less room than the registers, by which the two forms are told apart.
	maxListed = registerCount / 16
	hashBytes = 8
)

// sketch counts distinct hashes. It lists the first few in order, so that small groups are cheap
// and exact, and then becomes the registers of a HyperLogLog. The order of rows has no effect.
type sketch []byte

func (s sketch) listed(i int) uint64 { return binary.LittleEndian.Uint64(s[i*hashBytes:]) }

func (s sketch) add(hash uint64) sketch {
	if len(s) == registerCount {
		register := &s[hash%registerCount]
		*register = max(*register, byte(bits.LeadingZeros64(hash|(registerCount-1)))+1)
		return s
	}
	n := len(s) / hashBytes
	at := sort.Search(n, func(i int) bool { return s.listed(i) >= hash })
	switch {
	case at < n && s.listed(at) == hash:
		return s
	case n == maxListed:
		return make(sketch, registerCount).merge(s).add(hash)
	}
	var word [hashBytes]byte
	binary.LittleEndian.PutUint64(word[:], hash)
	return slices.Insert(s, at*hashBytes, word[:]...)
}

func (s sketch) merge(other sketch) sketch {
	switch {
	case len(other) < registerCount:
		for i := range len(other) / hashBytes {
			s = s.add(other.listed(i))
		}
	case len(s) < registerCount:
		return slices.Clone(other).merge(s)
	default:
		for i, rank := range other {
			s[i] = max(s[i], rank)
		}
	}
	return s
}

// estimate uses Ertl's correction for empty registers, which holds at all counts without a table.
func (s sketch) estimate() int64 {
	if len(s) < registerCount {
		return int64(len(s) / hashBytes)
	}
	var sum, empty float64
	for _, rank := range s {
		if rank == 0 {
			empty++
		} else {
			sum += 1 / float64(uint64(1)<<rank)
		}
	}
	sum += empty
	for share, weight := empty/registerCount, 1.0; share > 0; weight *= 2 {
		share *= share
		sum += registerCount * share * weight
	}
	return int64(math.Round(registerCount * registerCount / (2 * math.Ln2 * sum)))
}

func approxCountDistinct(f *function.Aggregate) {
	f.State = []types.Type{types.Of(types.Bytea)}
	f.New = func(env *function.Env) function.Accumulator { return &sketches{meter: function.Meter{Env: env}} }
}

type sketches struct {
	slots[sketch]
	bytes      int64
	hashes     []uint64
	partitions []int32
	meter      function.Meter
}

func (a *sketches) Reset() {
	clear(a.states)
	a.states, a.bytes = a.states[:0], 0
}

func (a *sketches) Size() int64 { return a.slots.Size() + a.bytes }

func (a *sketches) set(group int32, s sketch) {
	if old := a.states[group]; len(s) != len(old) {
		a.states[group], a.bytes = s, a.bytes+int64(cap(s)-cap(old))
	}
}

func (a *sketches) Update(groups []int32, args []*vector.Vector) (err error) {
	defer sqlerr.Catch(&err)
	if !a.meter.Begin(args...) {
		a.add(groups, args)
		return nil
	}
	scratch := vector.New(args[0].Type)
	for row := range groups {
		a.meter.Row(row)
		a.add(groups[row:row+1], []*vector.Vector{args[0].Slice(scratch, row, 1)})
	}
	return nil
}

func (a *sketches) add(groups []int32, args []*vector.Vector) {
	a.hashes, a.partitions = vector.Resize(a.hashes, len(groups)), vector.Resize(a.partitions, len(groups))
	vector.Partition(a.partitions, a.hashes, args, 1) // for the hashes that it leaves
	for row, group := range groups {
		if !args[0].IsNull(row) {
			a.set(group, a.states[group].add(a.hashes[row]))
		}
	}
}

func (a *sketches) Merge(groups []int32, state []*vector.Vector) error {
	for row, group := range groups {
		a.set(group, a.states[group].merge(state[0].Bytes(row)))
	}
	return nil
}

func (a *sketches) State(out []*vector.Vector, first int) {
	for row, s := range a.states[first:][:out[0].Len] {
		out[0].SetBytes(row, s)
	}
}

func (a *sketches) Final(out *vector.Vector, first int) error {
	for row, s := range a.states[first:][:out.Len] {
		out.Ints()[row] = s.estimate()
	}
	return nil
}
