package main

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/pawl/pawl/internal/testkit/pawltest"
)

// beMain makes the test binary run as pawl, so that tests can start, signal and kill the real program.
const beMain = "BE_PAWL"

func TestMain(m *testing.M) {
	if os.Getenv(beMain) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

// command returns pawl with the given arguments, in an empty folder and with no PAWL_ variable set.
func command(ctx context.Context, t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "PAWL_") || strings.HasPrefix(v, "PORT=") })
	cmd.Env = append(cmd.Env, beMain+"=1", "GORACE=atexit_sleep_ms=0 halt_on_error=1")
	return cmd
}

// An outcome is how a command ended.
type outcome struct {
	status         int
	stdout, stderr string
}

// run runs pawl to its end.
func run(t *testing.T, args ...string) outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), pawltest.Patience)
	defer cancel()
	return finish(t, command(ctx, t, args...))
}

func finish(t *testing.T, cmd *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			t.Fatal(err)
		}
	}
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// expect checks the exit status, and that the output holds each of the texts.
func (o outcome) expect(t *testing.T, status int, texts ...string) outcome {
	t.Helper()
	output := o.stdout + o.stderr
	if o.status != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(output, text) }) {
		t.Errorf("want status %d and %q, got status %d and:\n%s", status, texts, o.status, output)
	}
	return o
}
