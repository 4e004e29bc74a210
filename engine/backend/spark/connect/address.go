package connect

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

const (
	defaultPort = "15002"
	defaultUser = "stagecut"
)

// Address says where a server is and how to log in to it.
type Address struct {
	hostPort, user string
	tls            bool
	// token is behind a pointer, so that no printing of an Address shows it.
	token *string
}

// ParseAddress reads Spark's connection string, sc://HOST:PORT/;name=value;... The token is
// used unless the string has its own. No error repeats any part of either.
func ParseAddress(text, token string) (Address, error) {
	rest, hasScheme := strings.CutPrefix(text, "sc://")
	parameters := strings.Split(rest, ";")
	server, err := url.Parse("sc://" + strings.TrimSuffix(parameters[0], "/"))
	if !hasScheme || err != nil || server.Hostname() == "" || *server != (url.URL{Scheme: "sc", Host: server.Host}) {
		return Address{}, errors.New("the address of Spark must have the form sc://HOST:PORT")
	}
	a := Address{hostPort: net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), defaultPort)),
		user: defaultUser, token: &token}
	for _, parameter := range parameters[1:] {
		name, value, _ := strings.Cut(parameter, "=")
		value, err := url.PathUnescape(value)
		switch {
		case err != nil, parameter == "":
		case name == "token":
			token = value
		case name == "user_id":
			a.user = value
		case name == "use_ssl":
			a.tls, err = strconv.ParseBool(value)
		default:
			err = errors.ErrUnsupported
		}
		if err != nil {
			return Address{}, errors.New(
				"the address of Spark can end with /;use_ssl=true, ;token=TOKEN and ;user_id=NAME, and nothing else")
		}
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return Address{}, errors.New("the token for Spark must be printable ASCII without spaces")
	}
	// As in Spark's own clients, a token leaves the machine only under TLS.
	ip, _ := netip.ParseAddr(server.Hostname())
	a.tls = a.tls || token != "" && !ip.IsLoopback() && server.Hostname() != "localhost"
	return a, nil
}

// String returns the address without its parameters.
func (a Address) String() string { return "sc://" + a.hostPort }

// redact takes the token out of what a server said.
func (a Address) redact(text string) string {
	if *a.token == "" {
		return text
	}
	return strings.ReplaceAll(text, *a.token, "***")
}
