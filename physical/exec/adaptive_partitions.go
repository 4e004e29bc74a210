package exec

import (
	"fmt"
	"slices"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/physical/operator/join"
	"github.com/stagecut/stagecut/physical/operator/rowwise"
	"github.com/stagecut/stagecut/physical/operator/scan"
	"github.com/stagecut/stagecut/physical/operator/shuffle"
	"github.com/stagecut/stagecut/physical/plan"
)

const (
	// taskBatches is enough work to make the cost of starting a task negligible.
	taskBatches = 16
	// skewFactor is how many times the median a partition must be to be split.
	skewFactor = 3
)

// taskRows returns how many of a total of rows make a good task. A few rows can be
// much work further on, so every thread gets some if there is a batch for each.
func (d *distributor) taskRows(total int64) int64 {
	batch := int64(d.settings.BatchRows)
	return min(max(total/int64(d.settings.Threads)+1, batch), taskBatches*batch)
}

func (d *distributor) readersOf(rows int64) int {
	return int(min(rows/d.taskRows(rows)+1, int64(d.settings.parallelism())))
}

// bucketRows returns the rows in each bucket of a finished Exchange.
func bucketRows(source *shuffle.Exchange) []int64 {
	rows := make([]int64, source.Shuffle.Buckets)
	for bucket := range rows {
		rows[bucket] = source.Shuffle.Size(source.Shuffle.Bucket(bucket)).Rows
	}
	return rows
}

func sum(rows []int64) (total int64) {
	for _, n := range rows {
		total += n
	}
	return total
}

// mergePartitions lets each task of the stage that ends in n read several small partitions.
// Shuffles that are joined partition by partition are merged alike, so equal keys still meet.
func (d *distributor) mergePartitions(n *plan.Node) {
	reads, free := d.tiedReads(n)
	if !free || len(reads) == 0 {
		return
	}
	first := shuffle.Source(reads[0])
	rows := make([]int64, first.Shuffle.Buckets)
	for _, read := range reads {
		for bucket, count := range bucketRows(shuffle.Source(read)) {
			rows[bucket] += count
		}
	}
	total := sum(rows)
	merged := mergeRuns(rows, d.taskRows(total))
	if first.Kind == exchange.Range {
		merged = make([]shuffle.Slice, min(total/d.taskRows(total)+1, int64(first.Partitions)))
	}
	if len(merged) == first.Partitions {
		return
	}
	for _, read := range reads {
		read.Op = &shuffle.Read{Slices: merged}
		read.Adapted = fmt.Sprintf("merged %d small partitions into %d", first.Partitions, len(merged))
	}
}

// mergeRuns returns runs of buckets, each closed once it has target rows.
func mergeRuns(rows []int64, target int64) (runs []shuffle.Slice) {
	var held int64
	for bucket, count := range rows {
		if bucket == 0 || count > 0 && held > 0 && (held >= target || count >= target) {
			runs, held = append(runs, shuffle.Slice{FromBucket: bucket, Parts: 1}), 0
		}
		runs[len(runs)-1].ToBucket, held = bucket+1, held+count
	}
	return runs
}

// tiedReads returns the Reads whose partitions are n's, and whether nothing else fixes their number.
func (d *distributor) tiedReads(n *plan.Node) (reads []*plan.Node, free bool) {
	switch op := n.Op.(type) {
	case *shuffle.Read:
		if op.Broadcast {
			return nil, true
		}
		return []*plan.Node{n}, !op.Scattered && !shuffle.Source(n).Pinned
	case rowwise.Union:
		for _, input := range n.Inputs {
			d.mergePartitions(input)
		}
		return nil, false
	case *scan.Scan, *shuffle.Coalesce:
		return nil, false
	}
	free = len(n.Inputs) > 0
	for _, input := range n.Inputs {
		more, alsoFree := d.tiedReads(input)
		reads, free = append(reads, more...), free && alsoFree
	}
	return reads, free
}

// splitSkew divides the oversized partitions of a shuffle join among several tasks, each of which
// reads all of that partition from the other side. Equal keys are then no longer together, so
// it is done before the join's distribution is worked out, and what is above may need an Exchange.
func (d *distributor) splitSkew(n *plan.Node) {
	op, ok := n.Op.(*join.Join)
	if !ok || op.Method.Kind != exchange.Hash || d.settings.Threads == 1 {
		return
	}
	var rows [2][]int64
	for side, input := range n.Inputs {
		if !d.finished[shuffle.Source(input)] {
			return
		}
		rows[side] = bucketRows(shuffle.Source(input))
	}
	both := make([]int64, len(rows[join.Left]))
	for bucket := range both {
		both[bucket] = rows[join.Left][bucket] + rows[join.Right][bucket]
	}
	median := slices.Sorted(slices.Values(both))[(len(both)-1)/2]
	target := max(median, sum(both)/int64(d.settings.parallelism()), int64(taskBatches*d.settings.BatchRows)/4)

	var reads [2]shuffle.Read
	var shares []join.Share
	skewed := 0
	for bucket, size := range both {
		larger := join.Left
		if rows[join.Right][bucket] > rows[join.Left][bucket] && op.Splittable(join.Right) {
			larger = join.Right
		}
		whole, parts := shuffle.Slice{FromBucket: bucket, ToBucket: bucket + 1, Parts: 1}, 1
		if size > skewFactor*median && rows[larger][bucket] >= 2*target && op.Splittable(larger) {
			parts, skewed = int(rows[larger][bucket]/target), skewed+1
		}
		tasks := op.Split(larger, parts)
		reads[larger].Slices = slices.Concat(reads[larger].Slices, whole.Split(parts),
			slices.Repeat([]shuffle.Slice{whole}, len(tasks)-parts))
		reads[larger.Other()].Slices = append(reads[larger.Other()].Slices,
			slices.Repeat([]shuffle.Slice{whole}, len(tasks))...)
		shares = append(shares, tasks...)
	}
	if skewed == 0 {
		return
	}
	op.Shares = shares
	for side, input := range n.Inputs {
		reads[side].Scattered = true
		input.Op = &reads[side]
		input.Adapted = fmt.Sprintf("split %d skewed of %d partitions, making %d", skewed, len(both),
			len(reads[side].Slices))
		d.derive(input)
	}
}
