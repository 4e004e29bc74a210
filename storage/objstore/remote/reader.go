package remote

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/objstore"
)

const (
	// leastBytes take about as long as none, so no request is for fewer, and smaller gaps are fetched too.
	leastBytes = 128 << 10
	// mostBytes is where a range is cut, since one connection is slow.
	mostBytes = 4 << 20
	// A reader that goes straight on is kept up to aheadBytes ahead.
	aheadBytes = 4 * mostBytes
	// keptBehind is how many ranges stay that were fetched unasked and have been passed.
	keptBehind = 4
)

// extent is some bytes of an object, which are on their way until done is closed.
type extent struct {
	objstore.Range
	data []byte
	err  error
	done chan struct{}
	// isAsked says that Prefetch has started it.
	isAsked bool
}

func (e *extent) has(offset int64) bool { return e.First <= offset && offset < e.End }

// reader is an [objstore.Prefetcher].
type reader struct {
	store  *Store
	place  place
	object objstore.Object
	task   objstore.Task
	// ctx ends with the reader, and has no slot to give up.
	ctx    context.Context
	cancel context.CancelFunc

	extents  []*extent
	reserved *memory.Reservation
	// The latest reads, of streak bytes, have each begun where the one before ended, and lead up to next.
	next, streak int64
	isGuided     bool
}

func (s *Store) newReader(ctx context.Context, p place, object objstore.Object) *reader {
	r := &reader{store: s, place: p, object: object, task: objstore.TaskOf(ctx)}
	r.ctx, r.cancel = context.WithCancel(objstore.WithTask(ctx, objstore.Task{Usage: r.task.Usage}))
	r.reserved = cmp.Or(r.task.Memory, memory.NewAccount(0)).Reserve("bytes fetched ahead")
	return r
}

func (r *reader) Size() int64 { return r.object.Size }

func (r *reader) Close() error {
	r.cancel()
	r.extents = nil
	r.reserved.Release()
	return nil
}

// find returns the extent that has an offset, or nil.
func (r *reader) find(offset int64) *extent {
	if i := slices.IndexFunc(r.extents, func(e *extent) bool { return e.has(offset) }); i >= 0 {
		return r.extents[i]
	}
	return r.store.cache.find(r.object, offset)
}

// requestsFor returns the ranges to fetch so that some, which are in order, are all at hand.
func (r *reader) requestsFor(wanted []objstore.Range) (requests []objstore.Range, bytes int64) {
	for _, w := range wanted {
		for at, end := max(w.First, 0), min(w.End, r.Size()); at < end; {
			if e := r.find(at); e != nil {
				at = e.End
				continue
			}
			n := len(requests) - 1
			if n < 0 || at-requests[n].End > leastBytes || max(at, requests[n].End)-requests[n].First >= mostBytes {
				if n >= 0 {
					at = max(at, requests[n].End)
				}
				requests, n = append(requests, objstore.Range{First: at, End: at}), n+1
			}
			grown := max(min(end, requests[n].First+mostBytes), requests[n].End)
			bytes, requests[n].End, at = bytes+grown-requests[n].End, grown, grown
		}
	}
	return slices.DeleteFunc(requests, func(request objstore.Range) bool { return request.First == request.End }), bytes
}

func (r *reader) start(span objstore.Range, isAsked bool) {
	e := &extent{Range: span, data: make([]byte, span.End-span.First), done: make(chan struct{}), isAsked: isAsked}
	r.extents = append(r.extents, e)
	go func() {
		defer close(e.done)
		defer sqlerr.Contain(&e.err)
		if e.err = r.store.fetch(r.ctx, r.place, r.object.Version, e.First, e.data); e.err == nil {
			r.store.cache.add(r.object, e)
		}
	}()
}

// Prefetch implements [objstore.Prefetcher].
func (r *reader) Prefetch(ranges []objstore.Range) bool {
	slices.SortFunc(ranges, func(a, b objstore.Range) int { return cmp.Compare(a.First, b.First) })
	r.isGuided = true
	return r.tryStart(ranges, true)
}

func (r *reader) tryStart(wanted []objstore.Range, isAsked bool) bool {
	requests, bytes := r.requestsFor(wanted)
	if bytes > 0 && !r.reserved.TryResize(r.reserved.Bytes()+bytes) {
		return false
	}
	for _, span := range requests {
		r.start(span, isAsked)
	}
	return true
}

func (r *reader) ReadAt(data []byte, offset int64) (n int, err error) {
	if offset != r.next {
		r.streak = 0
	}
	r.next, r.streak = offset+int64(len(data)), r.streak+int64(len(data))
	for at := offset; n < len(data); at = offset + int64(n) {
		if at < 0 || at >= r.Size() {
			return n, io.EOF
		}
		e, err := r.await(at)
		if err != nil {
			return n, err
		}
		n += copy(data[n:], e.data[at-e.First:])
	}
	return n, nil
}

// await returns the bytes at an offset of the present read.
func (r *reader) await(at int64) (*extent, error) {
	e := r.find(at)
	if e == nil {
		r.forget(at)
		span := objstore.Range{First: at, End: min(max(r.next, at+leastBytes), at+mostBytes, r.Size())}
		if span.End == r.Size() { // A footer is read backwards.
			span.First = min(at, max(span.End-leastBytes, 0))
		}
		if err := r.reserved.Grow(span.End - span.First); err != nil {
			return nil, err
		}
		r.start(span, false)
		e = r.find(at)
	}
	// Going by whole steps keeps the requests large.
	if step := min(r.streak, mostBytes); !r.isGuided && step >= leastBytes &&
		r.find(min(r.next+step, r.Size()-1)) == nil {
		r.forget(at)
		r.tryStart([]objstore.Range{{First: at, End: r.next + aheadBytes*step/mostBytes}}, false)
	}
	select {
	case <-e.done:
	default:
		if err := r.task.Wait(func() { <-e.done }); err != nil {
			return nil, err
		}
	}
	return e, e.err
}

// forget lets go of older extents that nobody has asked for, and that do not lie just ahead of an offset.
func (r *reader) forget(at int64) {
	spare := keptBehind
	for i, e := range slices.Backward(r.extents) {
		if e.isAsked || e.End > at && e.First <= at+2*aheadBytes && !r.isGuided {
			continue
		}
		if spare--; spare < 0 {
			r.extents = slices.Delete(r.extents, i, i+1)
			_ = r.reserved.Resize(r.reserved.Bytes() - (e.End - e.First)) // Shrinking cannot fail.
		}
	}
}
