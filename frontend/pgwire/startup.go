package pgwire

import (
	"cmp"
	"encoding/binary"
	"maps"
	"net"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/jackc/pgproto3/v2"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// What a first packet may hold in place of a protocol version.
const (
	cancelCode = 1234<<16 | 5678
	sslCode    = 1234<<16 | 5679
	gssCode    = 1234<<16 | 5680
)

// extensionPrefix starts a parameter that asks for a protocol extension.
const extensionPrefix = "_pq_."

// admit takes a client through start-up and authentication, within the deadline. It returns nil if no
// session is to start, and no error either for a cancel request, which is all that its connection carries.
func (c *conn) admit() (*engine.SessionOptions, error) {
	deadline := time.AfterFunc(c.server.StartupTimeout, func() { c.end(net.ErrClosed) })
	defer deadline.Stop()
	defer c.server.capacity.arrive(c)()
	hello, err := c.negotiate()
	if hello == nil {
		return nil, err
	}
	options, err := sessionOptions(hello.Parameters)
	if err == nil {
		options.Role, err = c.authenticate(options.User)
	}
	if err != nil {
		return nil, err
	}
	return &options, nil
}

// negotiate reads up to the start-up message.
func (c *conn) negotiate() (*pgproto3.StartupMessage, error) {
	for {
		packet, err := c.in.startupPacket()
		if err != nil {
			return nil, err
		}
		switch code := binary.BigEndian.Uint32(packet); code {
		case sslCode, gssCode:
			switch {
			case c.encrypted:
				err = violation("the connection is encrypted already")
			case code == sslCode && c.server.tls != nil:
				err = c.encrypt()
			default:
				err = c.out.answer('N')
			}
			if err != nil {
				return nil, err
			}
		case cancelCode:
			var request pgproto3.CancelRequest
			if err = request.Decode(packet); err == nil {
				c.server.cancel(pgproto3.BackendKeyData(request))
			}
			return nil, err
		default:
			return c.agreeOnVersion(packet)
		}
	}
}

// agreeOnVersion decodes the start-up message of any version 3.x, and answers a
// wish for more than plain 3.0.
func (c *conn) agreeOnVersion(packet []byte) (*pgproto3.StartupMessage, error) {
	major, minor := binary.BigEndian.Uint16(packet), binary.BigEndian.Uint16(packet[2:])
	if major != 3 {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported,
			"unsupported frontend protocol %d.%d: server supports 3.0 to 3.0", major, minor)
	}
	binary.BigEndian.PutUint32(packet, pgproto3.ProtocolVersionNumber)
	var hello pgproto3.StartupMessage
	if err := hello.Decode(packet); err != nil {
		return nil, violation("invalid startup packet layout")
	}
	var declined negotiateProtocolVersion
	for _, name := range slices.Sorted(maps.Keys(hello.Parameters)) {
		if err := cmp.Or(types.CheckText(name), types.CheckText(hello.Parameters[name])); err != nil {
			return nil, err
		}
		if strings.HasPrefix(name, extensionPrefix) {
			declined = append(declined, name)
			delete(hello.Parameters, name)
		}
	}
	if minor > 0 || declined != nil {
		c.out.buffer = declined.encode(c.out.buffer)
	}
	return &hello, nil
}

// negotiateProtocolVersion is a message that pgproto3 lacks. It lists the extensions declined.
type negotiateProtocolVersion []string

func (names negotiateProtocolVersion) encode(dst []byte) []byte {
	body := binary.BigEndian.AppendUint32(nil, pgproto3.ProtocolVersionNumber)
	body = binary.BigEndian.AppendUint32(body, uint32(len(names)))
	for _, name := range names {
		body = append(append(body, name...), 0)
	}
	return append(binary.BigEndian.AppendUint32(append(dst, 'v'), uint32(4+len(body))), body...)
}

// sessionOptions reads start-up parameters. A setting given by itself wins over one in "options".
func sessionOptions(parameters map[string]string) (engine.SessionOptions, error) {
	user := parameters["user"]
	options := engine.SessionOptions{User: user, Database: cmp.Or(parameters["database"], user)}
	if user == "" {
		return options, sqlerr.New(sqlerr.InvalidAuthorization, "no PostgreSQL user name specified in startup packet")
	}
	var err error
	if options.Settings, err = parseOptions(parameters["options"]); err != nil {
		return options, err
	}
	for name, value := range parameters {
		switch name {
		case "user", "database", "options":
		case "replication":
			if on, err := types.ParseBool(value); on || err != nil {
				return options, sqlerr.Unsupported("replication")
			}
		default:
			options.Settings[strings.ToLower(name)] = value
		}
	}
	return options, nil
}

// parseOptions reads settings in the forms -c name=value, -cname=value and --name=value.
func parseOptions(text string) (map[string]string, error) {
	settings := map[string]string{}
	for words := splitWords(text); len(words) > 0; words = words[1:] {
		word := words[0]
		if word == "-c" && len(words) > 1 {
			words = words[1:]
			word += words[0]
		}
		name, value, assigns := strings.Cut(word, "=")
		if !assigns || !strings.HasPrefix(name, "-c") && !strings.HasPrefix(name, "--") {
			return nil, sqlerr.New(sqlerr.SyntaxError, "invalid command-line argument for server process: %s", word).
				WithHint("Write each setting in options as -c name=value.")
		}
		settings[strings.ToLower(strings.ReplaceAll(name[2:], "-", "_"))] = value
	}
	return settings, nil
}

// splitWords cuts at white space that no backslash escapes.
func splitWords(text string) (words []string) {
	var word []rune
	escaped := false
	for _, c := range text + " " {
		switch {
		case escaped:
			word, escaped = append(word, c), false
		case c == '\\':
			escaped = true
		case !unicode.IsSpace(c):
			word = append(word, c)
		case len(word) > 0:
			words, word = append(words, string(word)), nil
		}
	}
	if len(word) > 0 { // The text ended in a backslash, which took the added space.
		words = append(words, string(word[:len(word)-1]))
	}
	return words
}
