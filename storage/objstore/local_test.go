package objstore_test

import (
	"errors"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/objstore"
)

func TestLocalStore(t *testing.T) {
	ctx, store := t.Context(), objstore.Store(objstore.Local{Dir: t.TempDir(), Confined: true})
	put := func(path, text string, mode objstore.PutMode) error {
		return store.Put(ctx, path, strings.NewReader(text), mode)
	}
	if err := errors.Join(put("t/b/x", "1", objstore.IfAbsent), put("t/a", "old", objstore.Replace)); err != nil {
		t.Fatal(err)
	}
	if err := put("t/a", "lost", objstore.IfAbsent); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a second put gave %v", err)
	}
	if err := put("../outside", "", objstore.Replace); err == nil {
		t.Error("a confined store wrote outside its folder")
	}
	entries, err := store.List(ctx, "t", objstore.Listing{})
	listed := entries.Objects
	if err != nil || len(listed) != 2 || listed[0].Path != "t/a" || listed[0].Size != 3 || listed[1].Path != "t/b/x" {
		t.Fatalf("listed %v, %v", listed, err)
	}
	read := func(object objstore.Object) (string, error) {
		reader, err := store.Open(ctx, object)
		if err != nil {
			return "", err
		}
		defer reader.Close()
		data, err := io.ReadAll(io.NewSectionReader(reader, 0, reader.Size()))
		return string(data), err
	}
	if text, err := read(listed[0]); text != "old" || err != nil {
		t.Errorf("read %q, %v", text, err)
	}
	if err := errors.Join(put("t/a", "new", objstore.Replace), store.Delete(ctx, "t/b/x")); err != nil {
		t.Fatal(err)
	}
	for _, gone := range listed {
		if text, err := read(gone); err == nil || sqlerr.From(err).Code != sqlerr.SerializationFailure {
			t.Errorf("the old version of %s gave %q, %v", gone.Path, text, err)
		}
	}
	if _, err := store.Head(ctx, "t/b/x"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a deleted file gave %v", err)
	}
}
