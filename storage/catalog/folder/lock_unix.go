//go:build unix

package folder

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// fileLock is a file held with flock. Its mark is its own inode number, which a copy does not share.
type fileLock struct {
	// file is nil for a reader of a folder that no writer has ever locked.
	file              *os.File
	mark              []byte
	abandoned, marked bool
}

func (OS) Lock(path string, readOnly bool) (Lock, error) {
	flags, how := os.O_CREATE|os.O_RDWR, syscall.LOCK_EX
	if readOnly {
		flags, how = os.O_RDONLY, syscall.LOCK_SH
	}
	file, err := os.OpenFile(path, flags, 0o666)
	if readOnly && errors.Is(err, fs.ErrNotExist) {
		return &fileLock{}, nil
	} else if err != nil {
		return nil, err
	}
	var status syscall.Stat_t
	if err = syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB); err == nil {
		err = syscall.Fstat(int(file.Fd()), &status)
	}
	if err != nil {
		file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, ErrLocked
		}
		return nil, err
	}
	lock := &fileLock{file: file, mark: fmt.Appendf(nil, "%020d\n", status.Ino)}
	found, _ := io.ReadAll(io.LimitReader(file, int64(len(lock.mark)))) // Without its mark, nothing is removed.
	if lock.abandoned = bytes.Equal(found, lock.mark); lock.abandoned && !readOnly {
		_ = file.Truncate(0) // The mark speaks of the last holder only.
	}
	return lock, nil
}

func (l *fileLock) WasAbandoned() bool { return l.abandoned }

func (l *fileLock) MarkInUse() {
	_, err := l.file.WriteAt(l.mark, 0)
	l.marked = err == nil
}

func (l *fileLock) Close() error {
	if l.file == nil {
		return nil
	}
	if l.marked {
		_ = l.file.Truncate(0) // A mark that stays says no more than a crash would.
	}
	return l.file.Close()
}
