package simplify

import (
	"hash/maphash"

	"github.com/stagecut/stagecut/internal/expr"
)

// Index numbers expressions from 0, so that equal ones get the same number. A volatile
// expression equals none. The zero Index is empty.
type Index struct {
	exprs  []expr.Expr
	byHash map[uint64][]int
}

// Add returns e's number, and whether an equal expression was added before.
func (x *Index) Add(e expr.Expr) (id int, repeated bool) {
	h := hash(e)
	for _, id := range x.byHash[h] {
		if expr.Equal(x.exprs[id], e) {
			return id, true
		}
	}
	id, x.exprs = len(x.exprs), append(x.exprs, e)
	if !expr.IsVolatile(e) {
		if x.byHash == nil {
			x.byHash = map[uint64][]int{}
		}
		x.byHash[h] = append(x.byHash[h], id)
	}
	return id, false
}

var seed = maphash.MakeSeed()

func hash(e expr.Expr) uint64 {
	var h uint64
	switch e := e.(type) {
	case *expr.Column:
		h = maphash.Comparable(seed, e)
	case *expr.Constant:
		h = maphash.Comparable(seed, e.Value)
	case *expr.Call:
		h = maphash.String(seed, e.Func.Name)
	case *expr.Compare:
		h = uint64(e.Op)
	case *expr.In:
		if len(e.Values) > 0 {
			h = maphash.Comparable(seed, e.Values[0])
		}
	}
	for _, operand := range e.Children() {
		h = maphash.Comparable(seed, [2]uint64{h, hash(operand)})
	}
	return h
}
