package history

import (
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// LineageStages describes a job by its lineage alone, with a step for each RDD.
func LineageStages(job *fragment.Job) []Stage { return lineageStages(job, job.Metrics()) }

func lineageStages(job *fragment.Job, metrics fragment.Metrics) []Stage {
	cuts := job.Stages()[:len(metrics)]
	writers := map[*lineage.Shuffle]int{}
	stages := make([]Stage, len(cuts))
	for i, cut := range cuts {
		writers[cut.Output] = i
		s, seen := &stages[i], map[*lineage.Node]bool{}
		var walk func(*lineage.Node, int)
		walk = func(node *lineage.Node, depth int) {
			seen[node] = true
			step, inputs := Step{Name: node.Name, Detail: Detail(node.Detail), Depth: depth}, 0
			for _, dependency := range node.Dependencies {
				if wide, ok := dependency.(lineage.Wide); ok {
					step.Reads = append(step.Reads, writers[wide.Boundary()])
				} else if !seen[dependency.Parent()] {
					walk(dependency.Parent(), depth+min(inputs, 1))
					inputs++
				}
			}
			s.Steps = append(s.Steps, step)
		}
		walk(cut.Final, 0)
		if s.StageMetrics = metrics[i]; cut.Output != nil {
			s.Cut = &Cut{Kind: cut.Output.Kind}
		}
	}
	// Only the reader of a shuffle tells what it is for.
	for _, s := range stages {
		for _, step := range s.Steps {
			for _, id := range step.Reads {
				stages[id].Cut.Reason = "for " + step.Name
			}
		}
	}
	return stages
}
