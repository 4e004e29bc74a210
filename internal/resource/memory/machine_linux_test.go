package memory

import (
	"testing"
	"testing/fstest"
)

func TestCgroupsLowerTheMachinesSize(t *testing.T) {
	for want, files := range map[int64]map[string]string{
		1000: {},
		300: {
			"proc/self/cgroup":             "0::/a/b\n",
			"sys/fs/cgroup/a/b/memory.max": "max\n", "sys/fs/cgroup/a/memory.max": "300\n",
			"sys/fs/cgroup/memory.max": "2000\n",
		},
		400: {
			"proc/self/cgroup": "5:cpu:/x\n4:memory:/hidden\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "400\n",
		},
	} {
		root := fstest.MapFS{}
		for name, text := range files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := withinCgroups(root, 1000); got != want {
			t.Errorf("%v: got %d, want %d", files, got, want)
		}
	}
}
