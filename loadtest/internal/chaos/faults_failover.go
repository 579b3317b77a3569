package chaos

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pawl/pawl/internal/ops/eventfile"
	"github.com/pawl/pawl/internal/testkit/receiver"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/loadtest/internal/rig"
)

// A failover is the story of three users, told beside the traffic, while a standby that is behind becomes the primary.
type failover struct {
	*trial
	app *receiver.Receiver
	// In the time that is lost, friend's grant is lifted, newcomer gets one, and a payment of debtor's fails.
	friend, newcomer, debtor string
	// cutAt is when the standby stopped following.
	cutAt time.Time
}

// failOver demands that Pawl reports the loss, and that an application which follows the manual ends with the right state.
func (t *trial) failOver(ctx context.Context) (err error) {
	round := fmt.Sprint("_", t.random.Uint32())
	f := &failover{trial: t, friend: "friend" + round, newcomer: "newcomer" + round, debtor: "debtor" + round}
	if f.app, err = receiver.Start(); err != nil {
		return err
	}
	t.cleanUp = f.app.Stop
	t.finally = f.check
	if err := t.restartPawls(ctx, "--notify-url", f.app.URL(), "--notify-secret", receiver.Secret); err != nil {
		return err
	}
	if err := f.grant(ctx, f.friend, "--until=never"); err != nil {
		return err
	}
	standby, err := t.database.StartStandby(ctx)
	if err != nil {
		return err
	}
	defer standby.Close()
	if err := f.fallBehind(ctx, standby); err != nil {
		return err
	}
	if err := standby.Promote(ctx); err != nil {
		return err
	}
	t.database.Close()
	t.database = standby.Database
	t.toDatabase.Redirect(t.database.Address())
	return t.resumes(ctx)
}

func (f *failover) grant(ctx context.Context, user, flag string) error {
	return f.execute(ctx, "grant", f.rig.Command("grant", user, "--plan=pro", flag, "--database-url", f.database.URL))
}

// fallBehind cuts the standby off, and returns once the application has heard of things that the standby has not.
func (f *failover) fallBehind(ctx context.Context, standby *rig.Standby) error {
	started := time.Now()
	if err := await(ctx, "the standby to follow", func(ctx context.Context) error {
		var follows bool
		err := standby.Database.QueryRow(ctx, "SELECT max(recorded_at) > $1 FROM pawl.changes", started).Scan(&follows)
		return errors.Join(err, notYetUnless(follows))
	}); err != nil {
		return err
	}
	standby.Link.Close()
	f.cutAt = time.Now()

	if err := errors.Join(f.grant(ctx, f.friend, "--lift"), f.grant(ctx, f.newcomer, "--until=never")); err != nil {
		return err
	}
	subscription := scenario.Snapshot{ID: "sub_" + f.debtor, Customer: "cus_" + f.debtor, User: f.debtor, At: scenario.Day(0), End: scenario.Day(30)}
	failure := scenario.Invoice{
		Type: "payment_failed", ID: "in_" + f.debtor, Subscription: subscription.ID, Customer: subscription.Customer, At: scenario.Day(30), End: scenario.Day(60),
	}
	for _, event := range [][]byte{subscription.Event("evt_1_" + f.debtor), failure.Event("evt_2_" + f.debtor)} {
		if err := eventfile.Deliver(ctx, http.DefaultClient, f.pawls[0].API.WebhookURL, rig.WebhookSecret, event); err != nil {
			return err
		}
	}
	f.linger(ctx, time.Second, 3*time.Second)
	return await(ctx, "the application to hear of what will be lost", func(context.Context) error {
		view := f.app.View()
		granted := !view[f.friend].Get("has_access").Bool() && view[f.newcomer].Get("has_access").Bool()
		return notYetUnless(granted && len(f.app.Distinct("payment.failed")) == 1)
	})
}

// check runs once the traffic has stopped.
func (f *failover) check(ctx context.Context) error {
	var since time.Time
	if err := f.database.QueryRow(ctx, rewindConcern).Scan(&since); err != nil {
		return fmt.Errorf("read the concern: %w", err)
	}
	if since.After(f.cutAt) {
		return fmt.Errorf("things are to be redone since %s, but the loss began at %s", since, f.cutAt)
	}
	if err := f.awaitTrue(ctx, "the notices to be delivered", "SELECT NOT EXISTS (SELECT FROM pawl.notices WHERE state <> 'delivered')"); err != nil {
		return err
	}
	if emails := len(f.app.Distinct("payment.failed")); emails != 1 {
		return fmt.Errorf("one failed payment made %d emails", emails)
	}
	if err := f.checkView(ctx); err != nil {
		return err
	}
	// The other faults run without notices.
	for _, pawl := range f.pawls {
		if err := restart(ctx, pawl, "--notify-url", "none"); err != nil {
			return err
		}
	}
	return f.whole(ctx)
}

func (f *failover) checkView(ctx context.Context) error {
	view := f.app.View()
	if !view[f.friend].Get("has_access").Bool() || view[f.newcomer].Get("has_access").Bool() {
		return errors.New("the application still has the grants that the failover took back")
	}
	var known []string
	for user, e := range view {
		known = append(known, fmt.Sprintf("%s %d %t %d", user, e.Get("version").Int(), e.Get("has_access").Bool(), e.Get("quantity").Int()))
	}
	rows, _ := f.database.Query(ctx, "SELECT concat_ws(' ', user_id, version, has_access::text, coalesce(quantity, 0)) FROM pawl.entitlements")
	truth, err := pgx.CollectRows(rows, pgx.RowTo[string]) // It reports the query's error.
	if err != nil {
		return err
	}
	for _, entitlement := range known {
		if !slices.Contains(truth, entitlement) {
			return fmt.Errorf("the application has %q, and the database does not", entitlement)
		}
	}
	return nil
}
