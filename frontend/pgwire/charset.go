package pgwire

import "github.com/jackc/pgproto3/v2"

// The text in messages is in client_encoding. Parameters, rows and COPY's data are converted where
// their types are known, and the rest here.

// decode turns the SQL and the names in a message into UTF-8.
func (c *conn) decode(message pgproto3.FrontendMessage) error {
	charset := c.session.Settings().Charset
	if charset == nil {
		return nil
	}
	var fields []*string
	switch m := message.(type) {
	case *pgproto3.Query:
		fields = []*string{&m.String}
	case *pgproto3.Parse:
		fields = []*string{&m.Name, &m.Query}
	case *pgproto3.Bind:
		fields = []*string{&m.DestinationPortal, &m.PreparedStatement}
	case *pgproto3.Describe:
		fields = []*string{&m.Name}
	case *pgproto3.Execute:
		fields = []*string{&m.Portal}
	case *pgproto3.Close:
		fields = []*string{&m.Name}
	}
	for _, field := range fields {
		decoded, err := charset.Decode([]byte(*field))
		if err != nil {
			return err
		}
		*field = string(decoded)
	}
	return nil
}

// send sends a message that may hold names or prose.
func (c *conn) send(message pgproto3.BackendMessage) {
	if charset := c.session.Settings().Charset; charset != nil {
		var fields []*string
		switch m := message.(type) {
		case *pgproto3.ErrorResponse:
			fields = []*string{&m.Message, &m.Detail, &m.Hint, &m.SchemaName, &m.TableName, &m.ConstraintName}
		case *pgproto3.NoticeResponse:
			fields = []*string{&m.Message, &m.Detail, &m.Hint, &m.SchemaName, &m.TableName, &m.ConstraintName}
		case *pgproto3.ParameterStatus:
			fields = []*string{&m.Value}
		case *pgproto3.RowDescription:
			for i, column := range m.Fields {
				m.Fields[i].Name = []byte(charset.EncodeMessage(string(column.Name)))
			}
		}
		for _, field := range fields {
			*field = charset.EncodeMessage(*field)
		}
	}
	c.out.send(message)
}
