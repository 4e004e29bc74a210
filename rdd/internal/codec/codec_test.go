package codec

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"time"
)

type inner struct {
	flag  bool
	Small int16
	names [2]string
}

type everything struct {
	inner
	time.Time
	ID      uint64
	Ratio   complex128
	Raw     []byte
	Digest  [4]int32
	Rows    []inner
	Note    *string
	Index   map[string][]float32
	Nothing struct{}
}

func TestRoundTrip(t *testing.T) {
	note := "né"
	values := []everything{
		{
			inner: inner{true, -3, [2]string{"a", strings.Repeat("long", 100)}}, Time: time.Unix(1e9, 7).UTC(),
			ID: math.MaxUint64, Ratio: 1 + 2i, Raw: []byte{0, 1}, Digest: [4]int32{1, 2, 3, 4},
			Rows: []inner{{Small: 1}, {flag: true}}, Note: &note,
			Index: map[string][]float32{"x": {1, 2}, "y": nil, "": {}},
		},
		{},
		{Raw: []byte{}, Index: map[string][]float32{}},
	}
	c, err := For[everything](NewRegistry())
	if err != nil {
		t.Fatal(err)
	}
	var data []byte
	for i := range values {
		if data, err = c.Append(data, &values[i]); err != nil {
			t.Fatal(err)
		}
	}
	var got []everything
	for scratch := new(everything); len(data) > 0; got = append(got, *scratch) {
		if data, err = c.Decode(data, scratch); err != nil {
			t.Fatal(err)
		}
	}
	if !reflect.DeepEqual(got, values) {
		t.Errorf("got  %#v\nwant %#v", got, values)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestRefusals(t *testing.T) {
	type tree struct{ Children []tree }
	r := NewRegistry()
	for message, err := range map[string]error{
		"of kind interface":     errorOf(For[[]any](r)),
		"field F: func() is":    errorOf(For[struct{ F func() }](r)),
		"of kind chan":          errorOf(For[map[int]chan int](r)),
		"contains itself":       errorOf(For[tree](r)),
		"an unexported pointer": errorOf(For[struct{ p *int }](r)),
		"by an address":         errorOf(Hasher[struct{ P *int }](r)),
		"use Unix":              errorOf(Hasher[[1]time.Time](r)),
		"has no codec":          errorOf(Hasher[error](r)),
	} {
		if err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
}

func hashes[K comparable](t *testing.T, key K, want int32) {
	t.Helper()
	hash, err := Hasher[K](NewRegistry())
	if err != nil {
		t.Fatal(err)
	}
	if got := hash(&key); got != want {
		t.Errorf("hash of %T %v is %d, want %d", key, key, got, want)
	}
}

func TestHashesAreJavas(t *testing.T) {
	hashes(t, "hello", 99162322)
	hashes(t, "polygenelubricants", math.MinInt32)
	hashes(t, "é😀", (0xe9*31+0xd83d)*31+0xde00)
	hashes(t, -1, -1)
	hashes(t, int64(-1), 0)
	hashes(t, int64(1<<32|6), 7)
	hashes(t, 1.0, 1072693248)
	hashes(t, math.Copysign(0, -1), 0)
	hashes(t, struct {
		n  int8
		ok bool
	}{2, true}, (31+2)*31+1231)
}
