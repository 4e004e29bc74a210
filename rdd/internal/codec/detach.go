package codec

import (
	"reflect"
	"unsafe"
)

// Detacher copies the strings of keys into memory of its own. A word that is
// kept then no longer holds on to the whole buffer that it was cut from.
type Detacher[K comparable] struct {
	strings []uintptr // their offsets in K
	arena   []byte
	warmed  byte // keeps the compiler from dropping Warm's loads
	// Bytes is the memory taken so far.
	Bytes int64
}

// NewDetacher returns a detacher for one goroutine.
func NewDetacher[K comparable]() Detacher[K] {
	return Detacher[K]{strings: stringOffsets(reflect.TypeFor[K](), 0)}
}

// Detach replaces each string in *key by a copy.
func (d *Detacher[K]) Detach(key *K) {
	const largestArena = 64 << 10
	for _, offset := range d.strings {
		text := (*string)(unsafe.Add(unsafe.Pointer(key), offset))
		if len(*text) > cap(d.arena) {
			d.arena = make([]byte, 0, max(len(*text), int(min(d.Bytes, largestArena))))
			d.Bytes += int64(cap(d.arena))
		}
		copied := append(d.arena, *text...)
		*text, d.arena = unsafe.String(unsafe.SliceData(copied), len(copied)), copied[len(copied):]
	}
}

// Warm brings the start of each string in keys into the processor's cache.
func (d *Detacher[K]) Warm(keys []K) {
	var sum byte
	for _, offset := range d.strings {
		for i := range keys {
			if text := *(*string)(unsafe.Add(unsafe.Pointer(&keys[i]), offset)); text != "" {
				sum += text[0]
			}
		}
	}
	d.warmed = sum
}

func stringOffsets(t reflect.Type, base uintptr) (offsets []uintptr) {
	if t.Kind() == reflect.String {
		return []uintptr{base}
	}
	parts, _ := partsOf(t)
	for _, part := range parts {
		offsets = append(offsets, stringOffsets(part.of, base+part.offset)...)
	}
	return offsets
}
