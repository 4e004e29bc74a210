package report

import (
	"fmt"
	"slices"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/display"
)

const (
	// A shuffle is skewed if a partition is this many times the median, and large enough to matter.
	skewRatio = 3
	skewBytes = 1 << 20

	maxBars     = 64
	chartWidth  = 256
	chartHeight = 36
)

// spread is how a shuffle's bytes fall into its partitions.
type spread struct {
	Largest             int
	Most, Median, total int64
}

func partitioned(s *stage) bool {
	return s.Cut != nil && s.Cut.Kind != exchange.Broadcast && len(s.Buckets) > 1
}

func spreadOf(s *stage) (sp spread) {
	if !partitioned(s) {
		return sp
	}
	bytes := make([]int64, len(s.Buckets))
	for i, bucket := range s.Buckets {
		bytes[i], sp.total = bucket.Bytes, sp.total+bucket.Bytes
	}
	sp.Most = slices.Max(bytes)
	sp.Largest = slices.Index(bytes, sp.Most)
	slices.Sort(bytes)
	sp.Median = bytes[(len(bytes)-1)/2]
	return sp
}

func (sp spread) skewed() bool { return sp.Most >= max(skewBytes, skewRatio*sp.Median) }

// Ratio returns the largest partition over the median one.
func (sp spread) Ratio() string { return times(float64(sp.Most), float64(sp.Median)) }

// sizes is a stage's row in the table, with a bar chart of the shuffle that it writes.
type sizes struct {
	*stage
	spread
	Skewed bool
	Bars   []bar
	// Instead says why there are no bars.
	Instead string
}

type bar struct {
	X, Y, Width, Height float64
	Hot                 bool
	Tip                 string
}

var undivided = map[exchange.Kind]string{
	exchange.Broadcast: "every reader gets it all", exchange.Range: "not divided",
	exchange.Hash: "one partition", exchange.RoundRobin: "one partition", exchange.Single: "one partition",
}

func drawSizes(r *run) (rows []sizes) {
	for _, s := range r.Stages {
		row := sizes{stage: s, spread: spreadOf(s)}
		if row.Skewed = row.skewed(); row.Most > 0 {
			row.Bars = bars(s.Buckets, row.spread)
		} else if s.Cut != nil && s.Rows > 0 {
			row.Instead = undivided[s.Cut.Kind]
		}
		rows = append(rows, row)
	}
	return rows
}

// bars has one for each partition or, if they are too many, for the largest of each few.
func bars(buckets []exchange.Size, sp spread) (bars []bar) {
	each := (len(buckets) + maxBars - 1) / maxBars
	pitch := min(chartWidth/float64((len(buckets)+each-1)/each), 24)
	for first := 0; first < len(buckets); first += each {
		shown := first
		for i := first; i < min(first+each, len(buckets)); i++ {
			if buckets[i].Bytes > buckets[shown].Bytes {
				shown = i
			}
		}
		size := buckets[shown]
		tip := fmt.Sprintf("Partition %d: %s", shown, display.Bytes(size.Bytes))
		if size.Rows > 0 {
			tip += ", " + counted(size.Rows, "row")
		}
		added := newBar(len(bars), pitch, float64(size.Bytes)/float64(sp.Most), chartHeight, tip)
		added.Hot = spread{Most: size.Bytes, Median: sp.Median}.skewed()
		bars = append(bars, added)
	}
	return bars
}

// newBar returns one that has a share of its chart's height, and is never too small to be seen.
func newBar(index int, pitch, share, chart float64, tip string) bar {
	height := max(share*chart, 1)
	return bar{X: float64(index) * pitch, Y: chart - height, Width: pitch - min(pitch/4, 2), Height: height, Tip: tip}
}
