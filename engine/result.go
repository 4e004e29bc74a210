package engine

import (
	"errors"
	"io"
	"strconv"

	"github.com/stagecut/stagecut/engine/session"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// Column is a column of a result.
type Column struct {
	Name string
	Type types.Type
}

// Notice is a message from a statement that succeeded.
type Notice = session.Notice

// Warning is the severity of a notice that matters.
const Warning = session.Warning

// Result is the outcome of a statement. Its rows are computed while they are read.
type Result struct {
	// Columns is nil if the statement gives no rows.
	Columns []Column
	Notices []Notice
	// Binary says that the rows come from a cursor that was declared BINARY.
	Binary bool

	tag string
	// counted says that the tag ends with rows, the number of rows read.
	counted bool
	rows    int64

	session *Session
	// source is nil once the rows have ended, and err says why if that was early.
	source vector.Stream
	err    error
	cancel func()
	// sync, if not nil, commits the implicit transaction once the rows have ended.
	sync func() error
	// ofPortal says that a portal reads the rows, over many statements.
	ofPortal bool
}

// Next returns the next rows, or io.EOF. The batch is flat, has no selection, and is the caller's to keep.
func (r *Result) Next() (*vector.Batch, error) {
	if r.err != nil {
		return nil, r.err
	}
	if r.source == nil {
		return nil, io.EOF
	}
	var batch *vector.Batch
	failure := r.session.guard(func() (err error) {
		if batch, err = r.source.Next(); !errors.Is(err, io.EOF) {
			return err
		}
		batch = nil
		if r.Close(); r.sync != nil {
			return r.sync()
		}
		return nil
	})
	if failure != nil {
		r.err = failure
	}
	if failure != nil || batch == nil {
		return r.Next()
	}
	r.rows += int64(batch.Len)
	return batch, nil
}

// IsLast reports whether its request has no statement after this one.
func (r *Result) IsLast() bool { return r.sync != nil }

// Tag returns the command tag. That of a query counts the rows read so far.
func (r *Result) Tag() string {
	if r.counted {
		return countTag(r.tag, r.rows)
	}
	return r.tag
}

// Close stops the statement if it still runs. It may be called more than once.
func (r *Result) Close() {
	if r.source == nil {
		return
	}
	r.source.Close()
	r.cancel()
	r.source = nil
	delete(r.session.results, r)
}

func countTag(command string, rows int64) string { return command + " " + strconv.FormatInt(rows, 10) }

// done is the result of a statement that gives no rows.
func done(tag string) *Result { return &Result{tag: tag} }

// textResult is the result of a statement whose few rows are known, and held as strings.
func textResult(tag string, columns []Column, rows [][]string) *Result {
	batch := &vector.Batch{Len: len(rows)}
	for i, column := range columns {
		values := vector.New(column.Type)
		for _, row := range rows {
			values.AppendValue(types.Value{Bytes: row[i]})
		}
		batch.Columns = append(batch.Columns, values)
	}
	return &Result{tag: tag, Columns: columns, source: vector.StreamOf(batch)}
}
