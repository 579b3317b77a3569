package console

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/internal/ops/explain"
	"github.com/pawl/pawl/internal/ops/override"
	"github.com/pawl/pawl/internal/stripe/duplicates"
)

// This file has the actions of `pawl fetch` and `pawl resolve-duplicate`, which call Stripe.

func (c *Console) fetchForm(_ context.Context, values url.Values) (form, error) {
	return form{
		Title: "Fetch from Stripe", Back: pageOf(values.Get("id")),
		Help: "Reads the subscriptions and their payments from Stripe, and takes its word. It changes nothing in Stripe.",
	}, nil
}

func (c *Console) planFetch(ctx context.Context, values url.Values) (plan, error) {
	id := values.Get("id")
	if id == "" {
		return plan{}, errors.New("name a user, a customer or a subscription")
	}
	refresh, err := c.config.Stripe.Syncer.PlanRefresh(ctx, id)
	if err != nil {
		return plan{}, err
	}
	var changes []override.Change
	for _, d := range refresh.Differences {
		changes = append(changes, override.Change{Table: d.Table, ID: d.ID, Field: d.Field, Before: d.Stored, After: d.Derived})
	}
	p := plan{Actions: audit.Fetch(id), Changes: changesOf(changes), run: func(ctx context.Context, _ string) (string, error) {
		return "", c.config.Stripe.Syncer.Refresh(ctx, refresh)
	}}
	if len(p.Changes) == 0 {
		p.Steps = []string{"Pawl already agrees with Stripe on their access."}
	}
	return p, nil
}

func (c *Console) duplicateForm(ctx context.Context, values url.Values) (form, error) {
	stored, err := policy.Load(ctx, c.config.Pool)
	if err != nil {
		return form{}, err
	}
	rows, err := c.queries.FindSubscriptions(ctx, values.Get("user"), "", "")
	var live []option
	for _, s := range duplicates.BestFirst(stored.Catalog, rows) {
		terms, err := c.showTerms(ctx, stored.Catalog, s.ID, s.Terms)
		if err != nil {
			return form{}, err
		}
		live = append(live, option{s.ID, fmt.Sprintf("%s (%s)", terms, s.ID)})
	}
	return form{
		Title: "Resolve a duplicate",
		Back:  pageOf(values.Get("user")),
		Help:  "Keeps one subscription, and cancels its duplicates in Stripe. That cannot be undone.",
		Fields: []field{
			{Name: "keep", Label: "Keep", Options: live, Hint: "The one that gives the most comes first"},
			{Name: "refund", Label: "Refund", Options: []option{{"double", "What they paid twice"}, {"none", "Nothing"}}},
		},
	}, err
}

func (c *Console) planResolution(ctx context.Context, values url.Values) (plan, error) {
	options := duplicates.Options{User: values.Get("user"), Keep: values.Get("keep"), Refund: values.Get("refund") == "double"}
	if options.User == "" || options.Keep == "" {
		return plan{}, errors.New("name a user, and the subscription to keep")
	}
	if !options.Refund && values.Get("refund") != "none" {
		return plan{}, errors.New("choose what to refund")
	}
	stored, err := policy.Load(ctx, c.config.Pool)
	if err != nil {
		return plan{}, err
	}
	r, err := c.config.Stripe.Resolver.Plan(ctx, options)
	if err != nil {
		return plan{}, err
	}
	if len(r.Cancels) == 0 {
		return plan{}, errors.New("the user has no duplicate subscription in Stripe; if Pawl still shows one, fetch from Stripe")
	}
	kept, err := c.showTerms(ctx, stored.Catalog, r.Keep, r.Kept)
	if err != nil {
		return plan{}, err
	}
	p := plan{Actions: audit.Resolution(r), Warnings: r.Warnings, run: func(ctx context.Context, _ string) (string, error) {
		if err := c.config.Stripe.Resolver.Resolve(ctx, r); err != nil {
			return "", fmt.Errorf("%w; it is safe to do this again", err)
		}
		return "", nil
	}}
	p.say("They keep %s.", kept)
	for _, move := range r.Protections {
		p.say("The protection of %s moves to %s.", move.From, r.Keep)
	}
	for _, refund := range r.Refunds {
		if refund.Skipped != "" {
			p.say("The invoice %s is not refunded: %s.", refund.Invoice, refund.Skipped)
		} else {
			p.say("%s goes back to the customer, for the invoice %s.", explain.Money(refund.Amount, refund.Currency), refund.Invoice)
		}
	}
	if len(r.Refunds) == 0 {
		p.say("Nothing is refunded.")
	}
	for _, cancel := range r.Cancels {
		p.say("The subscription %s to %s is canceled at once.", cancel.Subscription, titleOf(stored.Catalog, cancel.Plan))
	}
	return p, nil
}
