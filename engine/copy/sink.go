package copy

import (
	"cmp"
	"context"
	"fmt"

	"github.com/stagecut/stagecut/engine/backend"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/export"
	"github.com/stagecut/stagecut/storage/format/builtin"
	"github.com/stagecut/stagecut/storage/format/parquet"
	"github.com/stagecut/stagecut/storage/listing"
	"github.com/stagecut/stagecut/storage/objstore/remote"
)

// fileSink is the [storage.Sink] of COPY TO a path.
type fileSink struct {
	*Copy
	columns []storage.Column
	// keys are the positions of the columns that name folders.
	keys  []int
	split export.Split

	draft  *listing.Draft
	export *export.Export
}

func (s *fileSink) String() string {
	return fmt.Sprintf("%s to '%s'", s.format.Name, remote.Redact(s.node.Path))
}

func (s *fileSink) Bucketing() (columns []int, buckets int) { return nil, 0 }

func (s *fileSink) Open() (err error) {
	var draft *listing.Draft
	if !s.isFolder() {
		draft, err = s.folder().NewFile(s.ctx(), s.node.Path)
	} else {
		draft, err = s.folder().NewFolder(s.ctx(), s.node.Path, s.placing())
	}
	// An object store cannot swap folders, so there new files stand beside the old ones for a moment.
	if s.isFolder() && s.mode != listing.Create && (s.mode == listing.Append || s.folder().IsRemote(s.node.Path)) {
		s.split.Suffix = export.UniqueSuffix()
	}
	if err != nil {
		return err
	}
	s.draft = draft
	s.export, err = export.New(draft, s.encoding, s.split)
	return err
}

func (s *fileSink) placing() listing.Placing {
	placing := listing.Placing{Mode: s.mode, Format: builtin.OfPath(s.encoding.Extension())}
	for _, key := range s.keys {
		placing.Keys = append(placing.Keys, s.columns[key].Name)
	}
	placing.Format = cmp.Or(placing.Format, s.format)
	return placing
}

func (s *fileSink) Write(write storage.Write, rows vector.Rows) error {
	return s.export.Write(write, rows)
}

func (s *fileSink) Commit(ctx context.Context) (int64, error) {
	rows, warnings, err := s.export.Finish(ctx)
	if s.warn(warnings); err != nil {
		return 0, err
	}
	return rows, s.draft.Publish(ctx)
}

func (s *fileSink) Close() {
	if s.draft != nil {
		s.draft.Close()
	}
}

// ParquetFiles implements [backend.ParquetSink].
func (s *fileSink) ParquetFiles() *backend.ParquetFiles {
	if s.format != parquet.Format || s.mode > listing.Overwrite {
		return nil
	}
	files := &backend.ParquetFiles{
		Path: s.node.Path, PartitionBy: s.keys, Overwrite: s.mode == listing.Overwrite,
		Compression: s.compression, Options: s.rest,
		Claim: func() (string, error) { return s.folder().ClaimFolder(s.node.Path) },
	}
	for _, column := range s.columns {
		files.Names = append(files.Names, column.Name)
	}
	return files
}
