package pgwire

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/jackc/pgproto3/v2"

	"github.com/stagecut/stagecut/internal/engine"
	"github.com/stagecut/stagecut/internal/vector/textform"
)

// query answers a simple Query, which holds any number of statements.
func (c *conn) query(serverCtx context.Context, text string) error {
	ctx, cancel := context.WithCancel(serverCtx)
	defer cancel()
	c.cancel.Store(&cancel)
	c.in.watch(cancel)
	empty := true
	err := c.session.Run(ctx, text, func(result *engine.Result) error {
		empty = false
		return c.sendResult(result, text)
	})
	c.in.unwatch()
	c.copying = nil
	if broken := cmp.Or(c.in.err, c.out.err, serverCtx.Err()); broken != nil {
		return broken
	}
	if err != nil {
		c.fail(err, text)
	} else if empty {
		c.out.send(&pgproto3.EmptyQueryResponse{})
	}
	return c.ready()
}

func (c *conn) sendResult(result *engine.Result, text string) error {
	if err := c.finishCopyIn(); err != nil {
		return err
	}
	for _, notice := range result.Notices {
		c.out.send((*pgproto3.NoticeResponse)(report(string(notice.Severity), notice.Error, text)))
	}
	if result.Columns != nil {
		c.out.send(describeRows(result.Columns))
		if err := c.streamRows(result); err != nil {
			return err
		}
	}
	c.out.send(&pgproto3.CommandComplete{CommandTag: []byte(result.Tag())})
	return c.out.flushIfFull()
}

func describeRows(columns []engine.Column) *pgproto3.RowDescription {
	fields := make([]pgproto3.FieldDescription, len(columns))
	for i, column := range columns {
		fields[i] = pgproto3.FieldDescription{
			Name:        []byte(sendable(column.Name)),
			DataTypeOID: column.Type.OID(), DataTypeSize: column.Type.WireLength(), TypeModifier: column.Type.Modifier(),
		}
	}
	return &pgproto3.RowDescription{Fields: fields}
}

func (c *conn) streamRows(result *engine.Result) error {
	encoders := make([]textform.Encoder, len(result.Columns))
	for i, column := range result.Columns {
		encoders[i] = textform.NewEncoder(column.Type, c.session.Zone())
	}
	for {
		batch, err := result.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := c.out.sendRows(batch, encoders); err != nil {
			return err
		}
	}
}
