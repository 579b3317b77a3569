package bench

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/testkit/receiver"
	"github.com/pawl/pawl/loadtest/internal/drive"
	"github.com/pawl/pawl/loadtest/internal/workload"
)

const (
	idleUsers = 100
	// probePause is how often an idle Pawl is probed.
	probePause = 5 * time.Second
)

// An IdlePlan describes a measurement of an instance to which nothing happens.
type IdlePlan struct {
	// Statements are counted for Duration, which begins so long After the last event.
	After, Duration time.Duration
	// Sleep gives --sleep-when-idle. The instance is then also scraped along with each probe.
	Sleep bool
}

// IdleFigures are the result of an IdlePlan that passed its audit.
type IdleFigures struct {
	Sleep bool `json:"sleep_when_idle"`
	// Statements are all those in PostgreSQL's log, pings included.
	Statements  int `json:"statements"`
	Connections int `json:"connections"`
	// NextEvent is how long the first event afterwards took to be applied.
	NextEvent float64 `json:"next_event_ms"`
}

// Idle counts the statements of a Pawl with subscribers, the console and a receiver of notices.
func (b Bench) Idle(ctx context.Context, plan IdlePlan) (figures IdleFigures, _ error) {
	app, err := receiver.Start()
	if err != nil {
		return figures, err
	}
	defer app.Stop()
	b.PawlFlags = []string{"--admin-token=admin", "--notify-url", app.URL(), "--notify-secret", receiver.Secret}
	if figures.Sleep = plan.Sleep; plan.Sleep {
		b.PawlFlags = append(b.PawlFlags, "--sleep-when-idle")
	}
	_, err = b.with(ctx, Pawl, func(c *contender) error {
		updates := workload.NewUpdates(idleUsers)
		load := drive.Load{Address: c.address, Request: updates.Request, Connections: 1}
		if err := cmp.Or(b.fill(ctx, c, &load, idleUsers), periodic.Sleep(ctx, plan.After)); err != nil {
			return err
		}
		before, err := b.loggedStatements()
		for end := time.Now().Add(plan.Duration); err == nil && time.Now().Before(end); {
			err = cmp.Or(probe(ctx, c, plan.Sleep), periodic.Sleep(ctx, min(probePause, time.Until(end))))
		}
		after, logErr := b.loggedStatements()
		figures.Statements = after - before
		if err := cmp.Or(err, logErr, c.database.QueryRow(ctx,
			"SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'pawl%'").Scan(&figures.Connections)); err != nil {
			return err
		}

		start := time.Now()
		load.Count = 1
		_, err = drive.Run(ctx, load)
		// The database is asked, because a request to Pawl would wake it too.
		for events := 0; err == nil && events <= idleUsers; {
			err = cmp.Or(periodic.Sleep(ctx, watchInterval), c.database.QueryRow(ctx, "SELECT count(*) FROM pawl.stripe_events").Scan(&events))
		}
		figures.NextEvent = time.Since(start).Seconds() * 1000
		return cmp.Or(err, c.audit(ctx, updates, idleUsers+1))
	})
	return figures, err
}

// IdleSettings make PostgreSQL log each statement, which Idle needs.
var IdleSettings = map[string]string{"log_statement": "all"}

func (b Bench) loggedStatements() (int, error) {
	log, err := os.ReadFile(filepath.Join(b.Rig.Dir, "postgres", "postgres.log"))
	return bytes.Count(log, []byte("LOG:  statement:")) + bytes.Count(log, []byte("LOG:  execute ")), err
}

func probe(ctx context.Context, c *contender, scrape bool) error {
	paths := []string{"/healthz", "/readyz"}
	if scrape {
		paths = append(paths, "/metrics")
	}
	for _, path := range paths {
		if err := c.AwaitReady(ctx, "http://"+c.pawl.Private+path); err != nil {
			return err
		}
	}
	return nil
}
