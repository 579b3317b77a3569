package main

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/released"
)

func TestACommandWakesASleepingPawl(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t, func(c *service.Config) { c.SleepAfter = 2 * time.Second })
	database := "--database-url=" + p.Config.DatabaseURL
	awaitSleep := func() {
		pawltest.Eventually(t, "Pawl to sleep", func() bool { return p.Ask("SELECT count(*) FROM pawl.instances WHERE wake_url <> ''") == "2" })
	}
	grant := []string{"grant", "ann", "--plan=pro", "--until=2040-01-01", database}

	awaitSleep()
	p.Exec("UPDATE pawl.instances SET wake_url = wake_url || '/moved'")
	run(t, grant...).expect(t, 0, "could not be woken", "within an hour")

	p.Exec("UPDATE pawl.instances SET wake_url = replace(wake_url, '/moved', '')")
	run(t, "erase", "ann", database).expect(t, 0)
	if got := p.Ask("SELECT count(finished_at) FROM pawl.erasures"); got != "1" {
		t.Errorf("%s erasures have finished", got)
	}
}

func TestAnInterruptedCommandStillWakesPawl(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t, func(c *service.Config) { c.SleepAfter = 2 * time.Second })
	pawltest.Eventually(t, "Pawl to sleep", func() bool { return p.Metric("pawl_asleep") == 1 })
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	if err := (&databaseFlags{pool: dbtest.Open(t, p.Config.DatabaseURL), used: true}).AfterRun(interrupted); err != nil {
		t.Fatal(err)
	}
	pawltest.Eventually(t, "Pawl to wake", func() bool { return p.Metric("pawl_asleep") == 0 })
}

func TestAPawlThatWasKilledInItsSleepIsSeenToBeGone(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t, func(c *service.Config) { c.SleepAfter = 2 * time.Second })
	database := "--database-url=" + p.Config.DatabaseURL
	backup := filepath.Join(t.TempDir(), "backup.sql")
	if err := os.WriteFile(backup, released.First.File(t, "database.sql"), 0o600); err != nil {
		t.Fatal(err)
	}
	pawltest.Eventually(t, "Pawl to sleep", func() bool { return p.Metric("pawl_asleep") == 1 })
	p.Exec("CREATE TABLE asleep AS SELECT * FROM pawl.instances")
	run(t, "restore", "--apply", backup, database).expect(t, 1, "stop every instance")
	run(t, "status", database, "--json").gives(t, 0, "concern_details", "[]")

	// A kill leaves the rows that a stop removes.
	p.Stop()
	p.Exec("INSERT INTO pawl.instances SELECT * FROM asleep")
	run(t, "status", database, "--json").gives(t, 0, "[concern_details.#.kind,consumers]", `[["no_consumer"],[]]`)
	run(t, "restore", "--apply", backup, database).expect(t, 0, "Restored")
}
