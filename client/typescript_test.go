//go:build node

package client_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/testkit/pawltest"
)

// The worker is the story and the installed package, and may reach only this machine.
const workerdConfig = `
using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (services = [
  (name = "internet", network = (allow = ["local"])),
  (name = "story", worker = (compatibilityDate = "2024-11-11", modules = [
    (name = "worker.js", esModule = embed "worker.js"),
    (name = "story.js", esModule = embed "story.js"),
    (name = "pawl-client", esModule = embed "node_modules/pawl-client/dist/index.js"),
    (name = "transport.js", esModule = embed "node_modules/pawl-client/dist/transport.js"),
  ])),
]);`

// TestTheTypeScriptClient does what a user would: it packs the client, installs
// the file in a project of its own, and compiles and runs a program against it.
func TestTheTypeScriptClient(t *testing.T) {
	source, project := must(filepath.Abs("typescript")), t.TempDir()
	tool := func(name string) string { return filepath.Join(source, "node_modules", ".bin", name) }
	if _, err := os.Stat(tool("tsc")); err != nil {
		t.Fatalf("run `npm ci` in client/typescript first: %v", err)
	}
	run := func(t *testing.T, dir string, command ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Dir = dir
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", command, err, output)
		}
	}
	write := func(t *testing.T, name, text string) {
		equal(t, os.WriteFile(filepath.Join(project, name), []byte(text), 0o600), nil)
	}

	run(t, source, "npm", "pack", "--pack-destination", project)
	write(t, "package.json", `{"type": "module", "private": true}`)
	run(t, project, "npm", "install", "--offline", must(filepath.Glob(filepath.Join(project, "*.tgz")))[0])
	write(t, "story.ts", string(must(os.ReadFile("typescript/test/story.ts"))))
	run(t, project, tool("tsc"), "--strict", "--target", "ES2022", "--module", "NodeNext", "--lib", "ES2022,WebWorker", "story.ts")

	for runtime, start := range map[string]struct {
		program string
		command []string
	}{
		"Node":    {`await story(%s);`, []string{"node", "worker.js"}},
		"workerd": {`export default { test: () => story(%s) };`, []string{tool("workerd"), "test", "--verbose", "config.capnp"}},
	} {
		t.Run(runtime, func(t *testing.T) {
			w := newWorld(t)
			settings := must(json.Marshal(map[string]string{
				"url": w.Private, "token": pawltest.APIToken, "memberToken": strings.TrimPrefix(w.Bearer("bo"), "Bearer "), "others": w.others,
			}))
			write(t, "worker.js", `import { story } from "./story.js";`+fmt.Sprintf(start.program, settings))
			write(t, "config.capnp", workerdConfig)
			run(t, project, start.command...)
			w.expectAllRoutesCalled(t)
		})
	}
}
