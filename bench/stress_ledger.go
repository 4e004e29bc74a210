package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
)

// The writing half of a soak: transfers between accounts, each with a row in a journal.
const (
	accounts     = 10_000
	createLedger = `CREATE TABLE accounts (id int PRIMARY KEY, balance bigint NOT NULL);
		INSERT INTO accounts SELECT i, 0 FROM generate_series(0, 9999) i;
		CREATE TABLE journal (payer int, payee int, amount int);`
	dropLedger = "DROP TABLE accounts, journal;"
	// unbalanced counts the accounts that disagree with the journal.
	unbalanced = `SELECT count(*) FROM accounts LEFT JOIN (SELECT id, sum(amount) AS total FROM
		(SELECT payee AS id, amount FROM journal UNION ALL SELECT payer, -amount FROM journal) moves GROUP BY id) totals
		USING (id) WHERE balance <> coalesce(total, 0)`

	committed            = "transfers committed"
	serializationFailure = "40001"
)

func (c *crowd) transfer(ctx context.Context, conn *pgconn.PgConn, random *rand.Rand) error {
	ctx, stop := context.WithTimeout(ctx, c.options.timeout)
	defer stop()
	payer := random.IntN(accounts - 1)
	err := conn.Exec(ctx, fmt.Sprintf(`BEGIN;
		UPDATE accounts SET balance = balance - %[3]d WHERE id = %[1]d;
		UPDATE accounts SET balance = balance + %[3]d WHERE id = %[2]d;
		INSERT INTO journal VALUES (%[1]d, %[2]d, %[3]d);
		COMMIT`, payer, payer+1+random.IntN(accounts-1-payer), random.IntN(1000))).Close()
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == serializationFailure {
		c.count("transfers that lost a race")
		return conn.Exec(ctx, "ROLLBACK").Close()
	}
	if err == nil {
		c.count(committed)
	}
	return err
}

func (c *crowd) checkLedger(ctx context.Context, s *server) error {
	ctx, stop := context.WithTimeout(ctx, c.options.timeout)
	defer stop()
	c.count("checks of the balances")
	return s.expect(ctx, unbalanced, 0)
}

// closeLedger checks that the journal has every transfer that was acknowledged, and no other.
func (c *crowd) closeLedger(ctx context.Context, s *server) error {
	return errors.Join(c.checkLedger(ctx, s), s.expect(ctx, "SELECT count(*) FROM journal", c.outcomes[committed]),
		s.conn.Exec(ctx, dropLedger).Close())
}

func (s *server) expect(ctx context.Context, query string, want int) error {
	got, err := s.query(ctx, query)
	if err == nil && got.Rows[0][0] != strconv.Itoa(want) {
		return fmt.Errorf("%s gave %s, want %d", query, got.Rows[0][0], want)
	}
	return err
}
