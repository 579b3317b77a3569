// Package bench measures Pawl and the handlers that it is compared with. A
// measurement that fails its audit is an error, and has no figure.
package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/loadtest/internal/baseline"
	"github.com/pawl/pawl/loadtest/internal/rig"
	"github.com/pawl/pawl/loadtest/internal/workload"
)

// The contenders.
const (
	Pawl       = "pawl"
	Plain      = "plain"
	Tuned      = "tuned"
	SyncEngine = "stripe-sync-engine"
)

const (
	// It shows a subscription only if its user has the access that the period gives.
	pawlStatesQuery = `
		SELECT s.id, s.user_id, s.status, s.price_id, extract(epoch FROM s.period_end)::bigint
		FROM pawl.subscriptions s JOIN pawl.entitlements e USING (user_id)
		WHERE s.status <> 'active' OR s.cancel_at IS NOT NULL OR e.access_until >= s.period_end + interval '24 hours'`
	// An event counts if it caused exactly one change or, overtaken by a later one, is stale.
	pawlEventsQuery = `
		SELECT count(*) FROM pawl.stripe_events e
		LEFT JOIN (SELECT id, count(*) AS changes FROM (SELECT json_array_elements_text(causes) AS id FROM pawl.changes) c GROUP BY id) c ON c.id = e.id
		WHERE e.outcome = 'applied' AND c.changes = 1 OR e.outcome = 'stale' AND c.changes IS NULL`
)

// A Bench runs contenders on one Rig, each turn on a fresh database.
type Bench struct {
	Rig *rig.Rig
	// PawlFlags are added to `pawl serve`.
	PawlFlags []string
	// Delay is added to each of a contender's round trips to PostgreSQL.
	Delay time.Duration
	// Statements is how many of the slowest statements a measurement lists. The Rig then needs [StatementSettings].
	Statements int
	// Progress is told of each phase, and returns what to call after each of its requests and at its end.
	Progress func(phase string, requests int) (step, done func())

	syncEngineScript string
}

// A contender is a running handler.
type contender struct {
	*rig.Process
	name, address string
	database      *rig.Database
	// databaseURL leads to the database by way of any delay.
	databaseURL string
	// pawl is nil for the others.
	pawl *rig.Pawl
	// notifies is true for a Pawl that has a receiver of notices.
	notifies bool
	// metricsURL is empty for a handler that is not in Go.
	metricsURL string
	schema
}

// A schema says where a contender keeps things. One that keeps no record of events has no query for them.
type schema struct {
	statesQuery, eventsQuery, invoicesQuery string
	// pastTables hold what is left of a paid invoice.
	pastTables []string
}

var (
	pawlSchema       = schema{pawlStatesQuery, pawlEventsQuery, pawlInvoicesQuery, []string{"pawl.invoices", "pawl.payments"}}
	baselineSchema   = schema{baseline.StatesQuery, baseline.EventsQuery, baseline.InvoicesQuery, []string{"invoices"}}
	syncEngineSchema = schema{baseline.SyncEngineStatesQuery, "", baseline.SyncEngineInvoicesQuery, []string{"stripe.invoices"}}
)

// with runs a contender for the length of use, and returns the most memory that it held.
func (b *Bench) with(ctx context.Context, name string, use func(*contender) error) (peakBytes int64, err error) {
	c := &contender{name: name}
	if c.database, err = b.Rig.NewDatabase(ctx); err != nil {
		return 0, err
	}
	dataDir := b.Rig.NewPath("data")
	defer func() { err = errors.Join(err, c.database.Drop(ctx), os.RemoveAll(dataDir)) }()
	if c.databaseURL = c.database.URL; b.Delay > 0 {
		proxy, err := rig.StartProxy(c.database.Address(), b.Delay)
		if err != nil {
			return 0, err
		}
		defer proxy.Close()
		c.databaseURL = c.database.URLVia(proxy.Address())
	}

	if name != Pawl {
		err = b.startBaseline(ctx, c)
	} else if c.pawl, err = b.Rig.StartPawl(ctx, append([]string{"--database-url", c.databaseURL, "--data-dir", dataDir}, b.PawlFlags...)...); err == nil {
		c.Process = c.pawl.Process
		c.address = c.pawl.Public
		c.metricsURL = c.pawl.API.APIURL + "/metrics"
		c.schema = pawlSchema
	}
	if err != nil {
		return 0, err
	}
	err = use(c)
	c.Stop()
	if err != nil {
		return 0, fmt.Errorf("%s: %w\n%s", name, err, c.LogTail())
	}
	return c.PeakBytes(), nil
}

func (b *Bench) startBaseline(ctx context.Context, c *contender) (err error) {
	if c.address, err = rig.FreeAddress(); err != nil {
		return err
	}
	var cmd *exec.Cmd
	if c.name == SyncEngine {
		if b.syncEngineScript == "" {
			b.syncEngineScript, err = baseline.InstallSyncEngine(ctx, b.Rig.NewPath("node"))
		}
		cmd = exec.Command("node", b.syncEngineScript, c.address, c.databaseURL, rig.WebhookSecret)
		c.schema = syncEngineSchema
	} else {
		// A process of its own, like the others.
		var self string
		self, err = os.Executable()
		cmd = exec.Command(self, "baseline", c.name, c.address, c.databaseURL)
		c.metricsURL = "http://" + c.address + "/metrics"
		c.schema = baselineSchema
	}
	if err != nil {
		return err
	}
	if c.Process, err = b.Rig.Start(c.name, cmd); err != nil {
		return err
	}
	if err = c.AwaitReady(ctx, "http://"+c.address+"/readyz"); err != nil {
		c.Kill()
	}
	return err
}

// settle waits until all that was acknowledged is applied. For the others, that is so at once.
func (c *contender) settle(ctx context.Context) error {
	if c.pawl == nil {
		return nil
	}
	return c.pawl.API.Settle(ctx)
}

// awaitNotices waits until none is left to send.
func (c *contender) awaitNotices(ctx context.Context) error {
	for c.notifies {
		var left bool
		err := c.database.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pawl.notice_queues)").Scan(&left)
		if err == nil && !left {
			break
		}
		if err := errors.Join(err, periodic.Sleep(ctx, 50*time.Millisecond)); err != nil {
			return fmt.Errorf("wait for the notices: %w", err)
		}
	}
	return nil
}

func (c *contender) states(ctx context.Context) (map[string]workload.State, error) {
	rows, _ := c.database.Query(ctx, c.statesQuery) // ForEachRow reports the error.
	var id string
	var s workload.State
	got := map[string]workload.State{}
	_, err := pgx.ForEachRow(rows, []any{&id, &s.User, &s.Status, &s.Price, &s.PeriodEnd}, func() error {
		got[id] = s
		return nil
	})
	return got, err
}

func (c *contender) audit(ctx context.Context, updates *workload.Updates, events int) error {
	return c.compare(ctx, updates.Truth(events), c.eventsQuery, events)
}

// compare checks the subscriptions, and that the query counts all events.
func (c *contender) compare(ctx context.Context, truth map[string]workload.State, eventsQuery string, events int) error {
	got, err := c.states(ctx)
	wrong := workload.WrongUsers(truth, got)
	once := events
	if err == nil && eventsQuery != "" {
		err = c.database.QueryRow(ctx, eventsQuery).Scan(&once)
	}
	if err == nil && (wrong > 0 || once != events) {
		return fmt.Errorf("%d of %d acknowledged events were applied once, and %d users are not in their true state", once, events, wrong)
	}
	return err
}
