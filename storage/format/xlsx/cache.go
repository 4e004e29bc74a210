package xlsx

import (
	"context"
	"crypto/sha256"
	"io"
	"slices"
	"sync"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format"
)

// The texts of the sheets that were last read are kept, since making one takes far longer than a query of it. They lie
// in temporary files, and are found by the workbook's content.
const (
	maxCachedSheets = 16
	maxCachedBytes  = 1 << 30
)

type cacheKey struct {
	content [sha256.Size]byte
	choice
}

type cached struct {
	cacheKey
	text *sheetText
}

// cache has the latest first.
var cache struct {
	sync.Mutex
	list []cached
}

// touch makes a text the latest. If it is nil, that is the one which the cache has, if any.
func touch(key cacheKey, text *sheetText) *sheetText {
	cache.Lock()
	defer cache.Unlock()
	if at := slices.IndexFunc(cache.list, func(c cached) bool { return c.cacheKey == key }); at >= 0 {
		text = cache.list[at].text
		cache.list = slices.Delete(cache.list, at, at+1)
	}
	if text == nil {
		return nil
	}
	cache.list = slices.Insert(cache.list, 0, cached{key, text})
	var size int64
	for i, c := range cache.list {
		if size += c.text.Size(); i == maxCachedSheets || size > maxCachedBytes {
			cache.list = slices.Delete(cache.list, i, len(cache.list))
			break
		}
	}
	return text
}

// textOf returns a sheet of a file as text, and blames the file for any error.
func textOf(ctx context.Context, file format.File, chosen choice) (*sheetText, error) {
	text, err := convert(ctx, file, chosen)
	if err == nil || ctx.Err() != nil {
		return text, ctx.Err()
	}
	cause := sqlerr.From(err)
	blamed := sqlerr.New(cause.Code, "could not read Excel file %q: %w", file.Name, err)
	if blamed.Hint = cause.Hint; cause.Code == sqlerr.InternalError {
		blamed.Code = sqlerr.DataCorrupted
	}
	return nil, blamed
}

func convert(ctx context.Context, file format.File, chosen choice) (_ *sheetText, err error) {
	defer sqlerr.Contain(&err) // The library panics on some kinds of damage.
	in, err := file.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	if in.Size() > maxFileBytes {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "it is larger than the limit of %d MB", maxFileBytes>>20)
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, format.Cancelable(ctx, io.NewSectionReader(in, 0, in.Size()))); err != nil {
		return nil, err
	}
	key := cacheKey{[sha256.Size]byte(hash.Sum(nil)), chosen}
	if text := touch(key, nil); text != nil {
		return text, nil
	}
	book, err := openWorkbook(in)
	if err != nil {
		return nil, err
	}
	defer book.Close()
	text, err := book.readSheet(ctx, chosen)
	if err != nil {
		return nil, err
	}
	return touch(key, text), nil
}
