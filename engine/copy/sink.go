package copy

import (
	"context"
	"fmt"

	"github.com/stagecut/stagecut/engine/backend"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/export"
	"github.com/stagecut/stagecut/storage/format/parquet"
	"github.com/stagecut/stagecut/storage/listing"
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

func (s *fileSink) String() string { return fmt.Sprintf("%s to '%s'", s.format.Name, s.node.Path) }

func (s *fileSink) Bucketing() (columns []int, buckets int) { return nil, 0 }

func (s *fileSink) Open() (err error) {
	var draft *listing.Draft
	if s.keys != nil {
		draft, err = s.folder().NewFolder(s.node.Path, s.overwrite)
	} else {
		draft, err = s.folder().NewFile(s.node.Path)
	}
	if err != nil {
		return err
	}
	s.draft = draft
	s.export, err = export.New(draft, s.encoding, s.split)
	return err
}

func (s *fileSink) Write(write storage.Write, rows vector.Rows) error {
	return s.export.Write(write, rows)
}

func (s *fileSink) Commit(ctx context.Context) (int64, error) {
	rows, warnings, err := s.export.Publish(ctx)
	s.warn(warnings)
	return rows, err
}

func (s *fileSink) Close() {
	if s.draft != nil {
		s.draft.Close()
	}
}

// ParquetFiles implements [backend.ParquetSink].
func (s *fileSink) ParquetFiles() *backend.ParquetFiles {
	if s.format != parquet.Format {
		return nil
	}
	files := &backend.ParquetFiles{
		Path: s.node.Path, PartitionBy: s.keys, Overwrite: s.overwrite, Compression: s.compression, Options: s.rest,
		Claim: func() (string, error) { return s.folder().ClaimFolder(s.node.Path) },
	}
	for _, column := range s.columns {
		files.Names = append(files.Names, column.Name)
	}
	return files
}
