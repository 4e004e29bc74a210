package spark

import (
	"cmp"
	"context"
	"slices"

	"github.com/stagecut/stagecut/engine/backend"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/builtin"
	"github.com/stagecut/stagecut/storage/format/parquet"
	"github.com/stagecut/stagecut/storage/listing"
)

// Runs implements [backend.Backend]. A query that asks only about the catalog or the session stays here.
func (c *Cluster) Runs(query logical.Query, reads backend.Reads) bool {
	return reads.User || !reads.System && !asksAboutServer(query)
}

func asksAboutServer(query logical.Query) (asks bool) {
	isAboutServer := func(e expr.Expr) bool {
		call, ok := e.(*expr.Call)
		return e.Type().IsReg() || ok && call.Func.Has(function.AboutServer)
	}
	logical.RewriteAll(query.Root, func(n logical.Node) logical.Node {
		if generate, ok := n.(*logical.Generate); ok {
			for _, call := range generate.Calls {
				asks = asks || call.Func.Has(function.AboutServer)
			}
		}
		for _, e := range logical.Expressions(n) {
			asks = asks || expr.Any(e, isAboutServer)
		}
		return n
	})
	return asks
}

// OpenRemote implements [backend.Backend] for URLs.
func (c *Cluster) OpenRemote(ctx context.Context, request listing.Request) (storage.Table, error) {
	if !slices.ContainsFunc(request.Paths, IsURL) {
		return nil, nil
	}
	if request.Lake != nil {
		return nil, sqlerr.Unsupported("reading a %s table by its URL on Spark", request.Lake.Name)
	}
	if cmp.Or(request.Format, builtin.OfPath(request.Paths[0])) != parquet.Format || len(request.Options) > 0 {
		return nil, sqlerr.Unsupported("reading a URL other than by read_parquet without options")
	}
	return c.ReadParquet(ctx, request.Paths)
}
