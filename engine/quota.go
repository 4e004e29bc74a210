package engine

import "github.com/stagecut/stagecut/internal/sqlerr"

// What a session can keep outside the memory limit.
const (
	maxPrepared   = 100_000
	maxPortals    = 1000
	maxSavepoints = 100_000
	// maxKeptBytes bounds the text that a session keeps for each of those three kinds.
	maxKeptBytes = 64 << 20
)

// quota counts the bytes that a session keeps for one kind of object.
type quota int

// take counts more bytes, or refuses them.
func (q *quota) take(bytes int, kind string) error {
	if int(*q)+bytes > maxKeptBytes {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a session's %s can hold at most %d MB together", kind, maxKeptBytes>>20)
	}
	*q += quota(bytes)
	return nil
}

func (q *quota) give(bytes int) { *q -= quota(bytes) }

// keptBytes leaves the unnamed statement out: there is only one, and the size of a message bounds it.
func (p *Prepared) keptBytes() int {
	if p == nil || p.Name == "" {
		return 0
	}
	return len(p.Name) + len(p.Text) + len(p.ParamTypes)
}

func (p *Portal) keptBytes() int {
	if p == nil || p.Name == "" {
		return 0
	}
	bytes := len(p.Name) + len(p.Text)
	for _, value := range p.params.Values {
		bytes += 1 + len(value.Bytes)
	}
	return bytes
}
