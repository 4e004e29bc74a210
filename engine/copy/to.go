package copy

import (
	"cmp"
	"fmt"

	"github.com/stagecut/stagecut/engine/session"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
	"github.com/stagecut/stagecut/storage/export"
	"github.com/stagecut/stagecut/storage/format"
)

func (c *Copy) planTo() (logical.Query, error) {
	query, err := c.copiedQuery()
	if err != nil {
		return query, err
	}
	hasOwnTypes := !c.format.IsText && c.format != binaryFormat
	if hasOwnTypes {
		query = bind.Converted(query, func(t types.Type) types.Type { return t.Storable().WithoutEnums() })
	}
	if c.format == deltaFormat {
		return c.planDelta(query)
	}
	sink := &fileSink{Copy: c, columns: query.Columns()}
	if sink.keys, err = positionsOf(sink.columns, c.partitionBy, " named in PARTITION_BY"); err != nil {
		return query, err
	}
	if !c.isDelimited() && c.format != binaryFormat || c.isFolder() {
		numberRepeatedNames(sink.columns)
	}
	if sink.split, err = export.NewSplit(sink.columns, sink.keys); err != nil {
		return query, err
	}
	if c.encoding, err = c.newEncoding(sink.split.Stored()); err != nil || c.node.Stdio {
		c.width = len(sink.columns)
		return query, err
	}
	return logical.Into(sink, query), nil
}

// copiedQuery binds the query, or reads the listed columns of the table.
func (c *Copy) copiedQuery() (logical.Query, error) {
	switch node := c.node.Query.(type) {
	case *ast.Query:
		return c.Bound(c.Binder.Query(node))
	case ast.Changing:
		plan, err := c.Binder.Change(node)
		if _, err := c.Bound(plan, err); err != nil {
			return logical.Query{}, err
		}
		if returned := plan.Steps[len(plan.Steps)-1].Kept; returned != nil {
			return logical.WholeTable(returned), nil
		}
		return logical.Query{}, sqlerr.New(sqlerr.FeatureNotSupported, "COPY query must have a RETURNING clause")
	}
	all, err := c.Bound(c.Binder.Query(ast.AllOf(c.node.Table)))
	if err != nil {
		return all, err
	}
	columns := catalog.ColumnsOf(all.Columns())
	if f, _ := c.Names.Find(c.node.Table); f.Relation != nil {
		columns = f.Relation.Columns
	}
	positions, err := copiedColumns(c.node, columns)
	listed := logical.Query{Root: all.Root}
	for _, at := range positions {
		listed.Output, listed.Names = append(listed.Output, all.Output[at]), append(listed.Names, all.Names[at])
	}
	return listed, err
}

func (c *Copy) newEncoding(columns []storage.Column) (format.Encoding, error) {
	if c.format == binaryFormat {
		return c.binaryEncoding(columns), nil
	}
	return c.format.NewEncoding(columns, format.WriteOptions{
		Compression: c.compression, Options: c.rest, Locale: c.Binder.Env.Locale, IsForDetection: c.isForDetection(),
	})
}

// Send writes the rows of COPY TO STDOUT to the client.
func (c *Copy) Send(stream vector.Stream) (rows int64, err error) {
	out, err := c.client.CopyOut(c.width, !c.format.IsText)
	if err != nil {
		return 0, err
	}
	counted, shared := &counting{Stream: stream}, c.Names.Session.Shared
	if parallel, ok := c.encoding.(format.ParallelSender); ok {
		err = parallel.SendParallel(out, counted, shared.Threads, shared.Memory)
	} else {
		err = c.encoding.Send(out, func(emit vector.Emit) error { return vector.Drain(counted, emit) })
	}
	if err != nil {
		return 0, err
	}
	warnings, err := c.encoding.Check(false)
	c.warn(warnings)
	return counted.rows, cmp.Or(err, out.Close())
}

type counting struct {
	vector.Stream
	rows int64
}

func (c *counting) Next() (*vector.Batch, error) {
	batch, err := c.Stream.Next()
	if err == nil {
		c.rows += int64(batch.Len)
	}
	return batch, err
}

func (c *Copy) warn(warnings []*sqlerr.Error) {
	for _, warning := range warnings {
		c.Notices.Add(session.Warning, warning)
	}
}

// numberRepeatedNames renames a, a to a, a_1, since readers find a file's columns by name.
func numberRepeatedNames(columns []storage.Column) {
	taken, seen := map[string]bool{}, map[string]int{}
	for _, column := range columns {
		taken[column.Name] = true
	}
	for i, column := range columns {
		for seen[column.Name] > 0 && taken[columns[i].Name] {
			columns[i].Name = fmt.Sprintf("%s_%d", column.Name, seen[column.Name])
			seen[column.Name]++
		}
		taken[columns[i].Name], seen[column.Name] = true, max(seen[column.Name], 1)
	}
}
