//go:build node

package docs_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// TestTheTutorial runs its commands in one shell, as far as the simulated Stripe goes. That includes the example's own tests.
func TestTheTutorial(t *testing.T) {
	page, err := os.ReadFile("tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	simulated, _, _ := strings.Cut(string(page), "Move to a real Stripe sandbox")
	api, app := freePort(t), freePort(t)

	// Each job is a process group, so that stopping npm also stops the program that it started.
	script := "set -emx\ntrap 'for job in $(jobs -p); do kill -- -$job; done; wait' EXIT\n"
	started := []string{`curl -fs -H "Authorization: Bearer $PAWL_API_TOKEN" $PAWL_URL/v1/plans`, "curl -fs http://127.0.0.1:$PORT"}
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(simulated, -1) {
		commands := strings.ReplaceAll(block[1], ":3000", ":"+app)
		if server, _, ok := strings.Cut(commands, "# leave it running"); ok {
			commands = fmt.Sprintf("%s </dev/null &\nuntil %s >/dev/null; do kill -0 $!; sleep 0.2; done\n", server, started[0])
			started = started[1:]
		}
		script += commands
	}

	folder := t.TempDir()
	shell := exec.CommandContext(t.Context(), "bash", "-c", script)
	shell.Dir = ".."
	shell.Env = append(os.Environ(), "GOBIN="+folder, "PATH="+folder+":"+os.Getenv("PATH"), "PAWL_DATA_DIR="+t.TempDir(),
		"PAWL_LISTEN=127.0.0.1:0", "PAWL_PRIVATE_LISTEN=127.0.0.1:"+api, "PAWL_URL=http://127.0.0.1:"+api, "PORT="+app)
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	for _, want := range []string{"ann began a 14-day trial of pro", "They have no access (revoked)", "was refunded in full", "a refund takes Pro away"} {
		if !strings.Contains(string(output), want) {
			t.Errorf("want %q in:\n%s", want, output)
		}
	}
}

func freePort(t *testing.T) string {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	return fmt.Sprint(socket.Addr().(*net.TCPAddr).Port)
}
