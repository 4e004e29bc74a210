package folder

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Version is that of the format which is written.
const Version = 2

const (
	versionFormat = "stagecut-manifest %d"
	headerFormat  = versionFormat + " crc32=%08x\n"
	// The log may grow to the size of the checkpoint, or to this, before a new checkpoint takes its place.
	leastLogBytes = 1 << 20
	// DROP and TRUNCATE free files only once they are logged, which a full disk has no room for. So a file holds that
	// room.
	reserveBytes = 64 << 10
)

// Manifest is the state of a database: a checkpoint, and then a record of each commit. None holds a line break.
type Manifest struct {
	Version    int
	Checkpoint []byte
	Records    [][]byte
}

// Damaged is the error for a manifest that cannot be right.
func (f *Folder) Damaged(why error) error {
	return sqlerr.New(sqlerr.DataCorrupted, "manifest \"%s\" is damaged: %w", f.path(manifestFile), why)
}

func (f *Folder) readManifest() (m Manifest, err error) {
	file, err := f.fs.Open(f.path(manifestFile))
	if errors.Is(err, fs.ErrNotExist) {
		present, err := f.dataFiles(dataFolder)
		if len(present) > 0 {
			err = sqlerr.New(sqlerr.DataCorrupted, "database \"%s\" has data files but no manifest", f.dir)
		}
		return m, err
	} else if err != nil {
		return m, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.NewSectionReader(file, 0, file.Size()))
	if err != nil {
		return m, err
	}
	if _, err := fmt.Sscanf(string(data[:min(len(data), 64)]), versionFormat, &m.Version); err == nil &&
		m.Version > Version {
		return m, sqlerr.New(sqlerr.FeatureNotSupported,
			"manifest \"%s\" has format version %d, and this Stagecut reads up to version %d",
			f.path(manifestFile), m.Version, Version)
	}
	return m, f.splitManifest(&m, data)
}

func (f *Folder) splitManifest(m *Manifest, data []byte) error {
	_, rest, _ := bytes.Cut(data, []byte("\n"))
	m.Checkpoint, _, _ = bytes.Cut(rest, []byte("\n"))
	log, isWhole := bytes.CutPrefix(data, f.startManifest(max(m.Version, 1), m.Checkpoint))
	if !isWhole {
		return f.Damaged(errors.New("its checksum does not match"))
	}
	f.checkpointSize, f.isOutdated = int64(len(data)-len(log)), m.Version < Version
	for len(log) > 0 {
		line, after, isEnded := bytes.Cut(log, []byte("\n"))
		_, record, _ := bytes.Cut(line, []byte(" "))
		expected, checksum := f.logLine(record)
		if bytes.HasPrefix(log, expected) {
			m.Records, f.checksum, log = append(m.Records, record), checksum, after
			continue
		}
		// A crash leaves the start of a last line, perhaps with sectors of zeros. Anything else is damage.
		lostOnlyEnd, _ := f.logLine(record[:max(len(record)-1, 0)])
		isTorn := !isEnded && !bytes.HasPrefix(line, lostOnlyEnd[:len(lostOnlyEnd)-1]) ||
			bytes.Contains(line, []byte{0, 0})
		if len(after) > 0 || !isTorn {
			return f.Damaged(fmt.Errorf("the checksum of commit %d in its log does not match", len(m.Records)+1))
		}
		f.isOutdated = true
		break
	}
	f.size = int64(len(data))
	return nil
}

// startManifest returns a manifest without a log, and starts the chain of checksums anew.
func (f *Folder) startManifest(version int, checkpoint []byte) []byte {
	f.checksum = crc32.Update(crc32.ChecksumIEEE(checkpoint), crc32.IEEETable, []byte("\n"))
	return append(append(fmt.Appendf(nil, headerFormat, version, f.checksum), checkpoint...), '\n')
}

// logLine returns the next line of the log. Its checksum goes on from the last, so no line can go missing unseen.
func (f *Folder) logLine(record []byte) (line []byte, checksum uint32) {
	checksum = crc32.Update(f.checksum, crc32.IEEETable, record)
	return fmt.Appendf(nil, "%08x %s\n", checksum, record), checksum
}

// HasLog reports whether a checkpoint would make the manifest shorter.
func (f *Folder) HasLog() bool { return f.size > f.checkpointSize }

// LogIsLong reports whether a checkpoint is due.
func (f *Folder) LogIsLong() bool {
	return f.size-f.checkpointSize > max(f.checkpointSize, leastLogBytes)
}

// Checkpoint replaces the manifest by one with the same meaning and no log.
func (f *Folder) Checkpoint(checkpoint []byte) error {
	if f.inDoubt.Load() {
		return f.refusal()
	}
	before := f.checksum
	data := f.startManifest(Version, checkpoint)
	err := f.writeSynced(f.path(newManifestFile), data)
	if err == nil {
		err = f.fs.Rename(f.path(newManifestFile), f.path(manifestFile))
	}
	if err != nil {
		f.checksum = before
		_ = f.fs.Remove(f.path(newManifestFile)) // It only takes room.
		return err
	}
	f.size, f.checkpointSize, f.isOutdated, f.isUnsynced = int64(len(data)), int64(len(data)), false, true
	return f.syncReplacement()
}

func (f *Folder) syncReplacement() (err error) {
	if f.isUnsynced {
		err = f.fs.Sync(f.dir)
		f.isUnsynced = err != nil
	}
	return err
}

// Commit is one entry of the log.
type Commit struct {
	Record []byte
	// NewFiles are the data files that it is the first to list.
	NewFiles []string
	// FreesFiles lets it use the room that is kept for a full disk.
	FreesFiles bool
	// Before gives a checkpoint of the state that it changes.
	Before func() []byte
}

// Commit makes a change outlast a crash. If it fails, the manifest means what it did.
func (f *Folder) Commit(c Commit) error {
	err := f.syncFiles(c.NewFiles)
	if err == nil {
		err = f.log(c)
	}
	if err == nil {
		f.reserve()
	}
	// The reserve is given up in parts, so that some is left for the next DROP.
	for isFull(err) && c.FreesFiles && f.reserved > 0 {
		if f.reserved = max(f.reserved-reserveBytes/16, 0); f.fs.Truncate(f.path(reserveFile), f.reserved) == nil {
			err = f.log(c)
		}
	}
	if err != nil {
		return Error(err)
	}
	return nil
}

func (f *Folder) syncFiles(names []string) error {
	for _, name := range names {
		if err := f.fs.Sync(f.DataPath(name)); err != nil {
			return err
		}
	}
	if len(names) == 0 {
		return nil
	}
	return f.fs.Sync(f.path(dataFolder))
}

func (f *Folder) log(c Commit) (err error) {
	switch {
	case f.inDoubt.Load():
		err = f.refusal()
	case f.isOutdated:
		err = f.Checkpoint(c.Before())
	default:
		err = f.syncReplacement()
	}
	if err != nil {
		return err
	}
	line, checksum := f.logLine(c.Record)
	path := f.path(manifestFile)
	if err = f.fs.Append(path, line); err == nil {
		err = f.fs.Sync(path)
	}
	if err == nil {
		f.size, f.checksum = f.size+int64(len(line)), checksum
	} else if f.fs.Truncate(path, f.size) != nil || f.fs.Sync(path) != nil {
		f.inDoubt.Store(true)
		return Error(err).
			WithDetail("The commit could not be undone, and may be found when the database is opened again.")
	}
	return err
}

func (f *Folder) refusal() error {
	return sqlerr.New(sqlerr.IOError, "database \"%s\" takes no writes after a commit that could not be undone", f.dir).
		WithHint("Check the disk, and open the database again.")
}

// reserve sets room aside, if there is any.
func (f *Folder) reserve() {
	if f.reserved >= reserveBytes {
		return
	}
	filler, path := make([]byte, reserveBytes-f.reserved), f.path(reserveFile)
	rand.Read(filler) // A file system that compresses would give zeros no room.
	if f.reserved == 0 {
		_ = f.writeSynced(path, filler) // The size says how much there was room for.
	} else if f.fs.Append(path, filler) == nil {
		_ = f.fs.Sync(path) // A crash could only leave less.
	}
	f.reserved = f.sizeOf(reserveFile)
}

func (f *Folder) writeSynced(path string, data []byte) error {
	file, err := f.fs.Create(path)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := cmp.Or(err, file.Close()); err != nil {
		return err
	}
	return f.fs.Sync(path)
}
