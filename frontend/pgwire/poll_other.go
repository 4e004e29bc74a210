//go:build !unix

package pgwire

import "net"

func withPolling(socket net.Conn) net.Conn { return socket }
