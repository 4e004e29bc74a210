//go:build !unix

package folder

import "errors"

func (OS) Lock(string, bool) (Lock, error) { return nil, errors.ErrUnsupported }
