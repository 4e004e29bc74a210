package aggregate

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// A histogram has a bucket for each distinct value until it has too many. From then on values share a bucket if
// their floats agree in all but the last so many bits. It drops no more bits than it must, so the order of the rows has
// no effect, a narrow range of large values is still told apart, and a few outliers cost only a few buckets.
const maxBuckets = 2048

type bucket struct {
	// least and most are floats as orderBits gives them.
	least, most, count int64
}

type histogram struct {
	// buckets are in order, up to the first of those that have been added since.
	buckets  []bucket
	settled  int
	dropped  int64
	fraction float64
}

func (h *histogram) add(buckets ...bucket) {
	if h.buckets = append(h.buckets, buckets...); len(h.buckets) >= 2*max(h.settled, maxBuckets/8) {
		h.settle()
	}
}

func (h *histogram) settle() {
	slices.SortFunc(h.buckets, func(a, b bucket) int { return cmp.Compare(a.least, b.least) })
	for h.join(); len(h.buckets) > maxBuckets; h.join() {
		h.dropped++
	}
	h.settled = len(h.buckets)
}

// join makes one of the neighbours that agree but for the dropped bits.
func (h *histogram) join() {
	joined := h.buckets[:0]
	for _, b := range h.buckets {
		if n := len(joined) - 1; n >= 0 && joined[n].least>>h.dropped == b.least>>h.dropped {
			joined[n].most, joined[n].count = max(joined[n].most, b.most), joined[n].count+b.count
		} else {
			joined = append(joined, b)
		}
	}
	h.buckets = joined
}

// at estimates the value that has so many before it, as if a bucket's were evenly spaced.
func (h *histogram) at(rank int64) float64 {
	float := func(bits int64) float64 { return math.Float64frombits(uint64(orderBits(bits))) }
	for _, b := range h.buckets {
		if rank < b.count {
			return between(float(b.least), float(b.most), float64(rank)/float64(max(b.count-1, 1)))
		}
		rank -= b.count
	}
	return math.NaN()
}

func between(low, high, share float64) float64 {
	if share == 0 || low == high {
		return low
	}
	return low*(1-share) + high*share
}

func (h *histogram) quantile() float64 {
	var total int64
	for _, b := range h.buckets {
		total += b.count
	}
	rank, share := math.Modf(min(max(h.fraction*float64(total)-0.5, 0), float64(total-1)))
	return between(h.at(int64(rank)), h.at(int64(rank)+1), share)
}

func approxQuantile(f *function.Aggregate) {
	f.State = []types.Type{types.Of(types.Bytea), types.Of(types.Int8), types.Of(types.Float8)}
	f.New = func(*function.Env) function.Accumulator { return &histograms{} }
}

type histograms struct {
	slots[histogram]
	bytes int64
}

func (a *histograms) Reset() {
	clear(a.states)
	a.states, a.bytes = a.states[:0], 0
}

func (a *histograms) Size() int64 { return a.slots.Size() + a.bytes }

func (a *histograms) add(group int32, fraction float64, buckets ...bucket) {
	h := &a.states[group]
	a.bytes -= sizeOf(h.buckets)
	h.add(buckets...)
	h.fraction, a.bytes = fraction, a.bytes+sizeOf(h.buckets)
}

func (a *histograms) Update(groups []int32, args []*vector.Vector) error {
	values, fractions := args[0], args[1].Floats()
	for row, group := range groups {
		if function.AnyNull(args, row) {
			continue
		}
		if !(fractions[row] >= 0 && fractions[row] <= 1) {
			return sqlerr.New(sqlerr.NumericValueOutOfRange, "quantile value %g is not between 0 and 1", fractions[row])
		}
		var x float64
		switch {
		case values.Type.Kind == types.Numeric:
			x = values.Number(row).Float()
		case values.Type.IsFloat():
			x = values.Floats()[row]
		default:
			x = float64(values.Ints()[row])
		}
		if !math.IsNaN(x) {
			bits := orderBits(int64(math.Float64bits(x)))
			a.add(group, fractions[row], bucket{bits, bits, 1})
		}
	}
	return nil
}

func (a *histograms) Merge(groups []int32, state []*vector.Vector) error {
	for row, group := range groups {
		data := state[0].Bytes(row)
		if buckets := make([]bucket, len(data)/len(memoryOf(&bucket{}))); len(buckets) > 0 {
			copy(vector.AsBytes(buckets), data)
			a.states[group].dropped = max(a.states[group].dropped, state[1].Ints()[row])
			a.add(group, state[2].Floats()[row], buckets...)
		}
	}
	return nil
}

func (a *histograms) State(out []*vector.Vector, first int) {
	for row := range out[0].Len {
		h := &a.states[first+row]
		h.settle()
		out[0].SetBytes(row, vector.AsBytes(h.buckets))
		out[1].Ints()[row], out[2].Floats()[row] = h.dropped, h.fraction
	}
}

func (a *histograms) Final(out *vector.Vector, first int) error {
	for row := range out.Len {
		h := &a.states[first+row]
		if h.settle(); len(h.buckets) == 0 {
			out.SetNull(row)
			continue
		}
		switch x := h.quantile(); {
		case out.Type.Kind == types.Float4:
			out.Floats()[row] = float64(float32(x))
		case out.Type.IsFloat():
			out.Floats()[row] = x
		case out.Type.Kind == types.Numeric:
			n, err := types.ParseNumber(strconv.FormatFloat(x, 'f', digitsOf(out.Type), 64))
			if err != nil {
				return err
			}
			out.SetNumber(row, n)
		case x >= math.MaxInt64:
			out.Ints()[row] = math.MaxInt64
		default:
			out.Ints()[row] = int64(math.RoundToEven(x))
		}
	}
	return nil
}

// digitsOf returns those after the point, or -1 for as many as a float needs.
func digitsOf(t types.Type) int {
	if t.Trimmed {
		return -1
	}
	return int(t.Scale)
}
