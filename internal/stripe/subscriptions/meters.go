package subscriptions

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/stripe/overage"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// metersAtOnce is how many subscriptions are given their meters at a time.
const metersAtOnce = 8

var (
	errUsageWaits     = httpjson.Unavailable("this subscription's usage must reach Stripe before it is changed, and has not yet; try again")
	errMetersMustWait = errors.New("a change is scheduled or waits for its payment")
)

// reportUsage comes before a change, which bills only what Stripe has been sent. A report
// that will not go until somebody acts does not stand in the user's way: its alert tells of it.
func (r *request) reportUsage(ctx context.Context, s *subscription) error {
	if !slices.ContainsFunc(s.Items, schema.Item.Metered) {
		return nil
	}
	err := r.reporter.Flush(ctx, s.Customer)
	if err == nil {
		return nil
	}
	zerolog.Ctx(ctx).Warn().Err(err).Msg("could not report usage before a change")
	if overage.NeedsOperator(err) {
		return nil
	}
	return errUsageWaits
}

// meterEdits returns those that give some items the overage prices of a plan, whose own item is to be the fee, in place of an old plan's.
func (r *request) meterEdits(ctx context.Context, s *subscription, items []schema.Item, old, plan rules.Plan, fee schema.Item) (edits []edit, _ error) {
	// In classic billing mode, a yearly plan can have no monthly meter.
	fits := func(meter schema.Item) bool { return s.canHold([]schema.Item{fee, meter}) }
	for _, item := range items {
		wanted := r.billsOverage(plan, item)
		goes := wanted && !fits(item) || !wanted && r.billsOverage(old, item)
		if goes {
			edits = append(edits, edit{from: item})
		}
	}
	prices, err := r.prices.Overage(ctx, r.policy.Catalog, r.policy.MissingOverage(plan, items))
	for _, price := range prices {
		if meter := itemOf(price); fits(meter) {
			edits = append(edits, edit{to: meter})
		}
	}
	return edits, err
}

func (r *request) billsOverage(plan rules.Plan, item schema.Item) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(plan.Overage)), func(o rules.Overage) bool { return r.policy.Bills(o, item) })
}

// AddAwaitedMeters gives overage prices to the subscriptions that could not get them at Checkout,
// or that changed their plan in the portal. One that fails is tried again later.
func (c *Changer) AddAwaitedMeters(ctx context.Context) error {
	for {
		ids, err := c.queries.ClaimAwaitedMeters(ctx, metersAtOnce)
		if err != nil || len(ids) == 0 {
			return err
		}
		var running sync.WaitGroup
		for _, id := range ids {
			running.Go(func() {
				if err := periodic.Recover(ctx, func() error { return c.addMeters(ctx, id) }); err != nil {
					zerolog.Ctx(ctx).Warn().Err(err).Str("subscription_id", id).Msg("could not add an overage price; until it is added, use stops at the limit")
				}
			})
		}
		running.Wait()
	}
}

// addMeters charges nothing, and Stripe refuses a price that the subscription has. So it needs no slot.
func (c *Changer) addMeters(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, stripeapi.RequestTimeout)
	defer cancel()
	row, err := c.queries.GetSubscription(ctx, id)
	if err != nil {
		return err
	}
	r, s, err := c.open(ctx, Target{User: row.UserID, Subscription: id}, onlyTheCurrent)
	if err != nil {
		return err
	}
	fee := r.mainOf(s, s.Items)
	plan, _ := r.policy.Sold(fee)
	if rules.Final(s.Status) || s.Metadata[rules.MetersKey] == plan.Name {
		return nil
	}
	// Stripe would discard a pending update, and a schedule's next phase would drop the price again.
	if s.PendingInvoice != "" || s.schedule != nil && !s.schedule.idle() {
		return errMetersMustWait
	}
	edits, err := r.meterEdits(ctx, s, s.Items, rules.Plan{}, plan, fee)
	if err != nil {
		return err
	}
	update := s.editParams(edits)
	update.Set("proration_behavior", prorations[BillNone])
	update.Set("metadata["+rules.MetersKey+"]", plan.Name)
	failure := r.update(ctx, update)()
	_, err = r.refresh(ctx)
	return errors.Join(failure, err)
}
