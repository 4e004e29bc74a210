package engine

import (
	"fmt"

	"github.com/stagecut/stagecut/engine/copy"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/rdd/lineage"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/export"
	"github.com/stagecut/stagecut/storage/listing"
)

func (s *statement) copyTo(node *ast.Copy, options copy.Options) (rows int64, err error) {
	query, err := s.copiedQuery(node)
	if err != nil {
		return 0, err
	}
	query, columns := options.Writable(query)
	keys, err := copy.Positions(copy.ColumnsOf(query), options.PartitionBy, " named in PARTITION_BY")
	if err != nil {
		return 0, err
	}
	split, err := export.NewSplit(columns, keys)
	if err != nil {
		return 0, err
	}
	format, err := options.Encoding(split.Stored(), s.env.Locale)
	switch {
	case err != nil:
		return 0, err
	case node.Stdio:
		rows, err = s.send(query, format, len(columns), options.Format == listing.Parquet || options.Format == copy.Binary)
	case options.Format == listing.Parquet && s.onSpark(query):
		rows, err = s.saveOnSpark(query, node, columns, keys, options)
	default:
		rows, err = s.save(query, node.Path, format, split, options)
	}
	for _, name := range format.TextColumns() {
		s.warn(sqlerr.Warning, fmt.Sprintf("column %q was written as text, because Parquet's interval has no sign and no microseconds", name))
	}
	return rows, err
}

// copiedQuery binds the query, or reads the listed columns of the table.
func (s *statement) copiedQuery(node *ast.Copy) (logical.Query, error) {
	if node.Query != nil {
		return s.bound(s.binder.Query(node.Query))
	}
	all, err := s.bound(s.binder.Query(&ast.Query{Body: &ast.Select{
		Items: []ast.SelectItem{{Expr: &ast.Star{}}}, From: []ast.FromItem{&ast.TableRef{TableName: node.Table}},
	}}))
	if err != nil {
		return all, err
	}
	positions, err := copy.Listed(node, copy.ColumnsOf(all))
	listed := logical.Query{Root: all.Root}
	for _, at := range positions {
		listed.Output, listed.Names = append(listed.Output, all.Output[at]), append(listed.Names, all.Names[at])
	}
	return listed, err
}

// send writes the rows to the client.
func (s *statement) send(query logical.Query, format export.Format, columns int, binary bool) (rows int64, err error) {
	execution, err := s.rows(query)
	if err != nil {
		return 0, err
	}
	defer execution.Close()
	out, err := s.session.options.Copy.CopyOut(columns, binary)
	if err != nil {
		return 0, err
	}
	err = format.Send(out, func() (*vector.Batch, error) {
		batch, err := execution.Next()
		if err == nil {
			rows += int64(batch.Len)
		}
		return batch, err
	})
	if err != nil {
		return 0, err
	}
	return rows, out.Close()
}

// save writes the rows to a file or a folder.
func (s *statement) save(query logical.Query, path string, format export.Format, split export.Split, options copy.Options) (rows int64, err error) {
	var draft *listing.Draft
	if options.PartitionBy != nil {
		draft, err = s.db.files.folder.NewFolder(path, options.Overwrite)
	} else {
		draft, err = s.db.files.folder.NewFile(path)
	}
	if err != nil {
		return 0, err
	}
	defer draft.Close()
	output, err := export.New(draft, format, split)
	if err != nil {
		return 0, err
	}
	parts, err := s.export(query, output)
	if err != nil {
		return 0, err
	}
	return output.Publish(s.ctx, parts)
}

// export has the query's own tasks write the rows.
func (s *statement) export(query logical.Query, output *export.Export) ([]*export.Part, error) {
	if s.onSpark(query) {
		return s.exportFromSpark(query, output)
	}
	execution, err := s.start(query)
	if err != nil {
		return nil, err
	}
	defer execution.Close()
	return eachPartition(execution, func(task *lineage.Task, rows partitionRows) (*export.Part, error) {
		return output.Write(task.Memory(), task.Checkpoint, rows)
	})
}
