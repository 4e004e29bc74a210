package writer

import "github.com/stagecut/stagecut/internal/column/vector"

// maxGroupBytes ends a row group of wide rows early, which bounds a task's memory.
const maxGroupBytes = 32 << 20

// Stream cuts one task's rows into row groups of a file.
type Stream struct {
	file    *File
	encoder *Encoder
	pending *vector.Batch
	groups  []Group
}

// NewStream starts a run of rows. Streams that one goroutine writes may share an encoder.
func (f *File) NewStream(encoder *Encoder) *Stream {
	return &Stream{file: f, encoder: encoder, pending: vector.NewBatch(f.schema.types)}
}

// Write adds a batch's selected rows.
func (s *Stream) Write(batch *vector.Batch) error {
	groupRows := s.file.schema.options.GroupRows
	for rows := batch.Rows(); len(rows) > 0; {
		n := min(len(rows), groupRows-s.pending.Len)
		if n == batch.Len {
			s.pending.Append(batch)
		} else {
			s.pending.Append(&vector.Batch{Columns: batch.Columns, Len: batch.Len, Sel: rows[:n]})
		}
		rows = rows[n:]
		if s.pending.Len == groupRows || s.pending.DataSize() >= maxGroupBytes {
			if err := s.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Stream) flush() error {
	if s.pending.Len == 0 {
		return nil
	}
	group, pages, err := s.encoder.encode(s.file.schema, s.pending)
	if err != nil {
		return err
	}
	s.pending.Reset()
	if group.offset, err = s.file.append(pages); err != nil {
		return err
	}
	s.groups = append(s.groups, group)
	return nil
}

// Buffered returns the bytes of memory that the rows not yet written take.
func (s *Stream) Buffered() int64 { return s.pending.Size() }

// Finish writes the last rows, and returns the stream's row groups for [File.Close].
func (s *Stream) Finish() ([]Group, error) {
	err := s.flush()
	return s.groups, err
}

// Restart turns a finished stream into a new one of a file with the same schema, and keeps its memory.
func (s *Stream) Restart(file *File) { s.file, s.groups = file, nil }
