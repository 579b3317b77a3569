package demo

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/schema"
	"github.com/pawl/pawl/taskclient"
)

const (
	crowdSize = 20
	// Every beat has a task event, and one in billingBeats a billing step.
	beat         = 500 * time.Millisecond
	billingBeats = 4
	// trickleLife bounds the simulated Stripe's memory, since it forgets nothing.
	trickleLife = day
)

var taskNames = []string{"Review", "Support", "Planning", "Design", "Writing", "Meeting"}

// trickle keeps a small crowd buying and working. A step that fails is only logged:
// whoever tries the demo is free to meddle with the same users.
func (d *Demo) trickle(ctx context.Context) error {
	tasks, err := taskclient.NewHTTP(d.pawl.url, d.pawl.token, d.pawl.http)
	if err != nil {
		return err
	}
	ticker := time.NewTicker(beat)
	defer ticker.Stop()
	defer time.AfterFunc(trickleLife, ticker.Stop).Stop()
	for n := 0; ; n++ {
		user := fmt.Sprintf("%s%02d", userPrefix, 1+rand.N(crowdSize))
		err := work(ctx, tasks, user)
		if err == nil && n%billingBeats == 0 {
			err = d.bill(ctx, user)
		}
		if err != nil && ctx.Err() == nil {
			d.config.Log.Warn().Err(err).Str("user", user).Msg("a step of the sample traffic failed")
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
	}
}

// work has a user switch tasks, clocking in first if need be, and now and then clock out.
func work(ctx context.Context, tasks *taskclient.Client, user string) error {
	event := func(kind schema.TaskType, task string) schema.TaskEvent {
		return schema.TaskEvent{Type: kind, UserID: user, Day: time.Now().UTC().Format(time.DateOnly), Task: task}
	}
	next := event(schema.TaskSwitch, pick(taskNames))
	receipt, err := tasks.Apply(ctx, next)
	switch {
	case receipt.Code == schema.CodeDayClosed:
		if _, err = tasks.Publish(ctx, event(schema.TaskClockIn, "")); err == nil {
			_, err = tasks.Publish(ctx, next)
		}
	case receipt.Action == schema.ActionContinued && rand.N(3) == 0:
		_, err = tasks.Publish(ctx, event(schema.TaskClockOut, ""))
	}
	return err
}

// bill takes a next step that fits the user's subscription.
func (d *Demo) bill(ctx context.Context, user string) error {
	entitlement, err := d.pawl.entitlement(ctx, user)
	if err != nil {
		return err
	}
	switch s, luck := d.stripe.Subscription(orZero(entitlement.SubscriptionID)), rand.N(10); {
	case s.Status == stripesim.PastDue:
		_, err = d.stripe.Retry(s.ID, luck < 7)
	case s.Status != stripesim.Active, luck < 3:
		err = d.shop(ctx, user)
	case luck < 7:
		_, err = d.stripe.Renew(s.ID)
	case luck < 8:
		_, err = d.stripe.FailRenewal(s.ID)
	default:
		_, err = d.stripe.Cancel(s.ID)
	}
	return err
}

// shop has a user double-click on a plan, and go through with whatever page they get.
func (d *Demo) shop(ctx context.Context, user string) (err error) {
	var kind, page string
	plan := pick(d.offers).plan
	for range 2 {
		if kind, page, err = d.pawl.buy(ctx, user, plan, d.shopURL()); err != nil {
			return err
		}
	}
	id := path.Base(page)
	if kind == "checkout" {
		_, err = d.stripe.PayCheckout(id)
		return err
	}
	for _, visit := range d.stripe.PortalSessions() {
		if visit.ID == id && visit.Subscription != "" {
			_, err = d.stripe.ConfirmUpdate(id)
		}
	}
	return err
}

func pick[T any](from []T) T { return from[rand.N(len(from))] }
