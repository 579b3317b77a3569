package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/internal/ops/explain"
	"github.com/pawl/pawl/internal/ops/override"
	"github.com/pawl/pawl/internal/stripe/duplicates"
)

// This file has the actions of `pawl fetch` and `pawl resolve-duplicate`, which call Stripe.

var errNoStripeKey = pageError{http.StatusConflict, "This needs to call Stripe, and Pawl was started without --stripe-api-key."}

func (c *Console) fetchForm(_ context.Context, values url.Values) (form, error) {
	if c.config.Syncer == nil {
		return form{}, errNoStripeKey
	}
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
	refresh, err := c.config.Syncer.PlanRefresh(ctx, id)
	if err != nil {
		return plan{}, err
	}
	var changes []override.Change
	for _, d := range refresh.Differences {
		changes = append(changes, override.Change{Table: d.Table, ID: d.ID, Field: d.Field, Before: d.Stored, After: d.Derived})
	}
	p := plan{Actions: audit.Fetch(id), Changes: changesOf(changes), run: func(ctx context.Context, _ string) (string, error) {
		return "", c.config.Syncer.Refresh(ctx, refresh)
	}}
	if len(p.Changes) == 0 {
		p.Steps = []string{"Pawl already agrees with Stripe on their access."}
	}
	return p, nil
}

func (c *Console) duplicateForm(ctx context.Context, values url.Values) (form, error) {
	if c.config.Resolver == nil {
		return form{}, errNoStripeKey
	}
	rows, err := c.queries.FindSubscriptions(ctx, values.Get("user"), "", "")
	var live []option
	for _, row := range rows {
		if s := store.State(row); s.Live {
			live = append(live, option{s.ID, fmt.Sprintf("%s, since %s (%s)", s.Plan, when(s.Since.UTC()), s.ID)})
		}
	}
	return form{
		Title: "Resolve a duplicate", Back: pageOf(values.Get("user")),
		Help: "Keeps one subscription, and cancels its duplicates in Stripe. That cannot be undone.",
		Fields: []field{
			{Name: "keep", Label: "Keep", Options: live},
			{Name: "refund", Label: "Refund", Options: []option{{"latest", "Each duplicate's last payment"}, {"none", "Nothing"}}},
		},
	}, err
}

func (c *Console) planResolution(ctx context.Context, values url.Values) (plan, error) {
	if values.Get("user") == "" || values.Get("keep") == "" {
		return plan{}, errors.New("name a user, and the subscription to keep")
	}
	r, err := c.config.Resolver.Plan(ctx, duplicates.Options{User: values.Get("user"), Keep: values.Get("keep"), Refund: values.Get("refund") == "latest"})
	if err != nil {
		return plan{}, err
	}
	if len(r.Cancels) == 0 {
		return plan{}, errors.New("the user has no duplicate subscription in Stripe; if Pawl still shows one, fetch from Stripe")
	}
	p := plan{Actions: audit.Resolution(r), Warnings: r.Warnings, run: func(ctx context.Context, _ string) (string, error) {
		if err := c.config.Resolver.Resolve(ctx, r); err != nil {
			return "", fmt.Errorf("%w; it is safe to do this again", err)
		}
		return "", nil
	}}
	say := func(format string, args ...any) { p.Steps = append(p.Steps, fmt.Sprintf(format, args...)) }
	for _, move := range r.Protections {
		say("The protection of %s moves to %s.", move.From, r.Keep)
	}
	for _, refund := range r.Refunds {
		if refund.Skipped != "" {
			say("The invoice %s is not refunded: %s.", refund.Invoice, refund.Skipped)
		} else {
			say("%s goes back to the customer, for the invoice %s.", explain.Money(refund.Amount, refund.Currency), refund.Invoice)
		}
	}
	for _, cancel := range r.Cancels {
		say("The subscription %s to %s is canceled at once.", cancel.Subscription, cancel.Plan)
	}
	return p, nil
}
