package order

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

const (
	// SortBytesPerRow is the working memory that Sort needs.
	SortBytesPerRow = 2*16 + 4
	// smallRun is the most rows for which insertion beats a radix pass.
	smallRun = 32
	// maxDepth is how many words of long equal strings are tried before they are compared whole.
	maxDepth = 16
	// stepsPerCheckpoint is how many rows are passed over, or compared, before asking whether to go on.
	stepsPerCheckpoint = 1 << 13
)

type item struct {
	word uint64
	row  int32
}

// level names one word of one key.
type level struct{ key, depth int }

type sorter struct {
	keys       Keys
	batch      *vector.Batch
	scratch    []item
	checkpoint func() error
	steps      int
	err        error
}

// goesOn counts steps of work, and reports whether the sort is still wanted.
func (s *sorter) goesOn(steps int) bool {
	if s.steps += steps; s.steps >= stepsPerCheckpoint && s.err == nil {
		s.steps, s.err = 0, s.checkpoint()
	}
	return s.err == nil
}

// piece returns the items of a long pass that come before its next checkpoint, or none once the sort is given up.
func (s *sorter) piece(items []item) []item {
	if n := min(len(items), stepsPerCheckpoint); s.goesOn(n) {
		return items[:n]
	}
	return nil
}

// Sort returns all of a batch's rows in order; rows that tie keep theirs. It calls
// checkpoint now and then, and gives up with its error.
func (keys Keys) Sort(batch *vector.Batch, checkpoint func() error) ([]int32, error) {
	s, items := sorter{keys: keys, batch: batch, checkpoint: checkpoint}, make([]item, batch.Len)
	s.useKeys()
	for first := 0; first < len(items) && s.err == nil; first += stepsPerCheckpoint {
		for i := range s.piece(items[first:]) {
			items[first+i].row = int32(first + i)
		}
	}
	if s.err == nil {
		s.scratch = make([]item, len(items))
		s.sort(items, level{})
	}
	if s.err != nil {
		return nil, s.err
	}
	rows := make([]int32, len(items))
	for i, sorted := range items {
		rows[i] = sorted.row
	}
	return rows, nil
}

// useKeys has the sorter see, in place of each nested or jsonb column that it sorts by, the values' keys.
func (s *sorter) useKeys() {
	for _, key := range s.keys {
		v := s.batch.Columns[key.Column]
		if !v.Type.HasKey() {
			continue
		}
		keys := vector.New(types.Of(types.Bytea))
		keys.Reset(v.Len)
		var encoded []byte
		for row := 0; row < v.Len && s.goesOn(1+len(encoded)/8); row++ {
			if v.IsNull(row) {
				keys.SetNull(row)
				continue
			}
			encoded = types.AppendKey(encoded[:0], v.Type, v.Borrow(row))
			keys.SetBytes(row, encoded)
		}
		s.batch = &vector.Batch{Columns: slices.Clone(s.batch.Columns), Len: s.batch.Len}
		s.batch.Columns[key.Column] = keys
	}
}

// sort orders rows that tie on every word before the given one.
func (s *sorter) sort(items []item, at level) {
	if len(items) < 2 || at.key == len(s.keys) {
		return
	}
	if at.depth > maxDepth {
		rest := s.keys[at.key:]
		slices.SortFunc(items, func(a, b item) int {
			if !s.goesOn(maxDepth) {
				return 0
			}
			return cmp.Or(rest.Compare(s.batch, int(a.row), s.batch, int(b.row)), cmp.Compare(a.row, b.row))
		})
		return
	}
	key := s.keys[at.key]
	v, flip := s.batch.Columns[key.Column], key.flip()
	if at.depth == 0 && v.Valid != nil {
		var nulls []item
		items, nulls = s.separateNulls(items, v, key.NullsFirst)
		s.sort(nulls, level{key: at.key + 1})
	}
	for rest := items; len(rest) > 0; {
		piece := s.piece(rest)
		if rest = rest[len(piece):]; piece == nil {
			return
		}
		if v.Layout() == types.Ints {
			values := v.Ints()
			for i := range piece {
				piece[i].word = intWord(values[piece[i].row]) ^ flip
			}
			continue
		}
		for i := range piece {
			piece[i].word = word(v, int(piece[i].row), at.depth) ^ flip
		}
	}
	s.sortWords(items, at)
}

func (s *sorter) separateNulls(items []item, v *vector.Vector, nullsFirst bool) (values, nulls []item) {
	front, back := items[:0], s.scratch[:0]
	for _, it := range items {
		if v.IsNull(int(it.row)) == nullsFirst {
			front = append(front, it)
		} else {
			back = append(back, it)
		}
	}
	copy(items[len(front):], back)
	if nullsFirst {
		return items[len(front):], front
	}
	return front, items[len(front):]
}

// sortWords is a most-significant-digit radix sort that skips the bits on which all words agree.
func (s *sorter) sortWords(items []item, at level) {
	if len(items) <= smallRun {
		s.sortSmall(items, at)
		return
	}
	var differing uint64
	for _, it := range items {
		differing |= it.word ^ items[0].word
	}
	if differing == 0 || !s.goesOn(len(items)) {
		s.breakTies(items, at)
		return
	}
	shift := uint(max(bits.Len64(differing)-8, 0))
	var next [256]int32
	for _, it := range items {
		next[byte(it.word>>shift)]++
	}
	var total int32
	for digit, count := range next {
		next[digit], total = total, total+count
	}
	for rest := items; len(rest) > 0; {
		piece := s.piece(rest)
		if rest = rest[len(piece):]; piece == nil {
			return
		}
		for _, it := range piece {
			place := &next[byte(it.word>>shift)]
			s.scratch[*place] = it
			*place++
		}
	}
	copy(items, s.scratch)
	var start int32
	for _, end := range next {
		if end-start > 1 && s.err == nil {
			s.sortWords(items[start:end], at)
		}
		start = end
	}
}

func (s *sorter) sortSmall(items []item, at level) {
	for i, it := range items {
		for ; i > 0 && items[i-1].word > it.word; i-- {
			items[i] = items[i-1]
		}
		items[i] = it
	}
	for len(items) > 1 {
		run := 1
		for run < len(items) && items[run].word == items[0].word {
			run++
		}
		s.breakTies(items[:run], at)
		items = items[run:]
	}
}

// breakTies orders rows whose words are equal by what follows.
func (s *sorter) breakTies(items []item, at level) {
	if len(items) < 2 || s.err != nil {
		return
	}
	key := s.keys[at.key]
	switch v := s.batch.Columns[key.Column]; {
	case v.Layout() == types.Numbers && !areEqual(v, items):
		s.sort(items, level{key: at.key, depth: maxDepth + 1})
	case continues(v, items[0].word^key.flip(), at.depth):
		s.sort(items, level{key: at.key, depth: at.depth + 1})
	default:
		s.sort(items, level{key: at.key + 1})
	}
}

func areEqual(v *vector.Vector, items []item) bool {
	first := v.Number(int(items[0].row))
	return !slices.ContainsFunc(items[1:], func(it item) bool { return v.Number(int(it.row)).Compare(first) != 0 })
}
