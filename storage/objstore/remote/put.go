package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/stagecut/stagecut/storage/objstore"
)

const (
	// A file of more than partBytes goes up in parts, of which S3 takes at most maxParts.
	partBytes = 16 << 20
	maxParts  = 10_000
	// partsAtOnce is enough to fill a fast link.
	partsAtOnce = 8
	// tidyTimeout bounds the work that goes on after a cancel, so that nothing is left behind.
	tidyTimeout = 30 * time.Second
	lingerTime  = time.Second / 2
)

// Put implements [objstore.Store].
func (s *Store) Put(ctx context.Context, url string, data objstore.Sized, mode objstore.PutMode) error {
	p, err := s.bucket(url, "writing")
	if err != nil {
		return err
	}
	u := upload{Store: s, place: p, data: data}
	if mode == objstore.IfAbsent {
		u.condition = aws.String("*")
	}
	if data.Size() > partBytes {
		return u.inParts(ctx)
	}
	attempts := 0
	err = s.request(ctx, "write", p, func(ctx context.Context) (int, error) {
		attempts++
		ctx, cancel := lingering(ctx)
		defer cancel()
		_, err := call(ctx, s, p, (*s3.Client).PutObject, &s3.PutObjectInput{
			Bucket: &p.bucket, Key: &p.key, Body: io.NewSectionReader(data, 0, data.Size()), IfNoneMatch: u.condition,
		})
		return 0, err
	})
	if attempts > 1 && errors.Is(err, fs.ErrExist) {
		return u.recognize(ctx, url, err)
	}
	return err
}

// lingering returns a context that ends a little after another. A write that is cut off can still land later, after
// the delete that was to undo it.
func lingering(ctx context.Context) (context.Context, func()) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(lingerTime, cancel) })
	return later, func() {
		stop()
		cancel()
	}
}

type upload struct {
	*Store
	place
	data      objstore.Sized
	condition *string
}

// recognize returns nil if the file that is there is ours, from an attempt whose answer was lost.
func (u upload) recognize(ctx context.Context, url string, exists error) error {
	theirs, err := u.Get(ctx, url)
	ours, ownErr := io.ReadAll(io.NewSectionReader(u.data, 0, u.data.Size()))
	if err = cmp.Or(err, ownErr); err != nil || bytes.Equal(ours, theirs) {
		return err
	}
	return exists
}

func (u upload) inParts(ctx context.Context) error {
	// An upload whose start was cancelled would be left open under an unknown ID.
	starting, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
	defer cancel()
	var id *string
	attempts := 0
	err := u.request(starting, "write", u.place, func(ctx context.Context) (int, error) {
		if attempts++; attempts > 1 {
			u.abortAll(ctx)
		}
		started, err := call(ctx, u.Store, u.place, (*s3.Client).CreateMultipartUpload,
			&s3.CreateMultipartUploadInput{Bucket: &u.place.bucket, Key: &u.key})
		if err == nil {
			id = started.UploadId
		}
		return 0, err
	})
	if err != nil {
		return err
	}
	if err = u.complete(ctx, id); err != nil {
		ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
		defer cancel()
		_, _ = do(ending, u.Store, "write", u.place, (*s3.Client).AbortMultipartUpload, // The first error says more.
			&s3.AbortMultipartUploadInput{Bucket: &u.place.bucket, Key: &u.key, UploadId: id})
	}
	return err
}

// abortAll ends, if it can, the uploads that attempts without an answer have started.
func (u upload) abortAll(ctx context.Context) {
	open, err := call(ctx, u.Store, u.place, (*s3.Client).ListMultipartUploads,
		&s3.ListMultipartUploadsInput{Bucket: &u.place.bucket, Prefix: &u.key})
	for i := 0; err == nil && i < len(open.Uploads); i++ {
		if aws.ToString(open.Uploads[i].Key) == u.key {
			_, err = call(ctx, u.Store, u.place, (*s3.Client).AbortMultipartUpload,
				&s3.AbortMultipartUploadInput{Bucket: &u.place.bucket, Key: &u.key, UploadId: open.Uploads[i].UploadId})
		}
	}
}

func (u upload) complete(ctx context.Context, id *string) error {
	total := u.data.Size()
	size := max(partBytes, total/maxParts+1)
	parts := make([]types.CompletedPart, (total+size-1)/size)
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(partsAtOnce)
	for i := range parts {
		parts[i].PartNumber = aws.Int32(int32(i + 1))
		group.Go(func() error {
			return u.request(running, "write", u.place, func(ctx context.Context) (int, error) {
				first := int64(i) * size
				sent, err := call(ctx, u.Store, u.place, (*s3.Client).UploadPart, &s3.UploadPartInput{
					Bucket: &u.place.bucket, Key: &u.key, UploadId: id, PartNumber: parts[i].PartNumber,
					Body: io.NewSectionReader(u.data, first, min(size, total-first)),
				})
				if err == nil {
					parts[i].ETag = sent.ETag
				}
				return 0, err
			})
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	ctx, cancel := lingering(ctx)
	defer cancel()
	_, err := do(ctx, u.Store, "write", u.place, (*s3.Client).CompleteMultipartUpload, &s3.CompleteMultipartUploadInput{
		Bucket: &u.place.bucket, Key: &u.key, UploadId: id, IfNoneMatch: u.condition,
		MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
	})
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) { // An attempt without an answer may have done it.
		if now, headErr := u.headS3(ctx, u.place); headErr == nil && now.Tag == tagOf(parts) {
			return nil
		}
	}
	return err
}

// tagOf returns the ETag that S3 gives to an object of some parts.
func tagOf(parts []types.CompletedPart) string {
	hash := md5.New()
	for _, part := range parts {
		digest, _ := hex.DecodeString(strings.Trim(aws.ToString(part.ETag), `"`)) // Any other tag just does not match.
		hash.Write(digest)
	}
	return fmt.Sprintf(`"%x-%d"`, hash.Sum(nil), len(parts))
}
