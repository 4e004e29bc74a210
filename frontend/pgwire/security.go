package pgwire

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/jackc/pgproto3/v2"
	"github.com/xdg-go/scram"

	"github.com/stagecut/stagecut/internal/password"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

const (
	scramMechanism = "SCRAM-SHA-256"
	// boundMechanism also proves that both ends see the same certificate.
	boundMechanism = scramMechanism + "-PLUS"
)

// Security says who may connect. The zero value lets anyone on this machine in.
type Security struct {
	// Password, if not nil, is asked of every client that does not log in as a role with one of its own.
	Password *Password
	// Certificate, if not nil, offers TLS to every client and requires it of remote ones.
	Certificate *tls.Certificate
	// RemoteWithoutPassword allows listening beyond loopback although Password is nil.
	RemoteWithoutPassword bool
}

// ErrExposed is the refusal to listen beyond loopback without a password.
var ErrExposed = errors.New("the address is beyond loopback and there is no password")

// Listen opens a TCP address, unless that would expose the database.
func (s Security) Listen(address string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q: %w", address, err)
	}
	if s.exposes(resolved.AddrPort().Addr()) {
		return nil, fmt.Errorf("refusing to listen on %s: %w", address, ErrExposed)
	}
	return net.Listen("tcp", resolved.String())
}

func (s Security) exposes(address netip.Addr) bool {
	return !address.IsLoopback() && s.Password == nil && !s.RemoteWithoutPassword
}

// Password checks a password, and holds only keys that were derived from it.
type Password struct{ server *scram.Server }

// NewPassword derives the keys. No error of it shows the password.
func NewPassword(text string) (*Password, error) {
	if text == "" {
		return nil, errors.New("the password is empty")
	}
	verifier, err := password.NewVerifier(text)
	if err != nil {
		return nil, err
	}
	return passwordOf(verifier)
}

func passwordOf(verifier string) (*Password, error) {
	keys, _ := password.Keys(verifier) // No proof suits the keys of a damaged one.
	server, err := scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) { return keys, nil })
	return &Password{server}, err
}

// encrypt answers an SSLRequest, and goes on inside TLS.
func (c *conn) encrypt() error {
	if c.in.buffered.Buffered() > 0 {
		// These bytes came in plain text, and must not pass for encrypted ones.
		return violation("received unencrypted data after SSL request")
	}
	if err := c.out.answer('S'); err != nil {
		return err
	}
	socket := tls.Server(c.out.socket, c.server.tls)
	if err := socket.HandshakeContext(c.in.ctx); err != nil {
		c.log.Warn("could not accept a TLS connection", "error", err)
		return net.ErrClosed
	}
	c.in, c.out.socket, c.encrypted = newReceiver(c.in.ctx, socket, maxStartupBytes), socket, true
	return nil
}

// authenticate decides whether a client may start a session, and as which role.
func (c *conn) authenticate(user string) (role uint64, err error) {
	security := c.server.Security
	if security.Certificate != nil && !c.encrypted && !c.client.Addr().IsLoopback() {
		c.log.Warn("refused a remote client that did not use TLS")
		return 0, sqlerr.New(sqlerr.InvalidAuthorization, "a remote client must use TLS").
			WithHint("Connect with sslmode=verify-full or sslmode=require.")
	}
	login, wanted := c.server.db.Login(user, security.Password != nil), security.Password
	if login.Verifier != "" {
		wanted, err = passwordOf(login.Verifier)
	}
	if wanted != nil && err == nil {
		err = c.exchangeProofs(wanted)
	}
	if errors.Is(err, errNotProved) || err == nil && login.IsExpired {
		c.log.Warn("password authentication failed") // The user's name may be a mistyped password.
		return 0, sqlerr.New(sqlerr.InvalidPassword, "password authentication failed for user \"%s\"", user)
	}
	return login.Role, cmp.Or(err, login.Refusal)
}

var errNotProved = errors.New("the client did not prove that it knows the password")

// exchangeProofs runs SCRAM, in which each side shows that it knows the password without sending it.
func (c *conn) exchangeProofs(wanted *Password) error {
	mechanisms, conversation := []string{scramMechanism}, wanted.server.NewConversation()
	if binding, ok := c.channelBinding(); ok {
		mechanisms, conversation = []string{boundMechanism, scramMechanism},
			wanted.server.NewConversationWithChannelBinding(binding)
	}
	first, err := ask[*pgproto3.SASLInitialResponse](c, &pgproto3.AuthenticationSASL{AuthMechanisms: mechanisms},
		pgproto3.AuthTypeSASL)
	if err != nil {
		return err
	}
	binds := strings.HasPrefix(string(first.Data), "p=")
	if !slices.Contains(mechanisms, first.AuthMechanism) || binds != (first.AuthMechanism == boundMechanism) {
		return violation("client selected an invalid SASL authentication mechanism")
	}
	challenge, err := conversation.Step(string(first.Data))
	if err != nil {
		return violation("malformed SCRAM message")
	}
	final, err := ask[*pgproto3.SASLResponse](c, &pgproto3.AuthenticationSASLContinue{Data: []byte(challenge)},
		pgproto3.AuthTypeSASLContinue)
	if err != nil {
		return err
	}
	signature, err := conversation.Step(string(final.Data))
	if err != nil || !conversation.Valid() {
		return errNotProved
	}
	c.out.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(signature)})
	return nil
}

// channelBinding returns the hash of our certificate, if there is TLS and the certificate names a hash function.
func (c *conn) channelBinding() (scram.ChannelBinding, bool) {
	if !c.encrypted || c.server.Certificate.Leaf == nil {
		return scram.ChannelBinding{}, false
	}
	// The library is written for the client's side, where our certificate is the peer's.
	state := tls.ConnectionState{PeerCertificates: []*x509.Certificate{c.server.Certificate.Leaf}}
	binding, err := scram.NewTLSServerEndpointBinding(&state)
	return binding, err == nil
}

// ask sends a step of authentication, and returns the client's answer.
func ask[Answer pgproto3.FrontendMessage](
	c *conn, question pgproto3.BackendMessage, step uint32,
) (answer Answer, err error) {
	c.out.send(question)
	if err := errors.Join(c.out.flush(), c.in.decoder.SetAuthType(step)); err != nil {
		return answer, err
	}
	message, err := c.in.receive()
	if err != nil {
		return answer, err
	}
	answer, ok := message.(Answer)
	if !ok {
		return answer, violation("expected SASL response, got %s", messageName(message))
	}
	return answer, nil
}
