package rig

import "syscall"

// endWithParent is more than macOS offers.
func endWithParent() *syscall.SysProcAttr { return nil }
