//go:build !unix

package catalog

import (
	"errors"
	"io"
)

func (OS) Lock(string) (io.Closer, error) { return nil, errors.ErrUnsupported }
