package rig

import (
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// tick is the unit of time in /proc.
const tick = 10 * time.Millisecond

// endWithParent keeps a child, even a frozen one, from outliving a run that is killed.
func endWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// processorTime returns what a process and its children, living or ended, have used so far.
func processorTime(pid int) (total time.Duration, _ error) {
	all, err := procfs.AllProcs()
	for _, process := range all {
		stat, ended := process.Stat()
		if ended == nil && (stat.PID == pid || stat.PPID == pid) {
			total += time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * tick
		}
	}
	return total, err
}
