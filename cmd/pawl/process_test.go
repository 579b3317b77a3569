package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/pawl/pawl/internal/testkit/pawltest"
)

// A process is a running `pawl serve` or `pawl dev`.
type process struct {
	*pawltest.Client
	t       *testing.T
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

// serveArgs returns a command line with the credentials that pawltest.Client uses.
func serveArgs(more ...string) []string {
	return append([]string{
		"serve", "--listen=127.0.0.1:0", "--private-listen=127.0.0.1:0", "--stripe-mode=test",
		"--stripe-webhook-secret=" + pawltest.WebhookSecret, "--api-token=" + pawltest.APIToken, "--admin-token=" + pawltest.AdminToken,
	}, more...)
}

// launch starts pawl and waits until it says where it listens.
func launch(t *testing.T, args ...string) *process {
	t.Helper()
	p := &process{t: t, cmd: command(context.Background(), t, args...), logPath: filepath.Join(t.TempDir(), "log"), exited: make(chan struct{})}
	log, err := os.Create(p.logPath)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	p.cmd.Stdout, p.cmd.Stderr = log, log
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // ProcessState has the result.
	}()
	t.Cleanup(func() {
		p.end(syscall.SIGTERM)
		if t.Failed() {
			t.Logf("the log of pawl %s:\n%s", args[0], p.output())
		}
	})
	address := func(name string) string { return p.await(name + `"?[:=]"?(http://[0-9.:]+)`) }
	p.Client = pawltest.NewClient(t, address("public"), address("private"))
	return p
}

func (p *process) output() string {
	text, err := os.ReadFile(p.logPath)
	if err != nil {
		p.t.Error(err)
	}
	return string(text)
}

// await waits for a pattern in the output and returns its last group.
func (p *process) await(pattern string) string {
	p.t.Helper()
	var match []string
	pawltest.Eventually(p.t, pattern, func() bool {
		select {
		case <-p.exited:
			p.t.Fatalf("pawl ended with status %d", p.cmd.ProcessState.ExitCode())
		default:
		}
		match = regexp.MustCompile(pattern).FindStringSubmatch(p.output())
		return match != nil
	})
	return match[len(match)-1]
}

func (p *process) signal(signal syscall.Signal) {
	_ = p.cmd.Process.Signal(signal) // It may have ended.
}

// end signals the process and returns its exit status.
func (p *process) end(signal syscall.Signal) int {
	if p.Client != nil {
		p.HTTP.CloseIdleConnections()
	}
	p.signal(signal)
	p.signal(syscall.SIGCONT)
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}
