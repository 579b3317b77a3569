//go:build node

package clienttest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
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
	source := must(filepath.Abs(filepath.Join(clientDir, "typescript")))
	project := t.TempDir()
	tool := func(name string) string { return filepath.Join(source, "node_modules", ".bin", name) }
	if _, err := os.Stat(tool("tsc")); err != nil {
		t.Fatalf("run `npm ci` in client/typescript first: %v", err)
	}
	write := func(t *testing.T, name, text string) {
		if err := os.WriteFile(filepath.Join(project, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	run(t, source, "npm", "pack", "--pack-destination", project)
	write(t, "package.json", `{"type": "module", "private": true}`)
	run(t, project, "npm", "install", "--offline", must(filepath.Glob(filepath.Join(project, "*.tgz")))[0])
	write(t, "story.ts", string(must(os.ReadFile(filepath.Join(source, "test", "story.ts")))))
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
			write(t, "worker.js", `import { story } from "./story.js";`+fmt.Sprintf(start.program, w.settings(runtime)))
			write(t, "config.capnp", workerdConfig)
			run(t, project, start.command...)
			w.expectAllRoutesCalled(t)
		})
	}
}
