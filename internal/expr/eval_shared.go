package expr

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
)

// maxShared bounds the search for common subexpressions, which is quadratic.
const maxShared = 256

// sharing lists the subexpressions that are computed for all of a batch's rows, once however often they occur.
type sharing []*sharedProducer

// forget prepares for the next batch.
func (s sharing) forget() {
	for _, shared := range s {
		shared.result = nil
	}
}

func (c compiler) producer(e Expr) producer {
	if c.shared == nil || is[*Constant](e) || c.inBranch && is[*Column](e) || IsVolatile(e) {
		return c.unsharedProducer(e)
	}
	i := slices.IndexFunc(*c.shared, func(shared *sharedProducer) bool { return Equal(shared.expr, e) })
	switch {
	case i >= 0 && c.inBranch:
		return &subsetProducer{whole: (*c.shared)[i], out: c.vector(e.Type())}
	case i >= 0:
		return (*c.shared)[i]
	case c.inBranch || len(*c.shared) >= maxShared:
		return c.unsharedProducer(e)
	}
	shared := &sharedProducer{expr: e, source: c.unsharedProducer(e)}
	*c.shared = append(*c.shared, shared)
	return shared
}

type sharedProducer struct {
	expr   Expr
	source producer
	result *vector.Vector
}

func (s *sharedProducer) produce(batch *vector.Batch, rows []int32) (result *vector.Vector, err error) {
	if s.result == nil {
		s.result, err = s.source.produce(batch, rows)
	}
	return s.result, err
}

// subsetProducer gives a branch its rows of what is computed for all.
type subsetProducer struct {
	whole  *sharedProducer
	places []int32
	out    *vector.Vector
}

func (s *subsetProducer) produce(batch *vector.Batch, rows []int32) (*vector.Vector, error) {
	all := batch.Rows()
	whole, err := s.whole.produce(batch, all)
	if err != nil || len(rows) == len(all) {
		return whole, err
	}
	places := rows
	if len(all) < batch.Len {
		s.places = vector.Resize(s.places, batch.Len+len(rows))
		placeOf := s.places[:batch.Len]
		for place, row := range all {
			placeOf[row] = int32(place)
		}
		places = rowsAt(append(s.places[batch.Len:batch.Len], rows...), placeOf)
	}
	s.out.Gather(whole, places)
	return s.out, nil
}
