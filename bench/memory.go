package main

import (
	"fmt"
	"os"
	"strings"
)

// peakMemory returns the most bytes that a live process has had resident, or 0
// where the system does not say. A child's rusage will not do: it starts from
// its parent's peak, which here is DuckDB's.
func peakMemory(pid int) int64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int64
	if _, err := fmt.Sscan(rest, &kibibytes); err != nil {
		return 0
	}
	return kibibytes << 10
}

func formatMemory(bytes int64) string {
	if bytes == 0 {
		return "unknown"
	}
	return fmt.Sprintf("%.0f MB", float64(bytes)/1e6)
}
