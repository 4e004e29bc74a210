// Package fragment cuts lineage into stages and runs them. Start with cut.go.
//
// A [Scheduler] has a fixed number of slots, which its [Job]s share. A job runs
// stages; a stage runs one task for each partition; and a task holds a slot
// only while it computes.
//
// It is an engine part, not a supported API.
package fragment

import (
	"slices"

	"github.com/stagecut/stagecut/rdd/lineage"
)

// Stage is a group of RDDs joined by narrow dependencies. One task computes a
// partition of them all in a single pass.
type Stage struct {
	ID int
	// Final is the RDD whose partitions the stage's tasks compute.
	Final *lineage.Node
	// Output is the shuffle that a ShuffleMapStage writes. It is nil in the ResultStage.
	Output *lineage.Shuffle
	// Parents write the shuffles that this stage reads, and finish before it starts.
	Parents []*Stage
}

// Kind returns "ShuffleMapStage" or "ResultStage".
func (s *Stage) Kind() string {
	if s.Output == nil {
		return "ResultStage"
	}
	return "ShuffleMapStage"
}

// Cut returns the stages that compute final, parents before children and the
// ResultStage last. It runs nothing.
//
// It walks back from final. A narrow dependency stays in the stage; a shuffle
// starts another, once however many RDDs read it. So N shuffles give N+1 stages.
func Cut(final *lineage.Node) []*Stage {
	var g graph
	g.cut(final, nil)
	return g.stages
}

// graph is the stages cut so far. A running job keeps one and adds to it.
type graph struct {
	stages []*Stage
}

// cut adds the stage that ends in final, after those that it reads.
func (g *graph) cut(final *lineage.Node, output *lineage.Shuffle) *Stage {
	stage := &Stage{Final: final, Output: output}
	for _, shuffle := range inputs(final, func(*lineage.Node) bool { return true }) {
		stage.Parents = append(stage.Parents, g.writer(shuffle))
	}
	stage.ID = len(g.stages)
	g.stages = append(g.stages, stage)
	return stage
}

// writer returns the one stage that writes a shuffle, cutting it if it is new.
func (g *graph) writer(shuffle *lineage.Shuffle) *Stage {
	for _, stage := range g.stages {
		if stage.Output == shuffle {
			return stage
		}
	}
	return g.cut(shuffle.Of, shuffle)
}

// inputs returns the shuffles that are reached from final by narrow
// dependencies alone, going through only the RDDs that enter accepts.
func inputs(final *lineage.Node, enter func(*lineage.Node) bool) []*lineage.Shuffle {
	var shuffles []*lineage.Shuffle
	seen := map[*lineage.Node]bool{}

	var walk func(*lineage.Node)
	walk = func(node *lineage.Node) {
		if seen[node] || !enter(node) {
			return
		}
		seen[node] = true
		for _, dependency := range node.Dependencies {
			if wide, ok := dependency.(lineage.Wide); !ok {
				walk(dependency.Parent())
			} else if !slices.Contains(shuffles, wide.Boundary()) {
				shuffles = append(shuffles, wide.Boundary())
			}
		}
	}
	walk(final)
	return shuffles
}

// Nodes returns the RDDs that are fused in the stage, Final first.
func (s *Stage) Nodes() []*lineage.Node {
	var nodes []*lineage.Node
	inputs(s.Final, func(node *lineage.Node) bool {
		nodes = append(nodes, node)
		return true
	})
	return nodes
}
