package remote

import (
	"context"
	"errors"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/stagecut/stagecut/storage/objstore"
)

// maxListers is how many ranges of a folder's keys are listed at once.
const maxListers = 32

// List implements [objstore.Store]. Each page of a listing needs the one before, so the rest of a long one is
// cut at the names of its folders.
func (s *Store) List(ctx context.Context, folder string, want objstore.Listing) (objstore.Entries, error) {
	p, err := s.bucket(folder, "listing a folder")
	if err != nil {
		return objstore.Entries{}, err
	}
	l := lister{s, p, objstore.Join(folder, "")}
	if want.IsBrief || want.IsShallow {
		return l.list(ctx, want, "")
	}
	all, err := l.list(ctx, objstore.Listing{After: want.After, IsBrief: true}, "")
	if err != nil || !all.IsCut {
		return all, err
	}
	folders := map[string]bool{}
	for _, object := range all.Objects {
		want.After = l.inner(object.Path)
		name, _, _ := strings.Cut(want.After, "/")
		folders[name] = true
	}
	cuts, err := l.cutsAfter(ctx, want.After, len(folders)*9/10)
	if err != nil {
		return all, err
	}
	rest := make([]objstore.Entries, len(cuts)-1)
	err = objstore.Each(ctx, len(rest), true, func(ctx context.Context, i int) (err error) {
		rest[i], err = l.list(ctx, objstore.Listing{After: cuts[i]}, cuts[i+1])
		return err
	})
	for _, some := range rest {
		all.Objects = append(all.Objects, some.Objects...)
	}
	return objstore.Entries{Objects: all.Objects}, err
}

type lister struct {
	*Store
	place place
	// base starts every path, in the caller's spelling.
	base string
}

func (l lister) inner(path string) string { return path[len(l.base):] }

// cutsAfter returns a key, and then the ends of ranges that cover all later ones. The last is empty.
// About perPage folders fill a page.
func (l lister) cutsAfter(ctx context.Context, after string, perPage int) ([]string, error) {
	top, err := l.list(ctx, objstore.Listing{After: after, IsShallow: true, IsBrief: true}, "")
	cuts, step := []string{after}, max(perPage, len(top.Folders)/maxListers, 1)
	for i := step; i < len(top.Folders); i += step {
		if cut := l.inner(top.Folders[i]); cut > after {
			cuts = append(cuts, cut)
		}
	}
	return append(cuts, ""), err
}

// list goes page by page up to a last key, or to the end if that is empty.
func (l lister) list(ctx context.Context, want objstore.Listing, last string) (entries objstore.Entries, _ error) {
	prefix := l.place.folder()
	input := &s3.ListObjectsV2Input{Bucket: &l.place.bucket, Prefix: &prefix}
	if want.After != "" {
		input.StartAfter = aws.String(prefix + want.After)
	}
	if want.IsShallow {
		input.Delimiter = aws.String("/")
	}
	for {
		page, err := do(ctx, l.Store, "list", l.place, (*s3.Client).ListObjectsV2, input)
		if err != nil {
			return entries, err
		}
		for _, folder := range page.CommonPrefixes {
			name := strings.TrimPrefix(aws.ToString(folder.Prefix), prefix)
			entries.Folders = append(entries.Folders, l.base+strings.TrimSuffix(name, "/"))
		}
		for _, object := range page.Contents {
			switch name := strings.TrimPrefix(aws.ToString(object.Key), prefix); {
			case last != "" && name > last:
				return entries, nil
			case name > want.After && !strings.HasSuffix(name, "/"): // Some tools mark a folder by an empty object.
				version := objstore.Version{Size: aws.ToInt64(object.Size), Tag: quoted(object.ETag)}
				entries.Objects = append(entries.Objects, objstore.Object{Path: l.base + name, Version: version})
			}
		}
		input.ContinuationToken = page.NextContinuationToken
		if entries.IsCut = aws.ToBool(page.IsTruncated); !entries.IsCut || want.IsBrief {
			return entries, nil
		}
		if input.ContinuationToken == nil {
			return entries, failure("list", l.place, errors.New("the server does not say where its listing goes on"))
		}
	}
}
