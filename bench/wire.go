package main

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

const (
	streamedRows = 5_000_000
	roundTrips   = 5000
)

// A trial measures one thing on a connection. With check it also returns a digest of the answer.
type trial func(ctx context.Context, conn *pgconn.PgConn, check bool) (took time.Duration, digest uint64, err error)

// compareWire times the protocol against PostgreSQL's: many rows, and the shortest prepared query.
func compareWire(ctx context.Context, o options) error {
	ours, rival := &server{options: o, threads: o.threads}, &postgres{programs: o.postgres}
	defer ours.stop()
	defer rival.stop()
	if err := errors.Join(ours.start(ctx), rival.start(ctx)); err != nil {
		return err
	}
	query := fmt.Sprint("SELECT * FROM lineitem LIMIT ", streamedRows)
	if _, _, err := stream(query+" / 10", pgtype.TextFormatCode)(ctx, ours.conn, false); err != nil {
		return err
	}
	early := peakMemory(ours.process.Pid)
	if err := rival.load(ctx, "lineitem", ours.conn, query); err != nil {
		return err
	}
	const line = "%-28s %12v %12v %7v\n"
	fmt.Printf("PostgreSQL %s\n\n"+line, rival.conn.ParameterStatus("server_version"), "", "Stagecut",
		"PostgreSQL", "ratio")
	for _, t := range []struct {
		name  string
		trial trial
		unit  time.Duration
	}{
		{"lineitem rows as text", stream(query, pgtype.TextFormatCode), time.Millisecond},
		{"lineitem rows in binary", stream(query, pgtype.BinaryFormatCode), time.Millisecond},
		{"prepared SELECT $1", roundTrip, 100 * time.Nanosecond},
	} {
		best, err := takeTurns(ctx, t.trial, o.runs, ours.conn, rival.conn)
		if err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		fmt.Printf(line, t.name, best[0].Round(t.unit), best[1].Round(t.unit),
			fmt.Sprintf("%.2f", best[0].Seconds()/best[1].Seconds()))
	}
	fmt.Printf("\nStagecut's peak memory: %s after a tenth of the rows, %s at the end\n", formatMemory(early),
		formatMemory(peakMemory(ours.process.Pid)))
	return nil
}

// takeTurns checks in a warm-up that two servers agree, and returns each one's best time.
func takeTurns(
	ctx context.Context, measure trial, runs int, ours, rival *pgconn.PgConn,
) (best [2]time.Duration, err error) {
	var digests [2]uint64
	for run := range runs + 1 {
		for side, conn := range []*pgconn.PgConn{ours, rival} {
			var took time.Duration
			if took, digests[side], err = measure(ctx, conn, run == 0); err != nil {
				return best, err
			}
			if run == 1 || took < best[side] {
				best[side] = took
			}
		}
		if digests[0] != digests[1] {
			return best, errors.New("the answers differ")
		}
	}
	return best, nil
}

// stream reads every row of a query. Its digest does not depend on the order of the rows.
func stream(query string, format int16) trial {
	return func(ctx context.Context, conn *pgconn.PgConn, check bool) (_ time.Duration, digest uint64, err error) {
		began := time.Now()
		result := conn.ExecParams(ctx, query, nil, nil, nil, []int16{format})
		for result.NextRow() {
			sum := uint32(1)
			for i := 0; check && i < len(result.Values()); i++ {
				sum = crc32.Update(sum, crc32.IEEETable, result.Values()[i])
			}
			digest += uint64(sum)
		}
		_, err = result.Close()
		return time.Since(began), digest, err
	}
}

// roundTrip returns the median time of a prepared statement that gives its parameter back.
func roundTrip(ctx context.Context, conn *pgconn.PgConn, _ bool) (_ time.Duration, digest uint64, err error) {
	if _, err := conn.Prepare(ctx, "echo", "SELECT $1", nil); err != nil {
		return 0, 0, err
	}
	times := make([]time.Duration, roundTrips)
	for i := range times {
		began := time.Now()
		// A context that can end would make the driver do more for each query.
		result := conn.ExecPrepared(context.Background(), "echo", [][]byte{[]byte(strconv.Itoa(i))}, nil, nil).Read()
		if times[i] = time.Since(began); result.Err != nil {
			return 0, 0, result.Err
		}
		for _, row := range result.Rows {
			digest += uint64(crc32.ChecksumIEEE(row[0]))
		}
	}
	slices.Sort(times)
	return times[len(times)/2], digest, conn.Deallocate(ctx, "echo")
}
