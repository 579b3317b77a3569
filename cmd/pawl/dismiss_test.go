package main

import (
	"testing"
	"time"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/loss"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/schema"
)

func TestALossOfTaskEventsIsReportedUntilItIsDismissed(t *testing.T) {
	t.Parallel()
	database := dbtest.NewURL(t)
	if err := loss.Record(t.Context(), db.New(dbtest.Open(t, database)), loss.New(schema.StreamTasks, loss.Events, time.Now(), "the disk died")); err != nil {
		t.Fatal(err)
	}
	pawl := func(args ...string) outcome { return run(t, append(args, "--database-url", database)...) }
	pawl("status").expect(t, 0, "may be lost, because the disk died", "pawl dismiss lost_events --stream tasks")
	pawl("doctor").expect(t, 1, "the disk died")
	pawl("dismiss", "lost_events").expect(t, 1, "the stripe stream has no lost_events")
	pawl("dismiss", "lost_events", "--stream", "tasks").expect(t, 0, "Dismissed")
	pawl("doctor").expect(t, 0)
}
