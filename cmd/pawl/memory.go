package main

import (
	"os"
	"runtime/debug"
)

// tuneCollector makes Go collect garbage less often while the heap is small, and sets a soft limit for when it is
// large. With Go's defaults, draining a backlog takes twice the memory that it needs. Setting GOGC or GOMEMLIMIT
// turns this off.
func tuneCollector(partitions int) {
	const base, perPartition = 288 << 20, 32 << 20
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(200)
		debug.SetMemoryLimit(base + perPartition*int64(partitions))
	}
}
