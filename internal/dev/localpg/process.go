package localpg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const pollInterval = 10 * time.Millisecond

// watchdogScript reads process ids from a pipe until the parent closes it or
// dies, then ends the last one. An empty line calls it off. SIGQUIT is
// PostgreSQL's immediate shutdown, which loses no commit.
const watchdogScript = `
trap '' HUP INT TERM
while read -r line; do pid=$line; done
[ -z "$pid" ] || { kill -s QUIT -- "-$pid"; kill -s CONT -- "-$pid"; }`

// launchScript gives its id to the watchdog before it becomes the program, so
// there is no moment at which the parent's death would go unnoticed. It
// inherits 3, the data folder; 4, runningFile; 5, the watchdog's pipe; and 6,
// an input file.
const launchScript = `ulimit -c 0; echo $$ >&4 && echo $$ >&5 && exec "$@" 5>&-`

const inputPath = "/dev/fd/6"

// process is initdb or a postmaster, with its watchdog. No goroutine waits for
// it: its id cannot be reused before we reap it, so signals never go astray.
type process struct {
	pid      int
	status   *syscall.WaitStatus // set once reaped
	folder   folder
	watchdog *exec.Cmd
	leash    *os.File // the watchdog's pipe
}

// spawn runs one of PostgreSQL's programs on a data folder. The caller must
// end with kill, even if the program exits by itself.
func (s *Server) spawn(program, data string, input *os.File, args ...string) (*process, error) {
	dir, err := os.Open(s.folder.path(data))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	dataPath := dir.Name()
	if s.account.isOther() {
		if dataPath, err = pathForAccount(s.account, dataPath); err != nil {
			return nil, err
		}
	}
	running, err := s.folder.claimRunning()
	if err != nil {
		return nil, err
	}
	defer running.Close()
	// One earlier log is kept: it tells why a restart was needed.
	_ = os.Rename(s.folder.path(logFile), s.folder.path(logFile+".1"))
	log, err := os.OpenFile(s.folder.path(logFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	p := &process{folder: s.folder}
	if err := p.startWatchdog(); err != nil {
		return nil, err
	}
	args = append([]string{"-c", launchScript, program, filepath.Join(s.binDir, program), "-D", dataPath}, args...)
	cmd := s.account.confine(exec.Command("/bin/sh", args...))
	cmd.Stdout, cmd.Stderr = log, log
	cmd.ExtraFiles = []*os.File{dir, running, p.leash, input}
	if err := cmd.Start(); err != nil {
		p.dismissWatchdog()
		return nil, err
	}
	p.pid = cmd.Process.Pid
	_ = cmd.Process.Release()
	return p, nil
}

func (p *process) startWatchdog() error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer r.Close()
	p.leash = w
	p.watchdog = account{}.confine(exec.Command("/bin/sh", "-c", watchdogScript, "pawl-postgres-watchdog"))
	p.watchdog.Stdin = r
	if err := p.watchdog.Start(); err != nil {
		return errors.Join(fmt.Errorf("start the watchdog: %w", err), w.Close())
	}
	return nil
}

// dismissWatchdog ignores errors: they mean the watchdog is gone already.
func (p *process) dismissWatchdog() {
	_, _ = p.leash.WriteString("\n")
	_ = p.leash.Close()
	_ = p.watchdog.Wait()
}

func (p *process) exited() bool {
	if p.status == nil {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(p.pid, &status, syscall.WNOHANG, nil)
		if pid == p.pid || errors.Is(err, syscall.ECHILD) {
			p.status = &status
			p.dismissWatchdog()
		}
	}
	return p.status != nil
}

// wait returns nil if the process exits cleanly.
func (p *process) wait(ctx context.Context) error {
	switch err := poll(ctx, p.exited); {
	case err != nil:
		return err
	case p.status.Signaled():
		return fmt.Errorf("ended by signal: %s", p.status.Signal())
	case p.status.ExitStatus() != 0:
		return fmt.Errorf("exit status %d", p.status.ExitStatus())
	}
	return nil
}

func (p *process) signal(sig syscall.Signal) error {
	if p.exited() {
		return nil
	}
	return syscall.Kill(p.pid, sig)
}

// signalFamily signals the children one by one, since each of a postmaster's
// leads a session of its own. It leaves the parent stopped, unable to fork
// another child or to reap one and free its id.
func (p *process) signalFamily(sig syscall.Signal) error {
	if p.exited() {
		return nil
	}
	if err := p.signal(syscall.SIGSTOP); err != nil {
		return err
	}
	pids, err := children(p.pid)
	for _, pid := range pids {
		if failure := syscall.Kill(pid, sig); !errors.Is(failure, syscall.ESRCH) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

func (p *process) freeze() error { return p.signalFamily(syscall.SIGSTOP) }

func (p *process) thaw() error {
	return errors.Join(p.signalFamily(syscall.SIGCONT), p.signal(syscall.SIGCONT))
}

// kill ends whatever is left of the process and its children, and waits until
// they are gone.
func (p *process) kill() error {
	ctx, cancel := context.WithTimeout(context.Background(), stopLimit)
	defer cancel()
	err := p.signalFamily(syscall.SIGKILL)
	if !p.exited() {
		// The whole group, for initdb's grandchildren.
		err = errors.Join(err, syscall.Kill(-p.pid, syscall.SIGKILL))
	}
	return errors.Join(err, poll(ctx, p.exited), p.folder.awaitIdle(ctx))
}

func poll(ctx context.Context, done func() bool) error {
	for !done() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
	return nil
}
