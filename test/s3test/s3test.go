// Package s3test is an S3 server in memory, on loopback, for tests and benchmarks. It can be slow, and can fail.
package s3test

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// Secret is the key that clients are given. Nothing may show it.
const Secret = "s3test-secret-key"

// Hook stands before the server, which is next.
type Hook func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Server makes each bucket when it is first used.
type Server struct {
	*httptest.Server
	backend *s3mem.Backend

	mu       sync.Mutex
	hook     Hook
	requests []string
}

// New starts a server, which the caller must close.
func New() *Server {
	s := &Server{backend: s3mem.New()}
	next := gofakes3.New(s.backend, gofakes3.WithAutoBucket(true)).Server()
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r.Method+" "+r.URL.Path+"?"+r.URL.RawQuery)
		hook := s.hook
		s.mu.Unlock()
		if hook != nil {
			hook(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	}))
	return s
}

// Start is New for one test, whose process it makes a client.
func Start(t *testing.T) *Server {
	s := New()
	t.Cleanup(s.Close)
	Point(t, s.URL)
	return s
}

// Point gives a test the [Environment] of an endpoint.
func Point(t *testing.T, endpoint string) {
	for _, variable := range Environment(endpoint) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

// Environment returns the variables that point an AWS client at an endpoint, and at nothing else.
func Environment(endpoint string) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + endpoint, "AWS_ENDPOINT_URL_S3=" + endpoint, "AWS_ACCESS_KEY_ID=s3test",
		"AWS_SECRET_ACCESS_KEY=" + Secret, "AWS_SESSION_TOKEN=", "AWS_REGION=us-east-1", "AWS_PROFILE=",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}

// Use replaces the hook, which may be nil.
func (s *Server) Use(hook Hook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hook = hook
}

// Requests returns those since the last call, each as "METHOD /bucket/key?query".
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}

// Put stores an object at "bucket/key".
func (s *Server) Put(at string, data []byte) error {
	bucket, key, _ := strings.Cut(at, "/")
	if err := s.backend.CreateBucket(bucket); err != nil && !gofakes3.IsAlreadyExists(err) {
		return err
	}
	_, err := s.backend.PutObject(bucket, key, map[string]string{}, bytes.NewReader(data), int64(len(data)), nil)
	return err
}

// PutFolder stores the files of a folder under "bucket/prefix".
func (s *Server) PutFolder(at, dir string) error {
	files := os.DirFS(dir)
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, name)
		return errors.Join(err, s.Put(path.Join(at, name), data))
	})
}

// Keys returns those of a bucket, in order.
func (s *Server) Keys(bucket string) (keys []string) {
	if listed, err := s.backend.ListBucket(bucket, nil, gofakes3.ListBucketPage{}); err == nil {
		for _, object := range listed.Contents {
			keys = append(keys, object.Key)
		}
	}
	slices.Sort(keys)
	return keys
}

// Failing returns a hook that fails a share of the requests: by throttling, by an error, by a cut before the server
// has acted, or by one in the middle of its answer.
func Failing(share float64, seed uint64) Hook {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(seed, 0))
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		mu.Lock()
		draw := random.Float64() / share * 4
		mu.Unlock()
		switch {
		case draw < 1:
			http.Error(w, "<Error><Code>SlowDown</Code></Error>", http.StatusServiceUnavailable)
		case draw < 2:
			http.Error(w, "<Error><Code>InternalError</Code></Error>", http.StatusInternalServerError)
		case draw < 3:
			panic(http.ErrAbortHandler)
		case draw < 4:
			CutAnswer(w, r, next)
		default:
			next.ServeHTTP(w, r)
		}
	}
}

// CutAnswer is a hook under which the server acts, and half of its answer is lost.
func CutAnswer(w http.ResponseWriter, r *http.Request, next http.Handler) {
	answer := httptest.NewRecorder()
	next.ServeHTTP(answer, r)
	if body := answer.Body.Bytes(); len(body) > 1 {
		for name, values := range answer.Header() {
			w.Header()[name] = values
		}
		w.WriteHeader(answer.Code)
		_, _ = w.Write(body[:len(body)/2]) // The connection is cut either way.
		_ = http.NewResponseController(w).Flush()
	}
	panic(http.ErrAbortHandler)
}
