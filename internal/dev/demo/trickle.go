package demo

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/stripe/checkout"
	"github.com/pawl/pawl/schema"
	"github.com/pawl/pawl/taskclient"
)

const (
	crowdSize = 20
	// Every beat has a task event, and one in billingBeats a billing step.
	beat         = 500 * time.Millisecond
	billingBeats = 4
	// trickleLife bounds the simulated Stripe's state, which is saved whole at each change.
	trickleLife = time.Hour
)

var taskNames = []string{"Review", "Support", "Planning", "Design", "Writing", "Meeting"}

// trickle keeps a small crowd buying and working. A step that fails is only logged:
// whoever tries the demo is free to meddle with the same users.
func (d *demo) trickle(ctx context.Context) error {
	tasks, err := taskclient.NewHTTP(d.PawlURL, d.Token, &http.Client{Transport: d.Transport, Timeout: time.Minute})
	if err != nil {
		return err
	}
	ticker := time.NewTicker(beat)
	defer ticker.Stop()
	defer time.AfterFunc(trickleLife, ticker.Stop).Stop()
	for n := 0; ; n++ {
		user := fmt.Sprintf("%s%02d-%s", userPrefix, 1+rand.N(crowdSize), d.run)
		err := work(ctx, tasks, user)
		if err == nil && n%billingBeats == 0 {
			err = d.bill(ctx, user)
		}
		if err != nil && ctx.Err() == nil {
			d.log.Warn().Err(err).Str("user", user).Msg("a step of the sample traffic failed")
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
	case errors.Is(err, taskclient.ErrRejected): // The next turn tries something else.
		return nil
	case receipt.Action == schema.ActionContinued && rand.N(3) == 0:
		_, err = tasks.Publish(ctx, event(schema.TaskClockOut, ""))
	}
	return err
}

// bill takes a next step that fits the user's subscription.
func (d *demo) bill(ctx context.Context, user string) error {
	entitlement, err := d.Pawl.Entitlement(ctx, user)
	if err != nil {
		return err
	}
	switch s, luck := d.Stripe.Subscription(orEmpty(entitlement.SubscriptionID)), rand.N(10); {
	case s.Status == stripesim.PastDue:
		_, err = d.Stripe.Retry(s.ID, luck < 7)
	case s.Status != stripesim.Active, luck < 3:
		err = d.shop(ctx, user)
	case luck < 7:
		_, err = d.Stripe.Renew(s.ID)
	case luck < 8:
		_, err = d.Stripe.FailRenewal(s.ID)
	default:
		_, err = d.Stripe.Cancel(s.ID)
	}
	return err
}

// shop has a user double-click on a plan, and go through with whatever page they get.
func (d *demo) shop(ctx context.Context, user string) (err error) {
	var page checkout.Destination
	plan := pick(d.offers).plan
	for range 2 {
		if page, err = d.buy(ctx, user, plan); err != nil {
			return err
		}
	}
	id := path.Base(page.URL)
	if page.Kind == "checkout" {
		_, err = d.Stripe.PayCheckout(id)
		return err
	}
	for _, visit := range d.Stripe.PortalSessions() {
		if visit.ID == id && visit.Subscription != "" {
			_, err = d.Stripe.ConfirmUpdate(id)
		}
	}
	return err
}

func pick[T any](from []T) T { return from[rand.N(len(from))] }
