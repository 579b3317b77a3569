package restore_test

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/pawl/pawl/internal/ops/restore"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/pgtest"
	"github.com/pawl/pawl/internal/testkit/released"
	"github.com/pawl/pawl/migrations"
)

const (
	workspaces = "SELECT string_agg(owner_id || ' ' || id, ', ' ORDER BY owner_id) FROM pawl.workspaces"
	state      = "SELECT concat((SELECT string_agg((to_jsonb(a) - 'version')::text, ' ' ORDER BY user_id) FROM app.accounts a), (" + workspaces + "), " +
		"(SELECT string_agg(p::text, ' ' ORDER BY name) FROM app.projects p), (SELECT sum(duration_sec) FROM pawl.work_entries))"
)

func start(t *testing.T, url string) *pawltest.Pawl {
	t.Helper()
	p := pawltest.Start(t, func(c *service.Config) {
		c.DatabaseURL, c.NATS.DataDir, c.Policy.Catalog = url, released.First.NewDataDir(t), nil
	})
	p.Settle()
	return p
}

func TestAReleasesBackupIsRestoredUnderTheApplication(t *testing.T) {
	t.Parallel()
	backup := released.First.File(t, "database.sql")
	p := start(t, released.First.NewDatabase(t))
	p.Exec(`INSERT INTO app.projects SELECT 'newer', id, owner_id FROM pawl.workspaces WHERE owner_id = 'newcomer';
		CREATE TABLE app.profiles (user_id text REFERENCES pawl.users ON DELETE CASCADE); INSERT INTO app.profiles VALUES ('newcomer');
		CREATE FUNCTION app.refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''the trigger ran''; END';
		CREATE TRIGGER no_removal BEFORE DELETE OR TRUNCATE ON pawl.workspace_members EXECUTE FUNCTION app.refuse()`)
	want, wantWorkspaces := p.Ask(state), p.Ask(workspaces)
	p.Exec("CREATE TABLE app.versions AS SELECT user_id, version FROM pawl.entitlements")
	if _, err := restore.Restore(t.Context(), p.Pool, bytes.NewReader(backup), true); err == nil || !strings.Contains(err.Error(), "stop every instance") {
		t.Fatalf("beside a running Pawl: %v", err)
	}
	p.Stop()

	p.Exec("DELETE FROM pawl.invoices; DELETE FROM pawl.subscriptions; UPDATE pawl.workspaces SET limits = '{}' WHERE owner_id = 'steady'")
	for _, apply := range []bool{false, true} {
		report, err := restore.Restore(t.Context(), p.Pool, bytes.NewReader(backup), apply)
		if restored := p.Ask("SELECT count(*) > 0 FROM pawl.subscriptions") == "true"; err != nil || restored != apply || apply && report.Kept["workspaces"] != 1 {
			t.Fatalf("with apply %t: %+v, %v, restored: %t", apply, report, err, restored)
		}
	}
	if fallen := p.Ask("SELECT string_agg(user_id, ' ') FROM app.versions WHERE (pawl.entitlement(user_id)).version < version"); fallen != "null" {
		t.Errorf("the versions of %s have fallen", fallen)
	}
	if kinds := p.Ask("SELECT string_agg(kind, ' ') FROM pawl.losses"); kinds != "rewound" {
		t.Errorf("before any Pawl has started, the losses are %s", kinds)
	}
	p = pawltest.Start(t, pawltest.Like(p))
	p.Settle()
	if got := p.Ask(state); got != want {
		t.Errorf("after the restore:\n%s\nbefore:\n%s", got, want)
	}
	if got := p.Ask("SELECT concat_ws(' ', (SELECT user_id FROM app.profiles), (SELECT limits FROM pawl.workspaces WHERE owner_id = 'steady'))"); got != `newcomer {"monthly": 10000}` {
		t.Errorf("got %s", got)
	}
	if _, err := p.Pool.Exec(t.Context(), "DELETE FROM pawl.workspace_members"); err == nil {
		t.Error("the application's trigger was left off")
	}
	released.CheckApplication(t, p.Pool)

	t.Run("into an empty database, a replay gives the same workspace ids", func(t *testing.T) {
		url := pgtest.NewDatabase(t)
		if _, err := restore.Restore(t.Context(), dbtest.Open(t, url), bytes.NewReader(backup), true); err != nil {
			t.Fatal(err)
		}
		if got := start(t, url).Ask(workspaces); got != wantWorkspaces {
			t.Errorf("got %s\nwant %s", got, wantWorkspaces)
		}
	})
}

func TestABadBackupChangesNothing(t *testing.T) {
	t.Parallel()
	backup := string(released.First.File(t, "database.sql"))
	pool := dbtest.New(t)
	if _, err := pool.Exec(t.Context(), "INSERT INTO pawl.users (id) VALUES ('live')"); err != nil {
		t.Fatal(err)
	}
	for want, file := range map[string]string{
		"none of Pawl's rows":             "",
		"pg_restore --file=-":             "PGDMP\x01\x0e",
		"cut short":                       backup[:strings.Index(backup, "COPY pawl.users")+200],
		"twice":                           backup + backup,
		"lacks the rows of pawl.invoices": strings.Replace(backup, "COPY pawl.invoices", "COPY app.invoices", 1),
		"version 9999":                    strings.Replace(backup, "\n9\t8\tt\t", "\n9\t9999\tt\t", 1),
		"load pawl.stripe_events":         strings.Replace(backup, "\tapplied\t", "\tdamaged\t", 1),
		"the backup is of the other":      strings.ReplaceAll(backup, "\n", "\r\n"),
	} {
		if _, err := restore.Restore(t.Context(), pool, strings.NewReader(file), true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	var users string
	if err := pool.QueryRow(t.Context(), "SELECT string_agg(id, ' ') FROM pawl.users").Scan(&users); err != nil || users != "live" {
		t.Errorf("the users are %s, %v", users, err)
	}
}

func TestAPipedBackupNeedsOneConnectionAndNoFolder(t *testing.T) {
	t.Parallel()
	backup := string(released.First.File(t, "database.sql"))
	pool := dbtest.Open(t, dbtest.NewURL(t)+"&pool_max_conns=1")
	want, err := restore.Restore(t.Context(), pool, strings.NewReader(backup), false)
	if err != nil {
		t.Fatal(err)
	}
	// The comment puts the end of the second mebibyte, and so of a chunk, among the users' rows.
	comment := strings.Repeat("-", 2<<20-strings.Index(backup, "COPY pawl.users")-200) + "\n"
	got, err := restore.FromPipe(t.Context(), pool, strings.NewReader(comment+backup), true)
	if err != nil || got.Users != want.Users || got.Users == 0 {
		t.Errorf("got %d users and %v, want %d", got.Users, err, want.Users)
	}
}

func TestARefusedBackupDoesNotUpgradeTheDatabase(t *testing.T) {
	t.Parallel()
	pool := dbtest.Open(t, released.First.NewDatabase(t))
	if _, err := pool.Exec(t.Context(), "DELETE FROM pawl.instances"); err != nil {
		t.Fatal(err)
	}
	backup := string(released.First.File(t, "database.sql"))
	damaged := strings.Replace(backup, "\tapplied\t", "\tdamaged\t", 1)
	if _, err := restore.Restore(t.Context(), pool, strings.NewReader(damaged), true); err == nil || migrations.Check(t.Context(), pool) == nil {
		t.Errorf("got %v, and the database may have been upgraded", err)
	}
	if _, err := restore.Restore(t.Context(), pool, strings.NewReader(backup), true); err != nil || migrations.Check(t.Context(), pool) != nil {
		t.Errorf("a good backup gives %v, or no upgrade", err)
	}
}

func TestALiveBackupIsKeptFromASandboxsClock(t *testing.T) {
	t.Parallel()
	backup := regexp.MustCompile(`(?m)^(COPY pawl.policy .*\nt\t\S+)\tf\t`).ReplaceAll(released.First.File(t, "database.sql"), []byte("$1\tt\t"))
	pool := dbtest.New(t)
	if _, err := pool.Exec(t.Context(), "UPDATE pawl.policy SET livemode = false; SELECT pawl.set_clock_ahead(60)"); err != nil {
		t.Fatal(err)
	}
	if _, err := restore.Restore(t.Context(), pool, bytes.NewReader(backup), true); err == nil || !strings.Contains(err.Error(), "clock") {
		t.Errorf("got %v, want a refusal", err)
	}
}
