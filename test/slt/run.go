package slt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

const tolerance = 1e-9

// Run runs records in new sessions of db, and returns an error for each that does not hold.
func Run(ctx context.Context, db *engine.Database, options engine.SessionOptions, records []Record) []error {
	var failures []error
	sessions := map[string]*engine.Session{}
	for _, record := range records {
		if sessions[record.Session] == nil {
			session, err := db.NewSession(options)
			if err != nil {
				return append(failures, err)
			}
			defer session.Close()
			sessions[record.Session] = session
		}
		if err := record.Check(Execute(ctx, sessions[record.Session], record.SQL)); err != nil {
			failures = append(failures, fmt.Errorf("%d: %s\n%w", record.Line, record.SQL, err))
		}
	}
	return failures
}

// Outcome is what the last statement of some SQL gave.
type Outcome struct {
	Tag     string
	Columns []engine.Column
	// Rows are written as in a file.
	Rows []string
}

// Execute runs SQL as one simple query.
func Execute(ctx context.Context, session *engine.Session, sql string) (Outcome, error) {
	var outcome Outcome
	err := session.Run(ctx, sql, func(result *engine.Result) error {
		outcome = Outcome{Columns: result.Columns}
		fields := make([]string, len(result.Columns))
		for {
			batch, err := result.Next()
			if errors.Is(err, io.EOF) {
				outcome.Tag = result.Tag()
				return nil
			} else if err != nil {
				return err
			}
			for row := range batch.Len {
				for i, column := range batch.Columns {
					if column.IsNull(row) {
						fields[i] = "NULL"
					} else if fields[i] = string(session.Settings().AppendText(nil, result.Columns[i].Type,
						column.Value(row))); fields[i] == "" {
						fields[i] = "(empty)"
					}
				}
				outcome.Rows = append(outcome.Rows, strings.Join(fields, "\t"))
			}
		}
	})
	return outcome, err
}

// Check says how what a statement gave differs from the record, if it does.
func (r Record) Check(got Outcome, err error) error {
	switch {
	case err != nil && sqlerr.From(err).Code == r.Code:
		return nil
	case err != nil:
		return fmt.Errorf("unexpected error %s: %w", sqlerr.From(err).Code, err)
	case r.Code != "":
		return fmt.Errorf("succeeded, want error %s", r.Code)
	case r.Count != "" && !strings.HasSuffix(got.Tag, " "+r.Count):
		return fmt.Errorf("got tag %q, want count %s", got.Tag, r.Count)
	case r.Columns == "":
		return nil
	case len(got.Columns) != len(r.Columns):
		return fmt.Errorf("got %d columns, want %d", len(got.Columns), len(r.Columns))
	case !slices.EqualFunc(got.Rows, r.Rows, r.sameRow):
		return fmt.Errorf("got\n%s\nwant\n%s", strings.Join(got.Rows, "\n"), strings.Join(r.Rows, "\n"))
	}
	return nil
}

func (r Record) sameRow(got, want string) bool {
	gotFields, wantFields := strings.Split(got, "\t"), strings.Split(want, "\t")
	if len(gotFields) != len(r.Columns) || len(wantFields) != len(r.Columns) {
		return got == want
	}
	for i, letter := range r.Columns {
		if gotFields[i] != wantFields[i] && (letter != 'R' || !isClose(gotFields[i], wantFields[i])) {
			return false
		}
	}
	return true
}

func isClose(got, want string) bool {
	x, errX := strconv.ParseFloat(got, 64)
	y, errY := strconv.ParseFloat(want, 64)
	return errX == nil && errY == nil && math.Abs(x-y) <= tolerance*min(math.Abs(x), math.Abs(y))
}
