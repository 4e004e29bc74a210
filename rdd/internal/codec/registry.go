package codec

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"sync"
	"time"
	"unsafe"
)

// Registry holds codecs that were supplied for particular types. It is safe for concurrent use.
type Registry struct {
	mu    sync.Mutex
	steps map[reflect.Type]step
}

// NewRegistry returns a registry that knows [time.Time].
func NewRegistry() *Registry {
	r := &Registry{steps: map[reflect.Type]step{}}
	Register(r, time.Time.AppendBinary, func(data []byte) (t time.Time, err error) {
		err = t.UnmarshalBinary(data)
		return t, err
	})
	return r
}

// Register supplies the codec of T, wherever T occurs in types compiled afterwards.
func Register[T any](r *Registry, encode func(T, []byte) ([]byte, error), decode func([]byte) (T, error)) {
	const prefix = 8 // the length, filled in once it is known
	t := reflect.TypeFor[T]()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.steps[t] = step{
		encode: func(buf []byte, at unsafe.Pointer) ([]byte, error) {
			buf = append(buf, make([]byte, prefix)...)
			// The codec sees only spare room, so one that ignores it and returns other bytes also works.
			encoded, err := encode(*(*T)(at), buf[len(buf):])
			if err != nil {
				return nil, fmt.Errorf("encoding %v: %w", t, err)
			}
			binary.LittleEndian.PutUint64(buf[len(buf)-prefix:], uint64(len(encoded)))
			return append(buf, encoded...), nil
		},
		decode: func(data []byte, at unsafe.Pointer) (_ []byte, err error) {
			end := prefix + binary.LittleEndian.Uint64(data)
			if *(*T)(at), err = decode(data[prefix:end:end]); err != nil {
				return nil, fmt.Errorf("decoding %v: %w", t, err)
			}
			return data[end:], nil
		},
	}
}

func (r *Registry) lookup(t reflect.Type) (step, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s, ok := r.steps[t]
	return s, ok
}
