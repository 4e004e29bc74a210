package catalog

import (
	"log/slog"

	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/storage/catalog/folder"
	"github.com/stagecut/stagecut/storage/format/parquet/column"
)

// onDisk keeps parts as Parquet files, and the state in a manifest.
type onDisk struct {
	folder     *folder.Folder
	hot        *column.Hot
	isReadOnly bool
}

// Open opens the store in a folder, or starts one there.
func Open(dir string, options folder.Options, account *memory.Account) (*Store, error) {
	f, manifest, err := folder.Open(dir, options)
	if err != nil {
		return nil, err
	}
	d := &onDisk{folder: f, hot: column.NewHot(account), isReadOnly: options.ReadOnly}
	initial, lastID, err := d.load(manifest)
	if err != nil {
		f.Close()
		return nil, err
	}
	s := newStore(d, account, initial, lastID)
	if !options.ReadOnly {
		d.addChecksums(s)
	}
	return s, nil
}

func (d *onDisk) load(manifest folder.Manifest) (*State, uint64, error) {
	if manifest.Checkpoint == nil {
		empty := newState(PublicSchema, PublicID)
		if d.isReadOnly {
			return empty, PublicID, nil
		}
		return empty, PublicID, d.folder.Initialize(checkpointOf(empty, PublicID))
	}
	loaded, lastID, err := replay(manifest)
	if err != nil {
		return nil, 0, d.folder.Damaged(err)
	}
	if !d.isReadOnly {
		err = d.folder.Resume(fileNames(loaded.partsSince(new(State))))
	}
	return loaded, lastID, err
}

func fileNames(parts []*Part) (names []string) {
	for _, part := range parts {
		names = append(names, part.file.Name)
	}
	return names
}

// addChecksums migrates the files of version 1. Each is copied and then committed as a compaction is, so a crash loses
// nothing and the disk needs room for only one. A file that fails is still read, and is tried again at the next start.
func (d *onDisk) addChecksums(s *Store) {
	for _, table := range s.Latest().Relations() {
		for _, old := range table.Segments {
			if old.file.IsChecked() {
				continue
			}
			t, part := s.Begin(), &Part{rows: old.rows, bucket: old.bucket}
			t.TakeSnapshot()
			t.written[part] = 0
			err := d.folder.AddChecksums(table.ID, old.file, &part.file)
			if err == nil {
				err = t.install(table.ID, []Segment{{Part: old.Part}}, []*Part{part})
			}
			if t.End(); err != nil {
				slog.Warn("could not give a data file checksums", "file",
					d.folder.DataPath(old.file.Name), "error", err)
			}
		}
	}
}

func (d *onDisk) save(s step) error {
	r := recordOf(s)
	if r.isEmpty() {
		return nil
	}
	added := s.after.partsSince(s.before)
	err := d.folder.Commit(folder.Commit{
		Record: r.encode(), NewFiles: fileNames(added), FreesFiles: added == nil && s.before.partsSince(s.after) != nil,
		Before: func() []byte { return checkpointOf(s.before, s.lastID) },
	})
	if err == nil && d.folder.LogIsLong() {
		_ = d.folder.Checkpoint(checkpointOf(s.after, s.lastID)) // The log means the same.
	}
	return err
}

func (d *onDisk) free(part *Part) {
	if part.file.Name != "" {
		d.hot.Forget(d.folder.DataPath(part.file.Name))
		d.folder.Remove(part.file.Name)
	}
}

func (d *onDisk) close(last *State, lastID uint64) error {
	if d.hot.Clear(); d.folder.HasLog() && !d.isReadOnly {
		_ = d.folder.Checkpoint(checkpointOf(last, lastID)) // The log means the same.
	}
	return d.folder.Close()
}
