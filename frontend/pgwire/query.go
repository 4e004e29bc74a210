package pgwire

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/jackc/pgproto3/v2"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/column/vector/binaryform"
	"github.com/stagecut/stagecut/internal/column/vector/textform"
)

// query answers a simple Query, which holds any number of statements.
func (c *conn) query(ctx context.Context, text string) error {
	c.session.Deallocate("")
	c.session.ClosePortal("")
	empty := true
	err := c.session.Run(ctx, text, func(result *engine.Result) error {
		empty = false
		if err := c.beginResult(result, text); err != nil {
			return err
		}
		if result.Columns != nil {
			formats := slices.Repeat([]bool{result.Binary}, len(result.Columns))
			c.send(describeRows(result.Columns, formats))
			if _, err := c.streamRows(result, formats); err != nil {
				return err
			}
		}
		return c.complete(result)
	})
	if broken := c.broken(ctx); broken != nil {
		return broken
	}
	if err != nil {
		c.fail(err, text)
	} else if empty {
		c.out.send(&pgproto3.EmptyQueryResponse{})
	}
	return c.ready()
}

// beginResult does what comes before a statement's rows.
func (c *conn) beginResult(result *engine.Result, text string) error {
	for _, notice := range result.Notices {
		c.send((*pgproto3.NoticeResponse)(report(string(notice.Severity), notice.Error, text)))
	}
	return c.finishCopyIn()
}

func (c *conn) complete(result *engine.Result) error {
	c.out.send(&pgproto3.CommandComplete{CommandTag: []byte(result.Tag())})
	return c.out.flushIfFull()
}

// describeRows describes columns, of which formats, unless it is nil, says which are sent in binary.
func describeRows(columns []engine.Column, formats []bool) pgproto3.BackendMessage {
	if columns == nil {
		return &pgproto3.NoData{}
	}
	fields := make([]pgproto3.FieldDescription, len(columns))
	for i, column := range columns {
		fields[i] = pgproto3.FieldDescription{
			Name:        []byte(sendable(column.Name)),
			DataTypeOID: column.Type.OID(), DataTypeSize: column.Type.WireLength(),
			TypeModifier: column.Type.Modifier(),
		}
		if formats != nil && formats[i] {
			fields[i].Format = pgproto3.BinaryFormat
		}
	}
	return &pgproto3.RowDescription{Fields: fields}
}

// streamRows sends all of a result's rows, and counts them.
func (c *conn) streamRows(result *engine.Result, formats []bool) (rows int64, err error) {
	encoder := binaryform.NewRowEncoder(c.session.Settings().Charset)
	for i, column := range result.Columns {
		if formats != nil && formats[i] {
			encoder.AddBinary(c.session.Zone(), column.Type)
		} else {
			encoder.AddText(textform.NewWireEncoder(column.Type, c.session.Settings().Locale))
		}
	}
	for {
		batch, err := result.Next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if err == nil {
			err = c.out.sendRows(batch, encoder)
		}
		if err != nil {
			return rows, err
		}
		rows += int64(batch.Len)
	}
}
