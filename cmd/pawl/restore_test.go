//go:build pgtools

package main

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/released"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

// The commands are taken from the manual, and run by a role that owns Pawl's schemas and nothing of the application's.
func TestTheDocumentedBackupAndRestore(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/backup.md")
	if err != nil {
		t.Fatal(err)
	}
	p := pawltest.Start(t, func(c *service.Config) {
		c.DatabaseURL, c.NATS.DataDir, c.Policy.Catalog = released.First.NewDatabase(t), released.First.NewDataDir(t), nil
	})
	p.Settle()
	p.Exec(`DO $$ DECLARE object record; BEGIN
		BEGIN CREATE ROLE pawl_owner; EXCEPTION WHEN duplicate_object THEN END;
		EXECUTE format('GRANT CREATE ON DATABASE %I TO pawl_owner', current_database());
		ALTER SCHEMA pawl OWNER TO pawl_owner;
		ALTER SCHEMA pawl_api OWNER TO pawl_owner;
		FOR object IN SELECT oid::regclass AS name FROM pg_class WHERE relkind IN ('r', 'v') AND relnamespace::regnamespace::text LIKE 'pawl%' LOOP
			EXECUTE format('ALTER TABLE %s OWNER TO pawl_owner', object.name);
		END LOOP;
	END $$`)

	pawl, dir := command(t.Context(), t), t.TempDir()
	if err := os.Symlink(pawl.Path, filepath.Join(dir, "pawl")); err != nil {
		t.Fatal(err)
	}
	documented := func(start string) outcome {
		line := regexp.MustCompile(`(?m)^ *(` + start + `.*)$`).FindSubmatch(manual)
		if line == nil {
			t.Fatalf("the manual has no line like %s", start)
		}
		shell := exec.CommandContext(t.Context(), "bash", "-o", "pipefail", "-c", string(line[1]))
		shell.Dir, shell.Env = dir, pawl.Environ()
		shell.Env = append(shell.Env, "PATH="+dir+":"+os.Getenv("PATH"), "PAWL_DATABASE_URL="+p.Config.DatabaseURL, "PGOPTIONS=-c role=pawl_owner")
		shell.Env = append(shell.Env, "TMPDIR="+filepath.Join(dir, "missing")) // As in a read-only container.
		return finish(t, shell)
	}

	documented("pg_dump ").expect(t, 0)
	p.Deliver(scenario.Snapshot{User: "after", At: scenario.Day(0), End: scenario.Day(30)}.Event("evt_after"))
	p.Settle()
	p.Exec("INSERT INTO app.projects SELECT 'newer', id, owner_id FROM pawl.workspaces WHERE owner_id = 'after'")
	const state = "SELECT string_agg(concat(to_jsonb(a) - 'version', w, p), ' ' ORDER BY a.user_id) FROM app.accounts a JOIN pawl.workspaces w ON w.owner_id = a.user_id LEFT JOIN app.projects p ON p.workspace_id = w.id"
	want := p.Ask(state)
	documented(`pg_restore .*restore -$`).expect(t, 0, "nothing was written")

	p.Stop()
	p.Exec("DELETE FROM pawl.subscriptions; DELETE FROM pawl.users")
	documented(`pg_restore .*--apply`).expect(t, 0, "Restored")
	p = pawltest.Start(t, pawltest.Like(p))
	p.Settle()
	if got := p.Ask(state); got != want || !strings.Contains(got, "newer") {
		t.Errorf("after the restore:\n%s\nbefore:\n%s", got, want)
	}
	released.CheckApplication(t, p.Pool)
	database := "--database-url=" + p.Config.DatabaseURL
	run(t, "doctor", database).expect(t, 1, "went back in time")
	run(t, "dismiss", "rewound", database).expect(t, 0)
	p.Get("/v1/status").Expect(t, http.StatusOK, `concern_details.#(kind=="rewound")#`, "[]")
}
