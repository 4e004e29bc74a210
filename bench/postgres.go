package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

// postgres is a PostgreSQL server of our own: on loopback, in a temporary folder, with a random password.
type postgres struct {
	programs, dir string
	// owner runs the programs if we are root, whom PostgreSQL refuses.
	owner  *syscall.Credential
	server *exec.Cmd
	conn   *pgconn.PgConn
}

// start leaves for stop whatever it has made, even if it fails.
func (p *postgres) start(ctx context.Context) (err error) {
	if p.dir, err = os.MkdirTemp("", "stagecut-bench-"); err != nil {
		return err
	}
	password, passwordFile := rand.Text(), filepath.Join(p.dir, "password")
	if err := os.WriteFile(passwordFile, []byte(password), 0o600); err != nil {
		return err
	}
	if err := p.handOver(p.dir, passwordFile); err != nil {
		return err
	}
	initdb := p.command(ctx, "initdb", "-D", "data", "-U", "postgres", "-A", "scram-sha-256", "--pwfile", passwordFile,
		"-E", "UTF8", "--locale", "C", "--no-sync")
	if out, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", initdb.Path, err, out)
	}
	address, err := freeAddress()
	if err != nil {
		return err
	}
	host, port, _ := net.SplitHostPort(address)
	// The table fits in its buffers, and loading it writes no log.
	p.server = p.command(context.WithoutCancel(ctx), "postgres", "-D", "data", "-h", host, "-p", port, "-k", "",
		"--shared_buffers=1GB",
		"--fsync=off", "--wal_level=minimal", "--max_wal_senders=0", "--autovacuum=off")
	if err := p.server.Start(); err != nil {
		return err
	}
	waiting := server{url: "postgres://postgres:" + password + "@" + address + "/postgres?sslmode=disable"}
	err = waiting.connect(ctx)
	p.conn = waiting.conn
	return err
}

func (p *postgres) handOver(paths ...string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	account, err := user.Lookup("postgres")
	if err != nil {
		return err
	}
	uid, badUID := strconv.Atoi(account.Uid)
	gid, badGID := strconv.Atoi(account.Gid)
	p.owner, err = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(badUID, badGID)
	for _, path := range paths {
		err = errors.Join(err, os.Chown(path, uid, gid))
	}
	return err
}

func (p *postgres) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(p.programs, program), args...)
	cmd.Dir, cmd.SysProcAttr = p.dir, &syscall.SysProcAttr{Credential: p.owner}
	return cmd
}

func (p *postgres) stop() {
	if p.server != nil && p.server.Process != nil {
		_ = p.server.Process.Signal(syscall.SIGQUIT) // Its data is not worth a checkpoint.
		_ = p.server.Wait()
	}
	os.RemoveAll(p.dir)
}

// load makes a table of the rows that a query gives on another server.
func (p *postgres) load(ctx context.Context, table string, from *pgconn.PgConn, query string) error {
	described, err := from.Prepare(ctx, "", query, nil)
	if err != nil {
		return err
	}
	var columns []string
	for _, field := range described.Fields {
		named := p.conn.ExecParams(ctx,
			fmt.Sprintf("SELECT format_type(%d, %d)", field.DataTypeOID, field.TypeModifier), nil, nil, nil, nil).Read()
		if named.Err != nil {
			return named.Err
		}
		columns = append(columns, field.Name+" "+string(named.Rows[0][0]))
	}
	if err := p.conn.Exec(ctx, fmt.Sprintf("BEGIN; CREATE TABLE %s (%s)", table, strings.Join(columns, ", "))).
		Close(); err != nil {
		return err
	}
	in, out := io.Pipe()
	sent := make(chan error)
	go func() {
		buffered := bufio.NewWriterSize(out, 64<<10)
		_, err := from.CopyTo(ctx, buffered, "COPY ("+query+") TO STDOUT (FORMAT binary)")
		out.CloseWithError(errors.Join(err, buffered.Flush()))
		sent <- err
	}()
	_, err = p.conn.CopyFrom(ctx, in, "COPY "+table+" FROM STDIN (FORMAT binary, FREEZE)")
	in.Close()
	return errors.Join(err, <-sent, p.conn.Exec(ctx, "COMMIT; ANALYZE").Close())
}
