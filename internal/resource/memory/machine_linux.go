package memory

import (
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func machineBytes() int64 {
	var system unix.Sysinfo_t
	if unix.Sysinfo(&system) != nil {
		return 0
	}
	return withinCgroups(os.DirFS("/"), int64(system.Totalram)*int64(system.Unit))
}

// withinCgroups lowers a size to the limits of the process's control group, and of those above it.
func withinCgroups(root fs.FS, bytes int64) int64 {
	groups, _ := fs.ReadFile(root, "proc/self/cgroup") // Without the file there are none.
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		mount, name := "sys/fs/cgroup", "memory.max"
		if fields[1] != "" {
			mount, name = path.Join(mount, fields[1]), "memory.limit_in_bytes" // version 1
		}
		for folder := path.Join(mount, fields[2]); strings.HasPrefix(folder, mount); folder = path.Dir(folder) {
			text, _ := fs.ReadFile(root, path.Join(folder, name)) // A missing file, like "max", is no limit.
			if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
				bytes = min(bytes, limit)
			}
		}
	}
	return bytes
}
