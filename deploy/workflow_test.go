package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The script gets only the programs that the workflow's image and its steps bring. Those that would do real work only say that they were called.
func TestTheCheckScriptNeedsNothingThatGitHubLacks(t *testing.T) {
	bin := t.TempDir()
	for _, name := range []string{"bash", "dirname", "realpath", "sed"} {
		path, err := exec.LookPath(name)
		must(t, err)
		must(t, os.Symlink(path, filepath.Join(bin, name)))
	}
	standIns := []string{"go", "make", "apt-get"}
	steps, _, _ := strings.Cut(read(t, "../.github/workflows/ci.yml"), "run: .ci/run")
	if strings.Contains(steps, "uses: actions/setup-node") {
		standIns = append(standIns, "npm")
	}
	for _, name := range standIns {
		must(t, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\necho "+name+` "$@"`), 0o700))
	}
	script := exec.CommandContext(t.Context(), "../.ci/run")
	script.Env = []string{"PATH=" + bin, "HOME=" + t.TempDir()}
	output, err := script.CombinedOutput()
	for _, want := range []string{"cmd/golangci-lint@v2", "cmd/caddy@v2", "make tagged"} {
		if err != nil || !strings.Contains(string(output), want) {
			t.Fatalf("%v, and want %s in:\n%s", err, want, output)
		}
	}
}
