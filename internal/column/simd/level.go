package simd

import (
	"iter"

	"golang.org/x/sys/cpu"
)

// Instructions is a set of vector instructions. Each includes those before it.
type Instructions int

// The sets for which there are kernels.
const (
	Portable Instructions = iota
	AVX2
	AVX512
)

func (i Instructions) String() string { return [...]string{"portable", "AVX2", "AVX-512"}[i] }

// Level chooses among the forms of every kernel, here and in the readers of files.
var Level = func() Instructions {
	x86 := &cpu.X86
	switch {
	case !x86.HasAVX2 || !x86.HasBMI1 || !x86.HasBMI2 || !x86.HasPOPCNT:
		return Portable
	// VBMI also marks the CPUs that run AVX-512 without slowing down.
	case x86.HasAVX512F && x86.HasAVX512BW && x86.HasAVX512DQ && x86.HasAVX512VL && x86.HasAVX512VBMI:
		return AVX512
	}
	return AVX2
}()

// EachLevel sets [Level] to each that this CPU has in turn, from Portable up, for tests and benchmarks.
func EachLevel() iter.Seq[Instructions] {
	return func(yield func(Instructions) bool) {
		best := Level
		defer func() { Level = best }()
		for Level = Portable; yield(Level) && Level < best; {
			Level++
		}
	}
}

// SetLanes lists the set bits of each byte, lowest first. AVX2 has no instruction that
// packs chosen lanes together, so kernels shuffle by these.
var SetLanes = func() *[256][8]byte {
	table := new([256][8]byte)
	for mask := range table {
		lanes := table[mask][:0]
		for lane := range byte(8) {
			if mask>>lane&1 == 1 {
				lanes = append(lanes, lane)
			}
		}
	}
	return table
}()
