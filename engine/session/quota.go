package session

import "github.com/stagecut/stagecut/internal/sqlerr"

// maxKeptBytes bounds the text that a session keeps, outside the memory limit, for each kind of object.
const maxKeptBytes = 64 << 20

// Quota counts the bytes that a session keeps for one kind of object.
type Quota int

// Take counts more bytes, or refuses them.
func (q *Quota) Take(bytes int, kind string) error {
	if int(*q)+bytes > maxKeptBytes {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a session's %s can hold at most %d MB together",
			kind, maxKeptBytes>>20)
	}
	*q += Quota(bytes)
	return nil
}

// Give counts fewer bytes.
func (q *Quota) Give(bytes int) { *q -= Quota(bytes) }
