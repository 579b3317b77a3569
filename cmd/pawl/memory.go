package main

import (
	"os"
	"runtime/debug"
)

// tuneCollector lets a small heap grow further between collections, and a large one
// less far: by default, draining a backlog would take twice the memory that it needs.
// Go's own variables have the last word.
func tuneCollector(partitions int) {
	const base, perPartition = 288 << 20, 32 << 20
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(200)
		debug.SetMemoryLimit(base + perPartition*int64(partitions))
	}
}
