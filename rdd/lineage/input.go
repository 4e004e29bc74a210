package lineage

import "github.com/stagecut/stagecut/internal/column/vector"

// countingInput makes an RDD of batches that starts a stage tell its task of each batch that the stage is done with,
// which is how progress is known. Other RDDs are left as they are: a count for each value would slow them.
func countingInput[T any](node *Node, compute Compute[T]) Compute[T] {
	batches, ok := any(compute).(Compute[*vector.Batch])
	if !ok {
		return compute
	}
	for _, dependency := range node.Dependencies {
		if _, isWide := dependency.(Wide); !isWide {
			return compute
		}
	}
	var counting Compute[*vector.Batch] = func(task *Task, partition int, emit func(*vector.Batch) error) error {
		return batches(task, partition, func(batch *vector.Batch) error {
			rows := batch.Count()
			err := emit(batch)
			task.host.CountInput(rows)
			return err
		})
	}
	return any(counting).(Compute[T])
}
