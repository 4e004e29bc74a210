package spill

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"syscall"
	"testing"

	"github.com/stagecut/stagecut/internal/column/vector/vectortest"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func TestBatchesComeBackUnlessDamaged(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	var file File
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		columns := make([]vectortest.Column, r.IntN(4))
		for i := range columns {
			columns[i] = vectortest.NewColumn(r)
		}
		batch := vectortest.Batch(r, columns, 1+r.IntN(200)).Clone()
		codec := Batches(batch.Types())
		extent, err := codec.Write(&file, batch)
		if err != nil {
			t.Fatal(err)
		}
		back, err := codec.Read(extent)
		if err != nil || back.Len != batch.Len {
			t.Fatalf("seed %d: %v, %v", seed, back, err)
		}
		for row := range batch.Len {
			if got, want := vectortest.Key(back.Columns, row), vectortest.Key(batch.Columns, row); got != want {
				t.Fatalf("seed %d, row %d: got %s, want %s", seed, row, got, want)
			}
		}
		one, at := []byte{0}, extent.offset+r.Int64N(extent.Bytes)
		_, readErr := extent.file.ReadAt(one, at)
		one[0] ^= 1 << r.IntN(8)
		if _, err := extent.file.WriteAt(one, at); err != nil || readErr != nil {
			t.Fatal(err, readErr)
		}
		if _, err := codec.Read(extent); !errors.Is(err, ErrDamaged) {
			t.Fatalf("seed %d: a flipped bit gave %v", seed, err)
		}
	}
	if names, err := os.ReadDir(dir); err != nil || len(names) != 0 || OpenFiles() != 1 {
		t.Errorf("%d files are open, and the folder has %v, %v", OpenFiles(), names, err)
	}
	if file.Close(); OpenFiles() != 0 {
		t.Errorf("%d files are still open", OpenFiles())
	}
}

func TestFullDiskHasItsOwnCode(t *testing.T) {
	if err := writeError(&fs.PathError{Op: "write", Err: syscall.ENOSPC}); sqlerr.From(err).Code != sqlerr.DiskFull {
		t.Errorf("got %v", err)
	}
}
