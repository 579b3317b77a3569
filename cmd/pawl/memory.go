package main

import (
	"context"
	"os"
	"runtime/debug"
	"time"

	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/service"
)

const (
	baseMemory, partitionMemory = 288 << 20, 32 << 20
	// subjectMemory is about three times what the embedded server's index takes for a subject. Every
	// collection walks that index, so without room to spare the collector would run all the time.
	subjectMemory = 768
)

// tuneCollector makes Go collect garbage less often while the heap is small, and sets a soft limit for when it is
// large. With Go's defaults, draining a backlog takes twice the memory that it needs. Setting GOGC or GOMEMLIMIT
// turns this off. The limit follows the streams until ctx ends.
func tuneCollector(ctx context.Context, pawl *service.Service) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(200)
	for err := ctx.Err(); err == nil; err = periodic.Sleep(ctx, time.Second) {
		debug.SetMemoryLimit(baseMemory + partitionMemory*int64(pawl.Partitions()) + subjectMemory*pawl.EmbeddedSubjects())
	}
}
