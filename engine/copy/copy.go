// Package copy plans COPY in both directions. It is an engine part, not supported API.
//
// COPY FROM is an INSERT of the rows of files, and COPY TO a path is a query under a [logical.Write].
// What a client sends is first kept whole, so that tasks can read it side by side, and again.
package copy

import (
	"context"
	"io"

	"github.com/stagecut/stagecut/engine/dml"
	"github.com/stagecut/stagecut/internal/resource/spill"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/catalog"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/listing"
)

// Client connects COPY to STDIN and STDOUT.
type Client interface {
	// CopyIn starts COPY FROM STDIN. The reader ends where the data does.
	CopyIn(columns int, binary bool) (io.Reader, error)
	// CopyOut starts COPY TO STDOUT. The writer is closed only if all rows were written.
	CopyOut(columns int, binary bool) (io.WriteCloser, error)
}

// Copy is one COPY. The caller must close it.
type Copy struct {
	*dml.Runner
	options
	node   *ast.Copy
	client Client
	// received is what the client has sent.
	received spill.Buffer
	// encoding writes the rows of COPY TO, which have width columns.
	encoding format.Encoding
	width    int
}

// New checks the options of a COPY. The client may be nil.
func New(runner *dml.Runner, node *ast.Copy, client Client) (*Copy, error) {
	c := &Copy{Runner: runner, node: node, client: client}
	err := c.readOptions()
	if err != nil || !node.Stdio {
		return c, err
	}
	if client == nil {
		return c, sqlerr.Unsupported("COPY with STDIN or STDOUT in this client")
	}
	c.useCharset(c.Names.Tx.Settings.Charset)
	return c, nil
}

// readOptions may look at the files, so it first checks that the statement may.
func (c *Copy) readOptions() (err error) {
	switch {
	case c.node.Stdio:
	case c.node.From:
		err = c.Names.RequireFiles(catalog.ReadServerFiles)
	default:
		err = c.Names.RequireFiles(catalog.WriteServerFiles)
	}
	if err == nil {
		c.options, err = readOptions(c.ctx(), c.node, c.folder())
	}
	return err
}

func (c *Copy) ctx() context.Context    { return c.Names.Context }
func (c *Copy) folder() *listing.Folder { return c.Names.Folder() }

// Plan returns the statement's plan. That of COPY TO STDOUT is a plain query, whose rows go to [Copy.Send].
func (c *Copy) Plan() (dml.Plan, error) {
	if !c.node.From {
		query, err := c.planTo()
		return dml.Plan{Tag: "COPY", Query: query, IsLocal: c.HasSteps()}, err
	}
	plan, err := c.planFrom()
	plan.Tag, plan.IsLocal = "COPY", true
	return plan, err
}

// Close lets go of what the client has sent.
func (c *Copy) Close() { c.received.Close() }

// Explained returns the plan of a COPY under EXPLAIN, which exchanges no data with the client.
func Explained(runner *dml.Runner, node *ast.Copy) (dml.Plan, error) {
	if node.From && node.Stdio {
		return dml.Plan{}, sqlerr.Unsupported("EXPLAIN of COPY FROM STDIN").WithHint("Explain the COPY from a file.")
	}
	c := &Copy{Runner: runner, node: node}
	if err := c.readOptions(); err != nil {
		return dml.Plan{}, err
	}
	return c.Plan()
}
