package spark

import (
	"context"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/stagecut/stagecut/engine/backend/spark/connect"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/builtin"
	"github.com/stagecut/stagecut/storage/format/parquet"
	"github.com/stagecut/stagecut/storage/listing"
)

// refuseLake fails if a URL is a lake table or lies in one, since Spark would read it as plain Parquet.
func (c *Cluster) refuseLake(ctx context.Context, url string) error {
	base, folders := c.paths.foldersAround(url)
	for _, lake := range listing.Lakes {
		var logs []string
		for _, folder := range folders {
			logs = append(logs, path.Join(strings.ReplaceAll(folder, ",", `\,`), lake.Log, lake.Pattern))
		}
		found, err := c.matches(ctx, base+"{"+strings.Join(logs, ",")+"}")
		if err != nil {
			return err
		} else if found {
			return sqlerr.Unsupported("reading a %s table by its URL on Spark", lake.Name).
				WithDetail("%q is or lies in one.", url)
		}
	}
	return nil
}

// foldersAround returns the shortest prefix that allows a URL, and the folders under it that could be the root
// of the URL's table. A data file that is named outright belongs to none.
func (p paths) foldersAround(url string) (base string, folders []string) {
	url = strings.TrimSuffix(url, "/") + "/"
	for _, prefix := range p.allowed {
		if strings.HasPrefix(url, prefix) && (base == "" || len(prefix) < len(base)) {
			base = prefix
		}
	}
	folder := path.Clean("./" + url[len(base):])
	folders = []string{folder}
	if builtin.OfPath(folder) == parquet.Format && !strings.ContainsAny(folder, "*?") {
		return base, folders
	}
	for folder != "." {
		folder = path.Dir(folder)
		folders = append(folders, folder)
	}
	return base, folders
}

// matches reports whether the cluster finds a file for a pattern. Given a schema, it opens none.
func (c *Cluster) matches(ctx context.Context, pattern string) (bool, error) {
	execution, err := c.client.Execute(ctx, connect.Parquet([]string{pattern}, "unused int", nil).Empty().Query())
	if err == nil {
		defer execution.Close()
		_, err = execution.Next()
	}
	if failure, ok := errors.AsType[*connect.Failure](err); ok && failure.Class == "PATH_NOT_FOUND" {
		return false, nil
	}
	if err == nil || errors.Is(err, io.EOF) {
		return true, nil
	}
	return false, inOurTerms(err)
}
