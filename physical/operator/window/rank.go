package window

import (
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
)

// ranking is a function of nothing but a row's place.
type ranking logical.WindowFunc

func (r ranking) next(out *vector.Vector, places []place) error {
	out.Reset(len(places))
	ints, floats := out.Ints(), out.Floats()
	for i := range places {
		switch p := &places[i]; logical.WindowFunc(r) {
		case logical.RowNumber:
			ints[i] = int64(p.row-p.partition.from) + 1
		case logical.Rank:
			ints[i] = int64(p.peers.from-p.partition.from) + 1
		case logical.DenseRank:
			ints[i] = int64(p.group-p.groups.from) + 1
		case logical.PercentRank:
			floats[i] = float64(p.peers.from-p.partition.from) / float64(max(p.partition.len()-1, 1))
		case logical.CumeDist:
			floats[i] = float64(p.peers.to-p.partition.from) / float64(p.partition.len())
		}
	}
	return nil
}

// ntile deals a partition's rows into buckets, the larger ones first. As in PostgreSQL,
// the first argument that is not NULL holds for the rest of the partition.
type ntile struct {
	arg column
	// buckets is 0 until that argument is found, in row first.
	buckets int64
	first   int32
}

// start finds the argument that holds at a row within a partition. A wrong one is left to that row's own task.
func (t *ntile) start(row int32) {
	for t.buckets, t.first = 0, 0; t.first < row; t.first++ {
		if !t.arg.held.IsNull(int(t.first)) {
			t.buckets = max(t.arg.held.Ints()[t.first], 1)
			return
		}
	}
}

func (t *ntile) next(out *vector.Vector, places []place) error {
	out.Reset(len(places))
	results := out.Ints()
	for i := range places {
		p := &places[i]
		if p.row == p.partition.from || t.buckets == 0 {
			if t.buckets = 0; t.arg.current.IsNull(i) {
				out.SetNull(i)
				continue
			}
			if t.buckets, t.first = t.arg.current.Ints()[i], p.row; t.buckets <= 0 {
				return sqlerr.New(sqlerr.InvalidArgumentForNtile, "argument of ntile must be greater than zero")
			}
		}
		index, rows := int64(p.row-t.first), int64(p.partition.len())
		if size, larger := rows/t.buckets, rows%t.buckets; index < larger*(size+1) {
			results[i] = index/(size+1) + 1
		} else {
			results[i] = (index-larger)/size + 1
		}
	}
	return nil
}
