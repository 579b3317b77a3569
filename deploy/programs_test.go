//go:build prometheus || proxies

package deploy_test

import (
	"context"
	"net/http"
	"os/exec"
	"syscall"
	"testing"

	"github.com/pawl/pawl/internal/testkit/pawltest"
)

// serve runs a program until the test ends, and waits until it is ready.
func serve(t *testing.T, ready func() bool, program string, args ...string) {
	ctx, stop := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout = t.Output()
	cmd.Stderr = cmd.Stdout
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = pawltest.Patience
	t.Cleanup(func() {
		stop()
		_ = cmd.Wait() // Its error only says that it was stopped.
	})
	must(t, cmd.Start())
	pawltest.Eventually(t, program, ready)
}

func answers(url string) func() bool {
	return func() bool {
		response, err := http.Get(url)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	}
}
