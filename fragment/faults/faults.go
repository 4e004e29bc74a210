// Package faults makes tasks fail and output vanish at random, for tests that
// show that neither changes a result. It is an engine part, not a supported API.
package faults

import (
	"math/rand/v2"

	"github.com/stagecut/stagecut/fragment"
)

// Random returns a value for [fragment.Config.Faults]. With the given probability
// for each, a task fails at its start or midway, loses a map partition of a
// shuffle that its stage reads, and loses a partition that its stage has cached.
// Later attempts are left alone, so that jobs still succeed.
func Random(seed uint64, probability float64) func(stage *fragment.Stage, partition, attempt int) fragment.Fault {
	return func(stage *fragment.Stage, partition, attempt int) fragment.Fault {
		if attempt > 1 {
			return fragment.Fault{}
		}
		random := rand.New(rand.NewPCG(seed, uint64(stage.ID)<<32|uint64(partition)<<1|uint64(attempt)))
		strikes := func() bool { return random.Float64() < probability }
		for _, parent := range stage.Parents {
			if attempt == 0 && parent.Final.Partitions > 0 && strikes() {
				parent.Output.Drop(random.IntN(parent.Final.Partitions))
			}
		}
		for _, node := range stage.Nodes() {
			if node.Cache != nil && node.Partitions > 0 && strikes() {
				node.Cache.Drop(random.IntN(node.Partitions))
			}
		}
		return fragment.Fault{Fail: strikes(), After: random.IntN(1 << random.IntN(5))}
	}
}
