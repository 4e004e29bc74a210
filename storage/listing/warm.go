package listing

import (
	"context"
	"strings"

	"github.com/stagecut/stagecut/storage/format/builtin"
	"github.com/stagecut/stagecut/storage/format/parquet"
	"github.com/stagecut/stagecut/storage/lake/delta"
	"github.com/stagecut/stagecut/storage/objstore"
)

// warmMentioned readies the remote tables whose names a statement has, all at once. Binding would wait for each in
// turn. Whatever fails here fails again there.
func (f *Folder) warmMentioned(ctx context.Context) {
	if f.base == "" || f.statement == nil || f.statement.isWarm {
		return
	}
	f.statement.isWarm = true
	var urls []string
	words := f.words()
	for name, entries := range f.entries(ctx) {
		if words[name] || words[strings.ToLower(name)] {
			urls = append(urls, f.place(entries[0]))
		}
	}
	if len(urls) > 1 {
		_ = objstore.Each(f.counted(ctx), len(urls), true, func(ctx context.Context, i int) error {
			f.warmTable(ctx, urls[i])
			return nil
		})
	}
}

func (f *Folder) warmTable(ctx context.Context, url string) {
	var objects []objstore.Object
	switch lake := f.lakeAt(ctx, Request{Paths: []string{url}}); {
	case lake != nil:
		if lake == Delta {
			_, _ = f.loadDelta(ctx, url, delta.Latest)
		}
	case builtin.OfPath(url) != nil:
		object, _ := f.headOf(ctx, url)
		objects = append(objects, object)
	default:
		listed, _ := f.Store().List(ctx, url, objstore.Listing{IsBrief: true})
		objects = listed.Objects
	}
	_ = objstore.Each(ctx, min(len(objects), fewFiles), true, func(ctx context.Context, i int) error {
		// A filter may spare the files of partitions.
		if o := objects[i]; builtin.OfPath(o.Path) == parquet.Format && !strings.Contains(o.Path[len(url):], "=") {
			if file, err := f.Store().Open(ctx, o); err == nil {
				_, _ = file.ReadAt(make([]byte, 1), o.Size-1)
				file.Close()
			}
		}
		return nil
	})
}
