package rig

import "syscall"

// endWithParent keeps a child, even a frozen one, from outliving a run that is killed.
func endWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
