package main

import (
	"context"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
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
	if err := (&databaseFlags{DatabaseURL: p.Config.DatabaseURL, used: true}).AfterRun(interrupted); err != nil {
		t.Fatal(err)
	}
	pawltest.Eventually(t, "Pawl to wake", func() bool { return p.Metric("pawl_asleep") == 0 })
}
