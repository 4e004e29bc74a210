//go:build !linux && !darwin

package memory

func machineBytes() int64 { return 0 }
