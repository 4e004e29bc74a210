package objstore

import (
	"syscall"
)

func changeTime(status *syscall.Stat_t) int64 { return status.Ctim.Nano() }
