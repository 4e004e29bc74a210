package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/stagecut/stagecut/bench/answer"
)

func (o options) againstItself() bool { return o.scaling || o.spark != "" }

// compareWithSpark wants the local engine's rows from Spark, with every digit of each numeric but a quotient.
// The reference checks their order, since it knows which rows tie.
func (c *contest) compareWithSpark(ctx context.Context, q query, reference *answer.Reference) error {
	ctx, cancel := context.WithTimeout(ctx, c.options.timeout)
	defer cancel()
	want, err := c.server.query(ctx, q.text)
	if err != nil {
		return err
	}
	got, err := c.other.query(ctx, q.text)
	if err == nil {
		err = reference.Check(got)
	}
	if err == nil {
		byText := func(a, b answer.Row) int { return slices.Compare(a, b) }
		slices.SortFunc(got.Rows, byText)
		slices.SortFunc(want.Rows, byText)
		err = answer.NewReference(want, func(bool, int) ([]answer.Row, error) { return want.Rows, nil }).Check(got)
	}
	if err != nil {
		return fmt.Errorf("on Spark: %w", err)
	}
	return nil
}
