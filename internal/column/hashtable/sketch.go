package hashtable

import (
	"encoding/base64"
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
)

// sketchBits gives a Sketch 1024 registers, and an error of about 3%.
const sketchBits = 10

// Sketch estimates the number of distinct values by HyperLogLog. Each register holds the longest run of leading
// zeros, plus one, among the hashes that fall to it. The hashes are those of [vector.Partition], so it can be stored.
type Sketch [1 << sketchBits]uint8

// Add counts some rows of a vector.
func (s *Sketch) Add(values *vector.Vector, rows []int32) {
	var hashes [vector.BatchRows]uint64
	var unused [vector.BatchRows]int32
	picked := vector.New(values.Type)
	for some := range slices.Chunk(rows, len(hashes)) {
		picked.Gather(values, some)
		vector.Partition(unused[:len(some)], hashes[:len(some)], []*vector.Vector{picked}, 1)
		for _, hash := range hashes[:len(some)] {
			register := &s[hash>>(64-sketchBits)]
			*register = max(*register, uint8(bits.LeadingZeros64(hash<<sketchBits)+1))
		}
	}
}

// Merge counts the values of another sketch.
func (s *Sketch) Merge(other *Sketch) {
	for i, rank := range other {
		s[i] = max(s[i], rank)
	}
}

// Distinct is HyperLogLog's estimate, or for few values that from the number of empty registers.
func (s *Sketch) Distinct() float64 {
	const registers = 1 << sketchBits
	var sum, empty float64
	for _, rank := range s {
		sum += math.Ldexp(1, -int(rank))
		empty += float64(vector.Count(rank == 0))
	}
	estimate := 0.72 * registers * registers / sum
	if estimate <= 2.5*registers && empty > 0 {
		return registers * math.Log(registers/empty)
	}
	return estimate
}

// MarshalText implements [encoding.TextMarshaler].
func (s *Sketch) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, s[:]), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Sketch) UnmarshalText(text []byte) error {
	registers, err := base64.StdEncoding.AppendDecode(nil, text)
	if copy(s[:], registers); err == nil && len(registers) != len(s) {
		return errors.New("a sketch has another number of registers")
	}
	return err
}
