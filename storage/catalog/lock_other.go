//go:build !unix

package catalog

import "errors"

func (OS) Lock(string, bool) (Lock, error) { return nil, errors.ErrUnsupported }
