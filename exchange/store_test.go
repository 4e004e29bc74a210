package exchange

import (
	"errors"
	"slices"
	"testing"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/resource/spill"
)

func TestStore(t *testing.T) {
	account := memory.NewAccount(0)
	store := NewStore[int](3, 3)
	publish := func(mapPartition int) bool {
		out := store.NewOutput(account, "test")
		defer out.Discard()
		for bucket := range 3 {
			if err := out.Add(bucket, 10*mapPartition+bucket, Size{Rows: 1, Bytes: 100}); err != nil {
				t.Fatal(err)
			}
		}
		replaced, err := store.Publish(mapPartition, out)
		if err != nil {
			t.Fatal(err)
		}
		return replaced
	}
	read := func(region Region) (blocks []int, err error) {
		err = store.Read(region, func(block int) error {
			blocks = append(blocks, block)
			return nil
		})
		return blocks, err
	}

	if publish(2) || publish(0) || publish(1) || publish(1) || account.Used() != 900 {
		t.Errorf("a first or a repeated output counted as a replacement, or %d bytes is not 900", account.Used())
	}
	store.Drop(0)
	if got, err := read(Region{FromMap: 1, ToMap: 3, FromBucket: 1, ToBucket: 3}); err != nil ||
		!slices.Equal(got, []int{11, 21, 12, 22}) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := read(store.Bucket(1)); got != nil || !errors.Is(err, ErrMissing) ||
		!slices.Equal(store.Missing(), []int{0}) {
		t.Errorf("after a loss: got %v, %v", got, err)
	}
	if size := store.Size(store.All()); size != (Size{9, 900}) || account.Used() != 600 || !publish(0) {
		t.Errorf("after a loss: %+v, with %d bytes reserved", size, account.Used())
	}
	if store.Free(); account.Used() != 0 || len(store.Missing()) != 3 {
		t.Errorf("after Free: %d bytes reserved", account.Used())
	}
}

func TestLostSpillFileLosesItsOutput(t *testing.T) {
	for _, unrepeatable := range []bool{false, true} {
		account, store := memory.NewAccount(0), NewStore[*vector.Batch](1, 1)
		account.ForceSpills()
		store.Codec = spill.Batches(nil)
		publish := func() error {
			out := store.NewOutput(account, "test")
			out.Unrepeatable = unrepeatable
			if err := out.Add(0, &vector.Batch{Len: 7}, Size{Rows: 7}); err != nil || out.Spilled == 0 {
				t.Fatalf("%d bytes spilled, error %v", out.Spilled, err)
			}
			_, err := store.Publish(0, out)
			return err
		}
		rows := 0
		read := func() error {
			return store.Read(store.All(), func(block *vector.Batch) error {
				rows += block.Len
				return nil
			})
		}
		if err := errors.Join(publish(), read()); err != nil || rows != 7 {
			t.Fatalf("%d rows, error %v", rows, err)
		}
		if store.file.Close(); !errors.Is(read(), ErrMissing) || len(store.Missing()) != 1 {
			t.Errorf("the output is still held")
		}
		if err := errors.Join(publish(), read()); errors.Is(err, ErrUnrepeatable) != unrepeatable ||
			!unrepeatable && rows != 14 {
			t.Errorf("unrepeatable %t: %d rows, error %v", unrepeatable, rows, err)
		}
		store.Free()
	}
}
