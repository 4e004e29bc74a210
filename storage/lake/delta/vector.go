package delta

import (
	"cmp"
	"context"
	"encoding/ascii85"
	"errors"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/google/uuid"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/lake"
	"github.com/stagecut/stagecut/storage/objstore"
)

// deletionVector says where the positions of a file's deleted rows are.
type deletionVector struct {
	// StorageType is i for inline, u for a file that a UUID names, and p for one at a path.
	StorageType    string `json:"storageType"`
	PathOrInlineDv string `json:"pathOrInlineDv"`
	Offset         *int64 `json:"offset,omitempty"`
	SizeInBytes    int64  `json:"sizeInBytes"`
	Cardinality    int64  `json:"cardinality"`
}

// start returns the offset. The first in a file follows the byte with its version.
func (v *deletionVector) start() int64 { return *cmp.Or(v.Offset, new(int64(1))) }

func (f *file) Deleted(ctx context.Context, store objstore.Store) (*roaring.Bitmap, error) {
	if f.DeletionVector == nil {
		return nil, nil
	}
	rows, err := f.DeletionVector.load(ctx, store, f.root)
	if err == nil && int64(rows.GetCardinality()) != f.DeletionVector.Cardinality {
		err = errors.New("its deletion vector has another number of rows than the log says")
	}
	if err != nil {
		return nil, lake.Damaged(f.object.Path, err)
	}
	return rows, nil
}

func (v *deletionVector) load(ctx context.Context, store objstore.Store, root string) (*roaring.Bitmap, error) {
	const uuidLetters = 20
	path := resolve(root, v.PathOrInlineDv)
	switch cut := len(v.PathOrInlineDv) - uuidLetters; {
	case v.StorageType == "i":
		return lake.ParseVector(decodeZ85(v.PathOrInlineDv))
	case v.StorageType == "u" && cut >= 0:
		id, err := uuid.FromBytes(decodeZ85(v.PathOrInlineDv[cut:]))
		if err != nil {
			return nil, err
		}
		path = objstore.Join(objstore.Join(root, v.PathOrInlineDv[:cut]), "deletion_vector_"+id.String()+".bin")
	case v.StorageType != "p":
		return nil, sqlerr.Unsupported("a Delta deletion vector of the storage type %q", v.StorageType)
	}
	object, err := store.Head(ctx, path)
	if err != nil {
		return nil, err
	}
	data, err := lake.ReadRange(ctx, store, object, v.start(), v.SizeInBytes+lake.FrameBytes)
	if err != nil {
		return nil, err
	}
	return lake.ParseFramedVector(data)
}

// decodeZ85 returns nil for text that is not in ZeroMQ's base 85, which differs from Ascii85 only in its digits.
func decodeZ85(text string) []byte {
	const digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
	plain := []byte(text)
	for i, letter := range plain {
		if plain[i] = '!' + byte(strings.IndexByte(digits, letter)); plain[i] < '!' {
			return nil
		}
	}
	data := make([]byte, len(plain))
	n, _, _ := ascii85.Decode(data, plain, true) // What is missing fails the caller's checks.
	return data[:n]
}
