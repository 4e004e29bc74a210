package pgwire

import (
	"context"
	"slices"

	"github.com/jackc/pgproto3/v2"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// What Describe and Close act on.
const (
	statementObject = 'S'
	portalObject    = 'P'
)

// extended answers a message of the extended query protocol. Answers wait in the buffer for a
// Flush or a Sync, but an error goes out at once, and all up to the next Sync is then dropped.
func (c *conn) extended(ctx context.Context, message pgproto3.FrontendMessage) error {
	// text is the SQL into which an error points.
	var text string
	err := c.decode(message)
	if err == nil {
		text, err = c.step(ctx, message)
	}
	if broken := c.broken(ctx); broken != nil {
		return broken
	}
	if err == nil {
		return c.out.flushIfFull()
	}
	c.skipping = true
	c.fail(err, text)
	return c.out.flush()
}

func (c *conn) step(ctx context.Context, message pgproto3.FrontendMessage) (text string, err error) {
	switch message := message.(type) {
	case *pgproto3.Parse:
		return message.Query, c.parse(ctx, message)
	case *pgproto3.Bind:
		return c.bind(ctx, message)
	case *pgproto3.Describe:
		return c.describe(ctx, message)
	case *pgproto3.Execute:
		return c.execute(ctx, message.Portal, max(int64(int32(message.MaxRows)), 0))
	case *pgproto3.Close:
		return "", c.close(message)
	}
	return "", nil
}

// sync ends a pipeline, and commits it unless it is inside BEGIN.
func (c *conn) sync(ctx context.Context) error {
	c.skipping = false
	if err := c.session.Sync(ctx); err != nil {
		c.fail(err, "")
	}
	return c.ready()
}

func (c *conn) parse(ctx context.Context, message *pgproto3.Parse) error {
	paramTypes := make([]types.Type, len(message.ParameterOIDs))
	for i, oid := range message.ParameterOIDs {
		var known bool
		if paramTypes[i], known = c.session.TypeByOID(oid); !known && oid != 0 {
			return sqlerr.Unsupported("the type of parameter $%d, with OID %d,", i+1, oid)
		}
	}
	if err := c.session.Prepare(ctx, message.Name, message.Query, paramTypes); err != nil {
		return err
	}
	c.out.send(&pgproto3.ParseComplete{})
	return nil
}

func (c *conn) bind(ctx context.Context, message *pgproto3.Bind) (text string, err error) {
	prepared, err := c.session.Prepared(message.PreparedStatement)
	if err != nil {
		return "", err
	}
	params, err := readParams(message, prepared, c.session.Settings())
	if err != nil {
		return "", c.session.Refuse(prepared, params, err)
	}
	portal, err := c.session.Bind(ctx, message.DestinationPortal, prepared, params)
	if err != nil {
		return prepared.Text, err
	}
	if portal.Columns != nil {
		portal.Formats, err = readFormats(message.ResultFormatCodes, len(portal.Columns),
			"result formats but query has %d columns")
		if err != nil {
			return "", err
		}
	}
	c.out.send(&pgproto3.BindComplete{})
	return "", nil
}

// readFormats says for each of count values whether it is binary. One code stands for all, and none for text.
func readFormats(codes []int16, count int, mismatch string) ([]bool, error) {
	switch len(codes) {
	case 0:
		return make([]bool, count), nil
	case 1:
		codes = slices.Repeat(codes, count)
	case count:
	default:
		return nil, violation("bind message has %d "+mismatch, len(codes), count)
	}
	formats := make([]bool, count)
	for i, code := range codes {
		if formats[i] = code == pgproto3.BinaryFormat; !formats[i] && code != pgproto3.TextFormat {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "unsupported format code: %d", code)
		}
	}
	return formats, nil
}

func (c *conn) describe(ctx context.Context, message *pgproto3.Describe) (text string, err error) {
	switch message.ObjectType {
	case portalObject:
		portal, err := c.session.Portal(message.Name)
		if err == nil {
			c.send(describeRows(portal.Columns, portal.Formats))
		}
		return "", err
	case statementObject:
		prepared, err := c.session.Prepared(message.Name)
		if err != nil {
			return "", err
		}
		oids := make([]uint32, len(prepared.ParamTypes))
		for i, t := range prepared.ParamTypes {
			oids[i] = t.OID()
		}
		c.out.send(&pgproto3.ParameterDescription{ParameterOIDs: oids})
		columns, err := c.session.ColumnsOf(ctx, prepared)
		if err != nil {
			return prepared.Text, err
		}
		c.send(describeRows(columns, nil))
		return "", nil
	}
	return "", violation("invalid DESCRIBE message subtype %d", message.ObjectType)
}

func (c *conn) execute(ctx context.Context, name string, limit int64) (text string, err error) {
	portal, err := c.session.Portal(name)
	if err != nil {
		return "", err
	}
	if portal.IsEmpty() {
		c.out.send(&pgproto3.EmptyQueryResponse{})
		return "", nil
	}
	return portal.Text, c.session.Resume(ctx, portal, limit, c.in.syncIsNext()).Each(func(result *engine.Result) error {
		if err := c.beginResult(result, portal.Text); err != nil {
			return err
		}
		rows, err := c.streamRows(result, portal.Formats)
		switch {
		case err != nil:
			return err
		case limit > 0 && rows == limit:
			c.out.send(&pgproto3.PortalSuspended{})
			return nil
		}
		return c.complete(result)
	})
}

func (c *conn) close(message *pgproto3.Close) error {
	switch message.ObjectType {
	case statementObject:
		c.session.Deallocate(message.Name)
	case portalObject:
		c.session.ClosePortal(message.Name)
	default:
		return violation("invalid CLOSE message subtype %d", message.ObjectType)
	}
	c.out.send(&pgproto3.CloseComplete{})
	return nil
}
