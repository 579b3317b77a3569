package rig

import (
	"syscall"
	"time"
)

// endWithParent is more than macOS offers.
func endWithParent() *syscall.SysProcAttr { return nil }

// processorTime is measured only on Linux.
func processorTime(int) (time.Duration, error) { return 0, nil }
