package connect

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

const (
	service = "/spark.connect.SparkConnectService/"
	// frameHeader is a byte that flags compression, and four that give a message's length.
	frameHeader = 5
	// maxMessageBytes leaves room for one row with a value of the greatest size.
	maxMessageBytes = 1<<30 + 1<<20
)

// call is one gRPC call: an HTTP/2 request whose response is a series of messages and a status.
type call struct {
	ctx      context.Context
	address  Address
	response *http.Response
	buffer   bytes.Buffer
}

func (c *Client) call(ctx context.Context, method string, request message) (*call, error) {
	target := url.URL{Scheme: "http", Host: c.address.hostPort, Path: service + method}
	if c.address.tls {
		target.Scheme = "https"
	}
	body := append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(request))), request...)
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	post.Header = http.Header{"Content-Type": {"application/grpc"}, "Te": {"trailers"}}
	if token := *c.address.token; token != "" {
		post.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := c.transport.RoundTrip(post)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), c.address.unreachable(err))
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, c.address.httpFailure(response.StatusCode)
	}
	return &call{ctx: ctx, address: c.address, response: response}, nil
}

// next returns a message, which lasts until the following call, or io.EOF once the server has reported success.
func (c *call) next() (message, error) {
	var header [frameHeader]byte
	_, err := io.ReadFull(c.response.Body, header[:])
	if errors.Is(err, io.EOF) {
		return nil, c.status()
	}
	size := int64(binary.BigEndian.Uint32(header[1:]))
	if err == nil && (header[0] != 0 || size > maxMessageBytes) {
		err = fmt.Errorf("it sent a message that is compressed, or longer than %d bytes", maxMessageBytes)
	}
	if c.buffer.Reset(); err == nil {
		_, err = io.CopyN(&c.buffer, c.response.Body, size)
	}
	if err != nil {
		return nil, cmp.Or(c.ctx.Err(), c.address.lost(err))
	}
	return c.buffer.Bytes(), nil
}

// status is among the headers if no message was sent.
func (c *call) status() error {
	get := func(name string) string { return cmp.Or(c.response.Trailer.Get(name), c.response.Header.Get(name)) }
	switch code, text := get("Grpc-Status"), get("Grpc-Message"); code {
	case statusOK:
		return io.EOF
	case "":
		return c.address.lost(errors.New("its answer has no status"))
	default:
		if decoded, err := url.PathUnescape(text); err == nil {
			text = decoded
		}
		return cmp.Or(c.ctx.Err(), c.address.failure(code, c.address.redact(text)))
	}
}

func (c *call) close() { c.response.Body.Close() }

// ask makes a call that is answered by one message.
func (c *Client) ask(ctx context.Context, method string, request message) (answer message, err error) {
	call, err := c.call(ctx, method, request)
	if err != nil {
		return nil, err
	}
	defer call.close()
	for {
		received, err := call.next()
		if errors.Is(err, io.EOF) {
			return answer, nil
		} else if err != nil {
			return nil, err
		}
		answer = bytes.Clone(received)
	}
}
