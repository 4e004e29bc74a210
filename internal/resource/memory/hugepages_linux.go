package memory

import (
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// maxHugeBytes bounds the part of the heap that is marked, since marking it takes time.
const maxHugeBytes = 4 << 30

// preferHugePages asks the kernel to back the heap with 2 MB pages, without which a
// large hash table spends much of its time on address translation. Go has no such
// setting, but it uses the lowest free addresses first and keeps what it has mapped.
// So one large block is allocated, marked, and freed, never having been touched.
func preferHugePages() {
	var system unix.Sysinfo_t
	var space unix.Rlimit
	if unix.Sysinfo(&system) != nil || unix.Getrlimit(unix.RLIMIT_AS, &space) != nil ||
		space.Cur != unix.RLIM_INFINITY {
		return
	}
	block := make([]byte, min(system.Totalram*uint64(system.Unit)/4, maxHugeBytes))
	_ = unix.Madvise(block, unix.MADV_HUGEPAGE) // Only advice; a kernel may be without huge pages.
	debug.FreeOSMemory()
}
