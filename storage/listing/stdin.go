package listing

import (
	"context"
)

const stdinPath = "/dev/stdin"

// isStdin reports whether a path stands for the standard input that the statement was given.
func (f *Folder) isStdin(path string) bool {
	return path == stdinPath && !f.config.Confined && f.statement != nil && f.statement.Stdin != nil
}

// findStdin returns it as a file whose bytes are all at hand.
func (f *Folder) findStdin(ctx context.Context) ([]source, error) {
	data, err := f.statement.Stdin()
	if err != nil {
		return nil, err
	}
	s := source{name: stdinPath, isNamed: true}
	s.Path, s.Size, s.Copy = stdinPath, data.Size(), data
	s.format, err = f.sniff(ctx, s)
	return []source{s}, err
}

func (s source) isStdin() bool { return s.Path == stdinPath && s.Copy != nil }
