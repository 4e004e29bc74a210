package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"

	"github.com/stagecut/stagecut/internal/resource/spill"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/objstore"
)

const maxRedirects = 10

// getWeb follows a redirect only to a URL that is allowed itself.
func (s *Store) getWeb(ctx context.Context, p place, span string) (answer, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.web.String(), nil)
	if err != nil {
		return answer{}, err
	}
	if span != "" {
		request.Header.Set("Range", span)
	}
	client := http.Client{Transport: s.transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if next.Header.Del("Referer"); len(via) > maxRedirects {
			return sqlerr.New(sqlerr.IOError, "%q redirects more than %d times", p, maxRedirects)
		}
		return s.Check(next.URL.String())
	}}
	response, err := client.Do(request)
	if err != nil {
		return answer{}, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		response.Body.Close()
		return answer{}, status(response.StatusCode)
	}
	header := response.Header
	return answer{response.Body, response.ContentLength, header.Get("ETag"), header.Get("Content-Range")}, nil
}

// headWeb asks for a first byte, since a signed URL allows no HEAD. A server that cannot both give ranges and tell
// versions apart has to give all of the file now.
func (s *Store) headWeb(ctx context.Context, p place) (version objstore.Version, err error) {
	err = s.request(ctx, "open", p, func(ctx context.Context) (int, error) {
		body, err := s.getWeb(ctx, p, "bytes=0-0")
		if err == nil && body.extent != "" {
			body.Close()
			if _, err := fmt.Sscanf(body.extent, "bytes 0-0/%d", &version.Size); err == nil &&
				strings.HasPrefix(body.tag, `"`) {
				version.Tag = body.tag
				return 1, nil
			}
		}
		if body.extent != "" || errors.Is(err, status(http.StatusRequestedRangeNotSatisfiable)) {
			body, err = s.getWeb(ctx, p, "")
		}
		if err != nil {
			return 0, err
		}
		defer body.Close()
		whole := &download{new(spill.Buffer)}
		runtime.AddCleanup(whole, (*spill.Buffer).Close, whole.buffer)
		version.Size, err = io.Copy(whole.buffer, body)
		version.Copy = whole
		return int(version.Size), err
	})
	return version, err
}

// download is a whole file, which lasts for as long as its version does.
type download struct{ buffer *spill.Buffer }

func (d *download) Size() int64 { return d.buffer.Size() }

func (d *download) ReadAt(data []byte, offset int64) (int, error) {
	defer runtime.KeepAlive(d)
	return d.buffer.ReadAt(data, offset)
}

// Call sends a request to a service that the operator has named, and returns the answer. It follows no redirect.
func (s *Store) Call(
	ctx context.Context, method, url string, header http.Header, body string,
) (data []byte, err error) {
	p, err := parse(url)
	if err != nil {
		return nil, err
	}
	err = s.request(ctx, "call", p, func(ctx context.Context) (int, error) {
		request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
		if err != nil {
			return 0, err
		}
		request.Header = header
		response, err := direct(s.transport).Do(request)
		if err != nil {
			return 0, err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return 0, status(response.StatusCode)
		}
		data, err = io.ReadAll(io.LimitReader(response.Body, objstore.MaxWholeBytes))
		return len(data), err
	})
	return data, err
}

// direct returns a client that follows no redirect.
func direct(transport *http.Transport) *http.Client {
	return &http.Client{
		Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error {
			return http.ErrUseLastResponse
		},
	}
}
