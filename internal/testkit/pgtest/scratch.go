package pgtest

import (
	"io"
	"os"
	"os/exec"
	"syscall"
)

// janitorScript retries because a server that is still shutting down may
// write another file.
const janitorScript = `
trap '' HUP INT TERM
read -r _
for _ in 1 2 3 4 5 6 7 8 9 10; do rm -rf -- "$1" && exit; sleep 1; done`

// scratch is a temporary folder that goes away however the test binary ends:
// a janitor process removes it when its pipe closes.
type scratch struct {
	path    string
	janitor *exec.Cmd
	pipe    io.Closer
}

// memoryFolder returns a folder that is kept in memory, or "" if there is none to use. Each test copies and
// drops a database of some hundred files, which is several times faster there. A container's is often too small.
func memoryFolder() string {
	const path, needed = "/dev/shm", 8 << 30
	var stat syscall.Statfs_t
	if os.Getenv("TMPDIR") != "" || syscall.Statfs(path, &stat) != nil || stat.Bavail*uint64(stat.Bsize) < needed {
		return ""
	}
	return path
}

// newScratch makes a folder in parent or, if that is empty, in the usual place for temporary files.
func newScratch(parent string) (*scratch, error) {
	path, err := os.MkdirTemp(parent, "pawl-pgtest-")
	if err != nil {
		return nil, err
	}
	s := &scratch{path: path, janitor: exec.Command("/bin/sh", "-c", janitorScript, "pawl-pgtest-janitor", path)}
	s.janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if s.pipe, err = s.janitor.StdinPipe(); err != nil {
		return nil, err
	}
	return s, s.janitor.Start()
}

func (s *scratch) remove() {
	_ = s.pipe.Close()
	_ = s.janitor.Wait()
}
