package rdd

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"github.com/stagecut/stagecut/rdd/lineage"
)

// Parallelize returns an RDD of a copy of values, cut into even runs: by
// default one for each thread.
func Parallelize[T any](c *Context, values []T, options ...Option) *RDD[T] {
	s, err := resolve(options)
	if err != nil {
		return invalid[T](c, "Parallelize", err)
	}
	n := cmp.Or(s.partitions, c.scheduler.Threads())
	values = slices.Clone(values)
	compute := func(task *lineage.Task, partition int, emit func(T) error) error {
		return emitAll(task, values[partition*len(values)/n:(partition+1)*len(values)/n], emit)
	}
	return &RDD[T]{context: c, lineage: lineage.New(lineage.Node{Name: "Parallelize", Partitions: n}, compute)}
}

const (
	// splitBytes is the most text that a partition gets by default.
	splitBytes = 32 << 20
	// chunkBytes is how much text is read at once. Its lines share one allocation.
	chunkBytes = 64 << 10
)

// TextFile returns the lines of an uncompressed file, without their "\n" or
// "\r\n". Given a directory it reads the files in it by name, except those that
// begin with "." or "_". Partitions hold about equal bytes: by default at most
// 32 MiB, and there are equally many for each thread.
//
// A line shares memory with its neighbours. To keep a few out of many, use
// [strings.Clone].
func TextFile(c *Context, path string, options ...Option) *RDD[string] {
	s, err := resolve(options)
	if err != nil {
		return invalid[string](c, "TextFile", err)
	}
	files, total, err := listText(path)
	if err != nil {
		return invalid[string](c, "TextFile", err)
	}
	threads := int64(c.scheduler.Threads())
	n := cmp.Or(int64(s.partitions), (total/(splitBytes*threads)+1)*threads)
	compute := func(task *lineage.Task, partition int, emit func(string) error) error {
		emit = paced(task, emit)
		from, to := int64(partition)*total/n, int64(partition+1)*total/n
		for _, file := range files {
			if err := file.readLines(max(from-file.offset, 0), min(to-file.offset, file.size), emit); err != nil {
				return err
			}
		}
		return nil
	}
	return &RDD[string]{context: c, lineage: lineage.New(lineage.Node{Name: "TextFile", Partitions: int(n)}, compute)}
}

// textFile is one file of an input, at an offset in all of them laid end to end.
type textFile struct {
	path         string
	offset, size int64
}

func listText(path string) (files []textFile, total int64, err error) {
	paths := []string{path}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, 0, err
		}
		paths = nil
		for _, entry := range entries {
			if name := entry.Name(); name[0] != '.' && name[0] != '_' {
				paths = append(paths, filepath.Join(path, name))
			}
		}
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return nil, 0, err
		case !info.Mode().IsRegular():
			return nil, 0, fmt.Errorf("%s is not a regular file", path)
		case slices.Contains([]string{".gz", ".bz2", ".zst", ".xz", ".lz4", ".snappy"}, filepath.Ext(path)):
			return nil, 0, fmt.Errorf("%s is compressed, which is not supported", path)
		}
		files = append(files, textFile{path, total, info.Size()})
		total += info.Size()
	}
	return files, total, nil
}

// readLines emits the lines that begin at an offset in [from, to).
func (f textFile) readLines(from, to int64, emit func(string) error) error {
	if from >= to {
		return nil
	}
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer file.Close()

	// Starting a byte early makes the first line, whole or not, one that began before from.
	for at := max(from-1, 0); at < to; {
		chunk, err := f.readChunk(file, at)
		if err != nil {
			return err
		}
		for len(chunk) > 0 && at < to {
			line, rest := chunk, ""
			if end := strings.IndexByte(chunk, '\n'); end >= 0 {
				line, rest = strings.TrimSuffix(chunk[:end], "\r"), chunk[end+1:]
			}
			if at == 0 {
				line = strings.TrimPrefix(line, "\ufeff")
			}
			if at >= from {
				if err := emit(line); err != nil {
					return err
				}
			}
			at, chunk = at+int64(len(chunk)-len(rest)), rest
		}
	}
	return nil
}

// readChunk returns text from an offset up to the end of some line.
func (f textFile) readChunk(file *os.File, at int64) (string, error) {
	for size := int64(chunkBytes); ; size *= 2 {
		buf := make([]byte, min(size, f.size-at))
		if _, err := file.ReadAt(buf, at); err == io.EOF {
			return "", fmt.Errorf("%s has shrunk since TextFile was called", f.path)
		} else if err != nil {
			return "", err
		}
		if at+int64(len(buf)) < f.size {
			buf = buf[:bytes.LastIndexByte(buf, '\n')+1]
		}
		if len(buf) > 0 {
			return unsafe.String(&buf[0], len(buf)), nil // buf is never written again
		}
	}
}
