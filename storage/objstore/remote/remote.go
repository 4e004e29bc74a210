// Package remote is the [objstore.Store] of URLs: S3, and single files over HTTP. It is an engine part, not
// supported API.
//
// A request takes tens of milliseconds whatever its size, so this package makes few, and many at once:
//
//	list.go    a long listing is cut into ranges of keys
//	reader.go  neighbouring ranges are merged and fetched ahead
//	cache.go   fetched bytes are kept under their version
//
// No error shows what a server said, or the part of a URL that may hold a secret.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/semaphore"

	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/objstore"
)

// maxRequests is how many are under way in all.
const maxRequests = 128

// Config says what a store may reach.
type Config struct {
	// Confined allows only the URLs under those in Allowed.
	Confined bool
	Allowed  []string
	// Memory is where fetched bytes are cached.
	Memory *memory.Account
}

// Store reaches URLs. It is safe for concurrent use.
type Store struct {
	isConfined                 bool
	allowed                    []place
	transport, bucketTransport *http.Transport
	turns                      *semaphore.Weighted
	cache                      *cache
	// s3 reads the AWS SDK's configuration when it is first needed.
	s3 func() (*s3.Client, error)

	mu sync.Mutex
	// regions has those of the buckets that are not in the configured one.
	regions map[string]string
	sizes   map[misstated]int64
}

// New returns a store that has sent nothing.
func New(config Config) (*Store, error) {
	s := &Store{
		isConfined: config.Confined, turns: semaphore.NewWeighted(maxRequests), cache: newCache(config.Memory),
		transport: http.DefaultTransport.(*http.Transport).Clone(), regions: map[string]string{},
		sizes: map[misstated]int64{},
	}
	s.transport.MaxIdleConns, s.transport.MaxIdleConnsPerHost = maxRequests, maxRequests
	s.transport.DisableCompression, s.transport.ResponseHeaderTimeout = true, silenceTimeout
	s.bucketTransport, s.s3 = s.transport.Clone(), sync.OnceValues(s.newS3)
	for _, prefix := range config.Allowed {
		p, err := parse(prefix)
		if err != nil {
			return nil, err
		}
		s.allowed = append(s.allowed, p)
	}
	return s, nil
}

// Close gives up the cache and the connections.
func (s *Store) Close() {
	s.cache.clear()
	s.transport.CloseIdleConnections()
	s.bucketTransport.CloseIdleConnections()
}

// Check fails if a URL is malformed or not allowed. It sends nothing.
func (s *Store) Check(url string) error {
	_, err := s.locate(url)
	return err
}

func (s *Store) locate(url string) (place, error) {
	p, err := parse(url)
	if err == nil && s.isConfined && (p.climbs() || !slices.ContainsFunc(s.allowed, p.isUnder)) {
		err = sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for URL %q", p).
			WithDetail("Only URLs under --files or a prefix given by --allow can be used.")
	}
	return p, err
}

// bucket is locate for what only S3 can do.
func (s *Store) bucket(url, action string) (place, error) {
	p, err := s.locate(url)
	if err == nil && p.web != nil {
		err = sqlerr.Unsupported("%s over HTTP", action).WithDetail("An HTTP URL names one file to read.")
	}
	return p, err
}

// Head implements [objstore.Store].
func (s *Store) Head(ctx context.Context, url string) (objstore.Object, error) {
	p, err := s.locate(url)
	object := objstore.Object{Path: url}
	if err == nil {
		object.Version, err = s.head(ctx, p)
	}
	return object, err
}

func (s *Store) head(ctx context.Context, p place) (objstore.Version, error) {
	if p.web != nil {
		return s.headWeb(ctx, p)
	}
	return s.headS3(ctx, p)
}

// Open implements [objstore.Store]. It sends nothing.
func (s *Store) Open(ctx context.Context, object objstore.Object) (objstore.Reader, error) {
	p, err := s.locate(object.Path)
	switch {
	case err != nil:
		return nil, err
	case object.Copy != nil:
		return objstore.ReaderOf(object.Copy), nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	object.Size = cmp.Or(s.sizes[misstated{p.String(), object.Version}], object.Size)
	return s.newReader(ctx, p, object), nil
}

// answer is the start of a server's answer to a GET.
type answer struct {
	io.ReadCloser
	// length is that of the body, or -1. extent is its Content-Range.
	length      int64
	tag, extent string
}

// get asks for a file or, unless span is empty, for the bytes that it names.
func (s *Store) get(ctx context.Context, p place, span, tag string) (answer, error) {
	if p.web != nil {
		return s.getWeb(ctx, p, span)
	}
	return s.getS3(ctx, p, span, tag)
}

// Get implements [objstore.Store].
func (s *Store) Get(ctx context.Context, url string) (data []byte, err error) {
	p, err := s.locate(url)
	if err != nil {
		return nil, err
	}
	err = s.request(ctx, "read", p, func(ctx context.Context) (int, error) {
		body, err := s.get(ctx, p, "", "")
		if err != nil {
			return 0, err
		}
		defer body.Close()
		if body.length <= objstore.MaxWholeBytes {
			data, err = io.ReadAll(io.LimitReader(body, objstore.MaxWholeBytes+1))
		}
		if max(body.length, int64(len(data))) > objstore.MaxWholeBytes {
			err = objstore.ErrTooLarge
		}
		return len(data), err
	})
	return data, err
}

// fetch fills data with an object's bytes from an offset on.
func (s *Store) fetch(ctx context.Context, p place, version objstore.Version, offset int64, data []byte) error {
	span := fmt.Sprintf("%d-%d", offset, offset+int64(len(data))-1)
	err := s.request(ctx, "read", p, func(ctx context.Context) (int, error) {
		body, err := s.get(ctx, p, "bytes="+span, version.Tag)
		if err != nil {
			return 0, err
		}
		defer body.Close()
		isWhole := body.extent == "" && body.length == version.Size && int64(len(data)) == version.Size
		switch {
		case version.Tag != "" && body.tag != version.Tag:
			return 0, status(http.StatusPreconditionFailed)
		case !isWhole && body.extent != fmt.Sprintf("bytes %s/%d", span, version.Size):
			return 0, status(http.StatusRequestedRangeNotSatisfiable)
		}
		return io.ReadFull(body, data)
	})
	switch isResized := errors.Is(err, status(http.StatusRequestedRangeNotSatisfiable)); {
	case version.Lineage != "" && isResized:
		return s.correctSize(ctx, p, version)
	case version.Lineage == "" && (isResized || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist)):
		return objstore.Changed("it")
	}
	return err
}

// misstated is a file as its table lists it.
type misstated struct {
	url     string
	version objstore.Version
}

// correctSize has later readers take a file for as long as it is, since some writers list other sizes.
func (s *Store) correctSize(ctx context.Context, p place, listed objstore.Version) error {
	now, err := s.head(ctx, p)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sizes[misstated{p.String(), listed}] = now.Size
	return objstore.ErrOtherSize
}
