package rig

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	startTimeout = 2 * time.Minute
	stopTimeout  = 20 * time.Second
	pollInterval = 10 * time.Millisecond
	logTailBytes = 4000
)

// lastPort goes up through ports below those that the kernel hands out, or an
// outgoing connection could take a killed process's port before its restart.
var lastPort atomic.Int32

// FreeAddress returns a loopback address at which nothing listens, and a new one each time.
func FreeAddress() (address string, err error) {
	const lowest, ports, tries = 10_000, 10_000, 100
	lastPort.CompareAndSwap(0, 1+rand.Int32N(ports))
	for range tries {
		var listener net.Listener
		address = fmt.Sprint("127.0.0.1:", lowest+lastPort.Add(1)%ports)
		if listener, err = net.Listen("tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", err
}

// A Process is a child process whose output goes to a file in the scratch folder.
type Process struct {
	name    string
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

// Start starts a command. It sees none of this process's PAWL_ variables, so it cannot reach a real installation.
func (r *Rig) Start(name string, cmd *exec.Cmd) (*Process, error) {
	p := &Process{name: name, cmd: cmd, logPath: r.NewPath(name) + ".log", exited: make(chan struct{})}
	log, err := os.Create(p.logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "PAWL_") }), cmd.Env...)
	cmd.SysProcAttr = endWithParent()
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", name, err)
	}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // ProcessState has the result.
	}()
	return p, nil
}

// AwaitReady waits until a GET of the URL answers 200.
func (p *Process) AwaitReady(ctx context.Context, url string) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	for request.Close = true; ; {
		if response, err := http.DefaultClient.Do(request); err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			return nil
		}
		select {
		case <-p.exited:
			return fmt.Errorf("%s ended before it was ready:\n%s", p.name, p.LogTail())
		case <-ctx.Done():
			return fmt.Errorf("%s is not ready: %w\n%s", p.name, ctx.Err(), p.LogTail())
		case <-time.After(pollInterval):
		}
	}
}

// Log returns the process's output.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.logPath) // Start has created it.
	return string(text)
}

// LogTail returns the end of the process's output.
func (p *Process) LogTail() string {
	text := p.Log()
	return text[max(0, len(text)-logTailBytes):]
}

// Wait waits for the process to end. Unless it succeeded, the error has the end of its output.
func (p *Process) Wait(ctx context.Context) error {
	defer context.AfterFunc(ctx, p.Kill)()
	if <-p.exited; !p.cmd.ProcessState.Success() {
		return fmt.Errorf("%s: %s\n%s", p.name, p.cmd.ProcessState, p.LogTail())
	}
	return nil
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill ends the process without warning, and waits.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

// Stop asks the process to end, waits, and kills it if it does not.
func (p *Process) Stop() {
	p.Signal(syscall.SIGTERM)
	p.Signal(syscall.SIGCONT)
	select {
	case <-p.exited:
		return
	case <-time.After(stopTimeout):
	}
	// A Go program answers with its stacks, which show what held it up.
	p.Signal(syscall.SIGQUIT)
	select {
	case <-p.exited:
	case <-time.After(time.Second):
		p.Kill()
	}
}

// ProcessorTime returns what the running process has used so far.
func (p *Process) ProcessorTime() (time.Duration, error) { return processorTime(p.cmd.Process.Pid) }

// PeakBytes returns the most memory that the ended process ever held.
func (p *Process) PeakBytes() int64 {
	peak := p.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}
