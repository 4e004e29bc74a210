package rdd

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// ErrEmpty is the error of [RDD.Reduce] on an RDD with no elements.
var ErrEmpty = errors.New("rdd: no elements to reduce")

// runJob opens the job of one action, and reports it to ctx's observer once it is over.
func (r *RDD[T]) runJob(ctx context.Context, action string, run func(*fragment.Job) error) (err error) {
	if r.err != nil {
		return r.err
	}
	job := r.context.scheduler.NewJob(ctx)
	record := r.context.record(action, job)
	defer func() {
		job.Close()
		record.End(history.NoRows, err)
		report(ctx, action, job)
	}()
	err = run(job)
	if panicked, ok := errors.AsType[*lineage.PanicError](err); ok {
		return fmt.Errorf("%w\n\n%s", err, panicked.Stack)
	}
	return err
}

// fold runs a job that folds each partition, from a zero A. A failed attempt's result is dropped.
func fold[T, A any](ctx context.Context, r *RDD[T], action string, add func(*A, T) error) ([]A, error) {
	results := make([]A, r.lineage.Partitions)
	return results, r.runJob(ctx, action, func(job *fragment.Job) error {
		return job.Run(r.lineage.Node, nil, func(task *lineage.Task) error {
			var result A
			err := r.lineage.Compute(task, task.Partition, func(value T) error {
				task.Counters.Rows++
				return add(&result, value)
			})
			results[task.Partition] = result
			if errors.Is(err, errEnough) {
				return nil
			}
			return err
		})
	})
}

// Collect returns all elements, in partition order.
func (r *RDD[T]) Collect(ctx context.Context) ([]T, error) {
	partitions, err := fold(ctx, r, "Collect", func(values *[]T, value T) error {
		*values = append(*values, value)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return slices.Concat(partitions...), nil
}

// Count returns the number of elements.
func (r *RDD[T]) Count(ctx context.Context) (int64, error) {
	counts, err := fold(ctx, r, "Count", func(count *int64, _ T) error {
		*count++
		return nil
	})
	if err != nil {
		return 0, err
	}
	var total int64
	for _, count := range counts {
		total += count
	}
	return total, nil
}

// Reduce merges all elements, in order, with merge, which must be associative.
// If there are none it returns [ErrEmpty].
func (r *RDD[T]) Reduce(ctx context.Context, merge func(T, T) T) (T, error) {
	add := func(total *Optional[T], value T) error {
		if total.Valid {
			value = merge(total.Value, value)
		}
		*total = Optional[T]{value, true}
		return nil
	}
	var total Optional[T]
	partials, err := fold(ctx, r, "Reduce", add)
	if err != nil {
		return total.Value, err
	}
	// The last merges are the user's function too, so a panic in them is also an error.
	lineage.Guard(func() error {
		for _, partial := range partials {
			if partial.Valid {
				_ = add(&total, partial.Value)
			}
		}
		if !total.Valid {
			return ErrEmpty
		}
		return nil
	}, func(failure error) { err = failure })
	return total.Value, err
}

// Take returns the first n elements, or all if there are fewer. One task reads
// partitions in turn, and computes nothing beyond the last element that it needs.
func (r *RDD[T]) Take(ctx context.Context, n int) ([]T, error) {
	if n < 0 {
		return nil, fmt.Errorf("rdd: Take: the count must not be negative, but is %d", n)
	}
	if n == 0 || r.err != nil {
		return nil, r.err
	}
	whole := &RDD[T]{context: r.context, lineage: lineage.Merge("Take", r.lineage, 1)}
	taken, err := fold(ctx, whole, "Take", func(values *[]T, value T) error {
		if *values = append(*values, value); len(*values) == n {
			return errEnough
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return slices.Concat(taken...), nil
}

// All returns an iterator over the elements in partition order. Each use runs a
// job, which keeps a bounded way ahead of the loop and stops when the loop does.
// If it fails, its error is the last thing yielded.
func (r *RDD[T]) All(ctx context.Context) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if err := r.runJob(ctx, "All", func(job *fragment.Job) error { return r.stream(job, yield) }); err != nil {
			var zero T
			yield(zero, err)
		}
	}
}

// stream hands values over in chunks, so that its lock is not taken for each.
func (r *RDD[T]) stream(job *fragment.Job, yield func(T, error) bool) error {
	const chunkValues, bufferedChunks = 256, 256
	chunks := &lineage.RDD[[]T]{Node: r.lineage.Node,
		Compute: func(task *lineage.Task, partition int, emit func([]T) error) error {
			var chunk []T
			err := r.lineage.Compute(task, partition, func(value T) error {
				if chunk = append(chunk, value); len(chunk) < chunkValues {
					return nil
				}
				full := chunk
				chunk = chunk[:0]
				return emit(full)
			})
			if err != nil {
				return err
			}
			return emit(chunk)
		}}
	stream := fragment.NewStream(job, chunks,
		fragment.Buffer[[]T]{Values: bufferedChunks, Keep: func(chunk []T) ([]T, exchange.Size) {
			chunk = slices.Clone(chunk)
			return chunk, exchange.Size{Rows: int64(len(chunk)), Bytes: bytesOf(chunk)}
		}})
	defer stream.Close()
	for {
		chunk, err := stream.Next()
		if err == io.EOF { //nolint:errorlint // a task's error may wrap io.EOF, and is no end
			return nil
		} else if err != nil {
			return err
		}
		for _, value := range chunk {
			if !yield(value, nil) {
				return nil
			}
		}
	}
}

// SaveAsTextFile creates dir, which must not exist, and writes each partition to
// a file in it, part-00000 and so on, one element to a line as [fmt.Println] would.
// An empty file, _SUCCESS, comes last. If the job fails, dir is removed.
func (r *RDD[T]) SaveAsTextFile(ctx context.Context, dir string) error {
	return r.runJob(ctx, "SaveAsTextFile", func(job *fragment.Job) error {
		if err := os.MkdirAll(filepath.Dir(filepath.Clean(dir)), 0o777); err != nil {
			return err
		}
		if err := os.Mkdir(dir, 0o777); err != nil {
			return err
		}
		err := job.Run(r.lineage.Node, nil, func(task *lineage.Task) error {
			return r.savePartition(task, filepath.Join(dir, fmt.Sprintf("part-%05d", task.Partition)))
		})
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, "_SUCCESS"), nil, 0o666)
		}
		if err != nil {
			return errors.Join(err, os.RemoveAll(dir))
		}
		return nil
	})
}

func (r *RDD[T]) savePartition(task *lineage.Task, path string) (err error) {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	out := bufio.NewWriterSize(file, chunkBytes)
	err = r.lineage.Compute(task, task.Partition, func(value T) error {
		task.Counters.Rows++
		_, err := fmt.Fprintln(out, value)
		return err
	})
	if err != nil {
		return err
	}
	return out.Flush()
}
