package iceberg

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Caller sends a request, and returns the answer.
type Caller func(ctx context.Context, method, url string, header http.Header, body string) ([]byte, error)

// Catalog is a REST catalog. It is safe for concurrent use.
type Catalog struct {
	call Caller
	// base ends with /v1. query may name a warehouse.
	base, query string
	// credential is a client's ID and secret, with a colon between them, or empty.
	credential string

	mu      sync.Mutex
	token   string
	expires time.Time
	// prefix is nil until the catalog has told it.
	prefix *string
}

// NewCatalog returns a catalog that has not been asked anything. The token and the credential may be empty.
func NewCatalog(address, token, credential string, call Caller) (*Catalog, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("an Iceberg catalog's address must be a URL that starts with http:// or https://")
	}
	c := &Catalog{call: call, query: parsed.RawQuery, token: token, credential: credential}
	parsed.RawQuery = ""
	c.base = strings.TrimSuffix(strings.TrimSuffix(parsed.String(), "/"), "/v1") + "/v1"
	return c, nil
}

// ask decodes the answer to a request.
func ask[T any](
	ctx context.Context, c *Catalog, method, path string, header http.Header, body string,
) (answer T, _ error) {
	data, err := c.call(ctx, method, c.base+path, header, body)
	if err == nil && json.Unmarshal(data, &answer) != nil {
		err = sqlerr.New(sqlerr.IOError, "the Iceberg catalog's answer is not the JSON that its protocol has")
	}
	return answer, err
}

// header logs in, if that is due.
func (c *Catalog) header(ctx context.Context) (http.Header, error) {
	c.mu.Lock()
	token, isDue := c.token, c.credential != "" && time.Now().After(c.expires)
	c.mu.Unlock()
	if isDue {
		id, secret, _ := strings.Cut(c.credential, ":")
		form := url.Values{
			"grant_type": {"client_credentials"}, "client_id": {id}, "client_secret": {secret}, "scope": {"catalog"},
		}
		granted, err := ask[struct {
			Token   string `json:"access_token"`
			Seconds int    `json:"expires_in"`
		}](ctx, c, http.MethodPost, "/oauth/tokens",
			http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, form.Encode())
		if err != nil {
			return nil, err
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		token = granted.Token
		c.token, c.expires = token, time.Now().Add(time.Duration(granted.Seconds)*time.Second/2)
	}
	if token == "" {
		return http.Header{}, nil
	}
	return http.Header{"Authorization": {"Bearer " + token}}, nil
}

func (c *Catalog) findPrefix(ctx context.Context, header http.Header) (string, error) {
	c.mu.Lock()
	known := c.prefix
	c.mu.Unlock()
	if known != nil {
		return *known, nil
	}
	config, err := ask[struct{ Defaults, Overrides struct{ Prefix string } }](ctx, c, http.MethodGet,
		"/config?"+c.query, header, "")
	prefix := strings.TrimSuffix("/"+cmp.Or(config.Overrides.Prefix, config.Defaults.Prefix), "/")
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.prefix = &prefix
	}
	return prefix, err
}

// Find asks for a table. Dots part the levels of a namespace. The request has no Metadata if there is no such table.
func (c *Catalog) Find(ctx context.Context, namespace, name string) (Request, error) {
	if strings.Trim(namespace, ".") == "" || strings.Trim(name, ".") == "" {
		return Request{}, nil
	}
	header, err := c.header(ctx)
	if err != nil {
		return Request{}, err
	}
	prefix, err := c.findPrefix(ctx, header)
	if err != nil {
		return Request{}, err
	}
	found, err := ask[struct {
		Location string `json:"metadata-location"`
		Metadata json.RawMessage
	}](ctx, c, http.MethodGet, prefix+"/namespaces/"+url.PathEscape(strings.ReplaceAll(namespace, ".", "\x1f"))+
		"/tables/"+url.PathEscape(name), header, "")
	if errors.Is(err, fs.ErrNotExist) {
		return Request{}, nil
	}
	return Request{Path: found.Location, Metadata: found.Metadata}, err
}
