package pgwire_test

import (
	"encoding/binary"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/stagecut/stagecut/frontend/pgwire"
)

func TestFullServerRefusesClientsButHearsCancels(t *testing.T) {
	s := startWith(t, pgwire.Options{MaxConnections: 2}, nil)
	leaving, busy := s.connect(t), s.connect(t)
	busy.busy()
	if got := s.login(t, "sslmode=disable"); got != "53300" {
		t.Errorf("a third client got %s", got)
	}
	s.cancel(t, busy.key)
	if got := busy.answer(); !strings.HasSuffix(got, "ERROR 57014; Ready I") {
		t.Error(got)
	}
	leaving.expect("closed", &pgproto3.Terminate{})
	s.connect(t).expect(selectOne, query("SELECT 1"))
}

func TestSilentSocketsKeepNobodyOut(t *testing.T) {
	s := startWith(t, pgwire.Options{MaxConnections: 1, StartupTimeout: time.Hour}, nil)
	// The answer shows that the server has counted this one before the others.
	oldest := s.dial(t)
	oldest.write(startup(1234, 5680))
	_, err := oldest.socket.Read(make([]byte, 1))
	must(t, err)
	for range 300 {
		s.dial(t)
	}
	oldest.expect("FATAL 53300; closed")
	s.connect(t).expect(selectOne, query("SELECT 1"))
}

func TestStoppingLetsExchangesFinish(t *testing.T) {
	s := startWith(t, pgwire.Options{DrainTimeout: time.Hour}, nil)
	idle, inTransaction, copying, pipelining := s.connect(t), s.connect(t), s.connect(t), s.connect(t)
	idle.expect("CREATE TABLE; Ready I", query("CREATE TABLE t (a int)"))
	inTransaction.expect("BEGIN; INSERT 0 1; Ready T", query("BEGIN; INSERT INTO t VALUES (1)"))
	copying.expect("CopyInResponse", query("COPY t FROM STDIN"))
	pipelining.send(&pgproto3.Parse{Query: "INSERT INTO t VALUES (2)"}, &pgproto3.Flush{})
	pipelining.next()
	s.dial(t)

	var stopping sync.WaitGroup
	stopping.Go(s.stop)
	idle.expect("FATAL 57P01; closed")
	inTransaction.expect("FATAL 57P01; closed")
	copying.expect("COPY 1; Ready I", &pgproto3.CopyData{Data: []byte("3\n")}, &pgproto3.CopyDone{})
	copying.expect("FATAL 57P01; closed")
	pipelining.expect("BindComplete; INSERT 0 1; Ready I", &pgproto3.Bind{}, &pgproto3.Execute{}, syncing)
	pipelining.expect("FATAL 57P01; closed")
	stopping.Wait()
}

func TestLargestMessage(t *testing.T) {
	const limit = 256 << 20
	// Data for a COPY that has ended is read and dropped.
	copyData := func(size uint32) string { return string(binary.BigEndian.AppendUint32([]byte{'d'}, 4+size)) }
	c, megabyte := startServer(t).connect(t), strings.Repeat("x", 1<<20)
	if !testing.Short() {
		c.write(copyData(limit))
		for range limit >> 20 {
			c.write(megabyte)
		}
		c.expect(selectOne, query("SELECT 1"))
	}
	c.write(copyData(limit+1) + megabyte)
	c.expect("FATAL 54000; closed")
}

// faultyListener gives sockets whose writes panic at a word, as a fault in encoding a row would.
type faultyListener struct{ net.Listener }

func (l faultyListener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	return faultySocket{socket}, err
}

type faultySocket struct{ net.Conn }

func (s faultySocket) Write(p []byte) (int, error) {
	if strings.Contains(string(p), "poison") {
		panic("a fault")
	}
	return s.Conn.Write(p)
}

func TestPanicEndsOnlyItsConnection(t *testing.T) {
	s := startOn(t, pgwire.Options{MaxConnections: 2}, func(l net.Listener) net.Listener { return faultyListener{l} })
	other := s.connect(t)
	s.connect(t).expect("FATAL XX000; closed", query("SELECT 'poison'"))
	other.expect(selectOne, query("SELECT 1"))
	s.connect(t).expect(selectOne, query("SELECT 1"))
}
