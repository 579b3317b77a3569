package localpg

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

const parentVariable = "LOCALPG_TEST_PARENT"

func TestMain(m *testing.M) {
	if dir := os.Getenv(parentVariable); dir != "" {
		runParent(dir)
		return
	}
	os.Exit(m.Run())
}

// runParent stands for a program that is slow to drain. It prints its server's
// URL, then a line for each Ctrl-C, and never calls Stop.
func runParent(dir string) {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	go func() {
		for range interrupts {
			fmt.Println("draining")
		}
	}()
	s, err := Start(context.Background(), Config{Dir: dir, Settings: noFsync})
	if err != nil {
		fmt.Println(strings.ReplaceAll(err.Error(), "\n", " "))
		return
	}
	fmt.Println(s.URL())
	_, _ = io.Copy(io.Discard, os.Stdin)
	runtime.KeepAlive(s)
}

type parent struct {
	*exec.Cmd
	out *bufio.Scanner
}

func startParent(t *testing.T, dir string) parent {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), parentVariable+"="+dir, "LC_ALL=xx_XX.ISO-8859-1", "PGDATA=/nowhere", "PGPORT=none")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	_, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return parent{cmd, bufio.NewScanner(out)}
}

func (p parent) line(t *testing.T, prefix string) string {
	t.Helper()
	if !p.out.Scan() || !strings.HasPrefix(p.out.Text(), prefix) {
		t.Fatalf("the parent said %q, want %s...", p.out.Text(), prefix)
	}
	return p.out.Text()
}

// kill strikes the whole process group, as a supervisor or a timeout does.
func (p parent) kill(t *testing.T) {
	t.Helper()
	must(t, syscall.Kill(-p.Process.Pid, syscall.SIGKILL))
	_ = p.Wait()
}

func TestServerOutlivesCtrlCButNotItsParent(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()

	// Killed in the middle of initdb.
	p := startParent(t, dir)
	must(t, poll(ctx, func() bool {
		begun, _ := filepath.Glob(filepath.Join(dir, "data*", "global", "pg_control"))
		return len(begun) > 0
	}))
	p.kill(t)

	// Interrupted: the database stays up for the drain.
	p = startParent(t, dir)
	url := p.line(t, "postgres://")
	conn := connect(t, url)
	must(t, syscall.Kill(-p.Process.Pid, syscall.SIGINT))
	p.line(t, "draining")
	wantQuery(t, url, "CREATE TABLE kept AS SELECT 7; SHOW server_encoding", "UTF8")
	must(t, conn.Ping(ctx))

	// Killed, and started again at once.
	p.kill(t)
	p = startParent(t, dir)
	p.line(t, url)
	wantQuery(t, url, "TABLE kept", "7")

	// Killed for good: nobody but the watchdog is left to stop the server.
	conn = connect(t, url)
	p.kill(t)
	must(t, poll(ctx, func() bool { return conn.Ping(ctx) != nil }))
	must(t, folder{dir: dir}.awaitIdle(ctx))
}

func TestCancelledStartLeavesTheFolderFree(t *testing.T) {
	t.Parallel()
	f, err := openFolder(t.TempDir())
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		_ = poll(ctx, func() bool {
			_, err := os.Stat(f.path(draftDir + "/PG_VERSION"))
			return err == nil
		})
	}()
	_, err = Start(ctx, Config{Dir: f.dir, Settings: noFsync})
	wantError(t, err, context.Canceled.Error())
	must(t, f.lock())
	f.unlock()
	running, err := f.claimRunning()
	must(t, err)
	must(t, running.Close())
}
