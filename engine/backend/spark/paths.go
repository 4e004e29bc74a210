package spark

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// paths turns our paths into the cluster's.
type paths struct {
	// folders has the longest first.
	folders []folder
	// allowed end with a slash.
	allowed []string
}

type folder struct{ dir, url string }

// IsURL reports whether a path in SQL is one for the cluster to resolve.
func IsURL(path string) bool { return strings.Contains(path, "://") }

func parsePaths(folders, allowed []string) (p paths, err error) {
	for _, pair := range folders {
		dir, url, _ := strings.Cut(pair, "=")
		if dir == "" || !IsURL(url) {
			return p, errors.New("a folder for Spark must have the form DIR=URL, such as /data=s3a://bucket/data")
		}
		if dir, err = filepath.Abs(dir); err != nil {
			return p, err
		}
		p.folders = append(p.folders, folder{dir, strings.TrimSuffix(url, "/")})
	}
	slices.SortStableFunc(p.folders, func(a, b folder) int { return len(b.dir) - len(a.dir) })
	for _, prefix := range allowed {
		if !IsURL(prefix) || strings.HasSuffix(prefix, "://") {
			return p, errors.New("a prefix that Spark may use must be a URL, such as s3a://bucket/data")
		}
		p.allowed = append(p.allowed, strings.TrimSuffix(prefix, "/")+"/")
	}
	return p, nil
}

// remote returns the URL of one of our files. Outside the mapped folders, the cluster shares our file system.
func (p paths) remote(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", fmt.Errorf("finding a file for Spark: %w", err)
	}
	for _, f := range p.folders {
		if inside, err := filepath.Rel(f.dir, path); err == nil && filepath.IsLocal(inside) {
			return f.url + "/" + filepath.ToSlash(inside), nil
		}
	}
	return "file://" + filepath.ToSlash(path), nil
}

// check refuses a URL that is not under an allowed prefix, or that Hadoop could read as one that climbs out.
func (p paths) check(url string) error {
	for _, prefix := range p.allowed {
		rest, found := strings.CutPrefix(url+"/", prefix)
		decoded := strings.NewReplacer("%2e", ".", "%2f", "/", "%5c", `\`, "%25", `\`).Replace(strings.ToLower(rest))
		if found && !slices.Contains(strings.Split(decoded, "/"), "..") && !strings.ContainsAny(decoded, `\{}[]`) &&
			!strings.ContainsFunc(rest, unicode.IsControl) {
			return nil
		}
	}
	return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for URL %q", url).
		WithDetail(`A URL must be under a prefix given by --spark-allow, and have no "..", brackets, braces or ` +
			`backslashes.`)
}
