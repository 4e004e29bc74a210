package exchange

import (
	"errors"
	"slices"
	"testing"

	"github.com/stagecut/stagecut/internal/memory"
)

func TestStore(t *testing.T) {
	account := memory.NewAccount(0)
	store := NewStore[int](3, 3)
	publish := func(mapPartition int) bool {
		out := NewOutput[int](3, account, "test")
		defer out.Discard()
		for bucket := range 3 {
			if err := out.Add(bucket, 10*mapPartition+bucket, Size{Rows: 1, Bytes: 100}); err != nil {
				t.Fatal(err)
			}
		}
		return store.Publish(mapPartition, out)
	}
	read := func(span Span) (blocks []int, err error) {
		err = store.Read(span, func(block int) error {
			blocks = append(blocks, block)
			return nil
		})
		return blocks, err
	}

	if publish(2) || publish(0) || publish(1) || publish(1) || account.Used() != 900 {
		t.Errorf("a first or a repeated output counted as a replacement, or %d bytes is not 900", account.Used())
	}
	store.Drop(0)
	if got, err := read(Span{FromMap: 1, ToMap: 3, FromBucket: 1, ToBucket: 3}); err != nil || !slices.Equal(got, []int{11, 21, 12, 22}) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := read(store.Bucket(1)); got != nil || !errors.Is(err, ErrMissing) || !slices.Equal(store.Missing(), []int{0}) {
		t.Errorf("after a loss: got %v, %v", got, err)
	}
	if size := store.Size(store.All()); size != (Size{9, 900}) || account.Used() != 600 || !publish(0) {
		t.Errorf("after a loss: %+v, with %d bytes reserved", size, account.Used())
	}
	if store.Free(); account.Used() != 0 || len(store.Missing()) != 3 {
		t.Errorf("after Free: %d bytes reserved", account.Used())
	}
}
