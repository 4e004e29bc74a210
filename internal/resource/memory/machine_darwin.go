package memory

import "golang.org/x/sys/unix"

func machineBytes() int64 {
	bytes, _ := unix.SysctlUint64("hw.memsize") // A failure gives 0, for unknown.
	return int64(bytes)
}
