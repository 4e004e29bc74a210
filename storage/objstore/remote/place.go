package remote

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/objstore"
)

// place is a URL that has been understood.
type place struct {
	// origin is the scheme and the host, or the bucket. key is the path, decoded, without its first slash.
	origin, key string
	bucket      string
	// web is nil in S3.
	web *url.URL
}

var bucketName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)

func parse(text string) (place, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	invalid := sqlerr.New(sqlerr.InvalidParameterValue, "invalid URL %q", Redact(text))
	switch scheme = strings.ToLower(scheme); scheme {
	case "s3", "s3a", "s3n": // The last two are Hadoop's, and stand in tables' metadata.
		bucket, key, _ := strings.Cut(rest, "/")
		if !bucketName.MatchString(bucket) {
			return place{}, invalid
		}
		return place{origin: "s3://" + bucket, bucket: bucket, key: key}, nil
	case "http", "https":
		web, err := url.Parse(text)
		if err != nil || web.Host == "" {
			return place{}, invalid
		}
		host := strings.TrimSuffix(strings.ToLower(web.Host), map[string]string{"http": ":80", "https": ":443"}[scheme])
		return place{origin: scheme + "://" + host, key: strings.TrimPrefix(web.Path, "/"), web: web}, nil
	}
	return place{}, sqlerr.Unsupported("a URL that starts with %s://", scheme).
		WithHint("Use s3://, http:// or https://.")
}

func (p place) String() string { return p.origin + "/" + p.key }

// folder returns the key as the prefix of those in it.
func (p place) folder() string {
	if p.key == "" || strings.HasSuffix(p.key, "/") {
		return p.key
	}
	return p.key + "/"
}

func (p place) isUnder(prefix place) bool {
	return p.origin == prefix.origin && strings.HasPrefix(p.key+"/", prefix.folder())
}

// climbing matches a path that some server takes to lead upwards, perhaps after decoding it once more.
var climbing = regexp.MustCompile(`(?i)(^|/)\.\.($|[/;])|\\|[\x00-\x1f]|(^|/|%2f)(\.|%2e){2}($|/|%2f|%5c)`)

func (p place) climbs() bool { return climbing.MatchString(p.key) }

var userInfo = regexp.MustCompile(`^(\w+://)[^/]*@`)

// Redact returns a URL without a user, a password or a query.
func Redact(text string) string {
	if text = userInfo.ReplaceAllString(text, "$1"); IsWeb(text) {
		text = text[:strings.IndexAny(text+"?", "?#")]
	}
	return text
}

// IsWeb reports whether a URL names one file on a web server.
func IsWeb(url string) bool {
	return strings.HasPrefix(strings.ToLower(url), "http") && objstore.IsURL(url)
}
