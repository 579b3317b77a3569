package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/internal/ops/explain"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/internal/stripe/subscriptions"
)

// This file has the actions that change a subscription in Stripe, as the API's routes do.

// warnOfBills adds to the plan of a gift that the subscriptions of a user, or the one with an id, are billed all the same.
func (c *Console) warnOfBills(ctx context.Context, p plan, user, id string) (plan, error) {
	stored, err := policy.Load(ctx, c.config.Pool)
	if err != nil {
		return p, err
	}
	rows, err := c.queries.FindSubscriptions(ctx, user, "", id)
	for _, row := range rows {
		s := store.State(row)
		if s.Kind == rules.KindOtherProduct || !billsAgain(s) {
			continue
		}
		terms, err := c.showTerms(ctx, stored.Catalog, s.ID, s.Terms)
		if err != nil {
			return p, err
		}
		p.warn("Stripe will charge them all the same. They have %s. To make a bill free or smaller, put a coupon on the subscription.", terms)
		p.Instead = append(p.Instead,
			button{"Give a discount instead", actionURL("discount", "id", s.ID)},
			button{"Subscription in Stripe ↗", dashboardURL(stored, "subscriptions/"+url.PathEscape(s.ID))})
	}
	if len(p.Instead) > 0 {
		give := p.run
		p.run = func(ctx context.Context, note string) (string, error) {
			_, err := give(ctx, note)
			return "Stripe goes on billing them", err
		}
	}
	return p, err
}

// An ownedSubscription is one that has a user, and has not ended.
type ownedSubscription struct {
	*store.Derived
	policy *rules.Policy
	terms  shownTerms
}

func (c *Console) ownedSubscription(ctx context.Context, id string) (ownedSubscription, error) {
	row, err := c.queries.GetSubscription(ctx, id)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return ownedSubscription{}, errors.New("there is no such subscription")
	case err != nil:
		return ownedSubscription{}, err
	case rules.Final(row.Status):
		return ownedSubscription{}, errors.New("the subscription has ended")
	case row.UserID == "":
		return ownedSubscription{}, errors.New("the subscription belongs to no user; link it first, or do this in Stripe")
	}
	stored, err := policy.Load(ctx, c.config.Pool)
	if err != nil {
		return ownedSubscription{}, err
	}
	derived, err := store.Derive(ctx, c.queries, stored, row)
	if err != nil {
		return ownedSubscription{}, err
	}
	terms, err := c.showTerms(ctx, stored.Catalog, id, derived.Terms)
	return ownedSubscription{derived, stored, terms}, err
}

func (s ownedSubscription) target() subscriptions.Target {
	return subscriptions.Target{User: s.User, Subscription: s.ID}
}

func (s ownedSubscription) action(kind, summary string) []audit.Action {
	return []audit.Action{{Kind: kind, Subject: s.ID, User: s.User, Summary: summary}}
}

func (c *Console) discountForm(_ context.Context, values url.Values) (form, error) {
	return form{
		Title: "Give a discount",
		Back:  pageOf(values.Get("id")),
		Help:  "Puts a coupon on the subscription in Stripe, for the bills to come. A free month is a coupon for 100% off, once.",
		Fields: []field{
			{Name: "coupon", Label: "Coupon", Hint: "Its id, from Product catalog → Coupons in Stripe's dashboard"},
		},
	}, nil
}

// A coupon is the part of Stripe's that a preview shows.
type coupon struct {
	PercentOff float64 `json:"percent_off"`
	AmountOff  int64   `json:"amount_off"`
	Currency   string  `json:"currency"`
	Duration   string  `json:"duration"`
	Months     int     `json:"duration_in_months"`
}

func (c coupon) String() string {
	off := strconv.FormatFloat(c.PercentOff, 'f', -1, 64) + "%"
	if c.AmountOff > 0 {
		off = explain.Money(c.AmountOff, c.Currency)
	}
	switch c.Duration {
	case "once":
		return off + " off their next bill"
	case "repeating":
		return fmt.Sprintf("%s off each bill of the next %d month(s)", off, c.Months)
	}
	return off + " off every bill, for good"
}

func (c *Console) readCoupon(ctx context.Context, id string) (coupon, error) {
	if id == "" {
		return coupon{}, errors.New("name a coupon")
	}
	object, err := c.config.Stripe.Client.Get(ctx, stripeapi.Coupon, id)
	if stripeapi.NotFound(err) {
		return coupon{}, fmt.Errorf("there is no coupon with the id %s in Stripe", id)
	}
	if err != nil {
		return coupon{}, err
	}
	return stripeapi.Read[coupon](object)
}

func (c *Console) planDiscount(ctx context.Context, values url.Values) (plan, error) {
	s, err := c.ownedSubscription(ctx, values.Get("id"))
	if err != nil {
		return plan{}, err
	}
	id := values.Get("coupon")
	off, err := c.readCoupon(ctx, id)
	if err != nil {
		return plan{}, err
	}
	p := plan{
		Actions: s.action("discount", fmt.Sprintf("Put the coupon %s on %s", id, s.ID)),
		run: func(ctx context.Context, _ string) (string, error) {
			return off.String(), c.config.Stripe.Changer.SetDiscount(ctx, s.target(), subscriptions.Discount{Coupon: id})
		},
	}
	p.say("They have %s.", s.terms)
	p.say("They get %s.", off)
	if months := s.terms.months(); months > 1 {
		p.warn("Each of their bills is for %d months. For one free month, use a coupon for %.2f%% off, once.", months, 100/float64(months))
	}
	if !billsAgain(s.State) {
		p.warn("As things stand, Stripe will not charge them again, so there is no bill for the coupon to lower.")
	}
	if s.Status == rules.StatusPastDue || s.Status == rules.StatusUnpaid {
		p.warn("A coupon does not change the invoice that is open already.")
	}
	if pricing := cmp.Or(s.Snapshot, &rules.Snapshot{}).Pricing; pricing != nil && len(pricing.Discounts) > 0 {
		p.warn("This replaces the discount that the subscription has now, which does not come back. The same coupon again adds nothing.")
	}
	return p, nil
}

func (c *Console) endTrialForm(_ context.Context, values url.Values) (form, error) {
	return form{
		Title: "End a trial",
		Back:  pageOf(values.Get("id")),
		Help:  "Begins the first paid period now. If its payment fails, the trial goes on.",
	}, nil
}

func (c *Console) planEndOfTrial(ctx context.Context, values url.Values) (plan, error) {
	s, err := c.ownedSubscription(ctx, values.Get("id"))
	if err != nil {
		return plan{}, err
	}
	if s.Status != rules.StatusTrialing {
		return plan{}, errors.New("the subscription is not on trial")
	}
	preview, err := c.config.Stripe.Changer.PreviewEndTrial(ctx, s.target())
	if err != nil {
		return plan{}, err
	}
	p := plan{
		Actions: s.action("end-trial", "End the trial of "+s.ID),
		run: func(ctx context.Context, _ string) (string, error) {
			return "", c.config.Stripe.Changer.EndTrial(ctx, s.target())
		},
	}
	p.say("They have %s.", s.terms)
	p.say("Stripe charges them %s now.", explain.Money(preview.AmountDue, preview.Currency))
	if preview.Resumes {
		p.warn("They have canceled, and this undoes that: the subscription will renew.")
	}
	return p, nil
}

func cancelButton(subscription string) *button {
	return &button{"Cancel the subscription", actionURL("cancel", "id", subscription)}
}

func (c *Console) cancelForm(_ context.Context, values url.Values) (form, error) {
	return form{
		Title: "Cancel a subscription",
		Back:  pageOf(values.Get("id")),
		Help:  "Ends it in Stripe at once, and refunds nothing. That cannot be undone.",
	}, nil
}

func (c *Console) planCancellation(ctx context.Context, values url.Values) (plan, error) {
	s, err := c.ownedSubscription(ctx, values.Get("id"))
	if err != nil {
		return plan{}, err
	}
	now, err := c.queries.GetAccessClock(ctx)
	p := plan{
		Actions: s.action("cancel", "Cancel "+s.ID),
		run: func(ctx context.Context, _ string) (string, error) {
			return "", c.config.Stripe.Changer.Cancel(ctx, s.target(), true)
		},
	}
	p.say("Stripe stops billing %s for %s, and they can buy again.", s.User, titleOf(s.policy.Catalog, s.Plan))
	for _, g := range s.Grants {
		if g.Reason != rules.ReasonProtected && g.Until.UTC().After(now) {
			p.warn("They lose %s, which it gives %s.", titleOf(s.policy.Catalog, g.Plan), until(*g.Until.UTC()))
		}
	}
	return p, err
}
